"""`--executor dask`: worker processes on this machine, or the user's own cluster."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from distributed import Client, Nanny, Security, SpecCluster
from distributed.deploy.utils import nprocesses_nthreads

from bets_cli.errors import BetsError, InputError
from bets_cli.execution.remote.futures import DaskExecutor, Watch
from bets_cli.execution.remote.servers import CONFIG, PrivateScheduler, PrivateWorker
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.execution.threads import usable_cores
from bets_cli.run.folder import RunFolder

SECONDS_TO_REACH_SCHEDULER = 15


@contextmanager
def local_executor(folder: RunFolder, settings: ExecutionSettings) -> Iterator[DaskExecutor]:
    processes, threads = nprocesses_nthreads(settings.workers or usable_cores())
    security = Security.temporary()
    private = {"host": "127.0.0.1", "protocol": "tls", "security": security}
    scheduler = {"cls": PrivateScheduler, "options": private | {"port": 0, "dashboard": False}}
    options = private | {"nthreads": threads, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    worker = {"cls": Nanny, "options": options | {"worker_class": PrivateWorker}}
    with (
        dask.config.set(CONFIG),
        SpecCluster(
            dict.fromkeys(range(processes), worker),
            scheduler,
            security=security,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield DaskExecutor(client, folder, _expect_workers(client, settings.worker_timeout))


@contextmanager
def scheduler_executor(folder: RunFolder, settings: ExecutionSettings) -> Iterator[DaskExecutor]:
    try:
        client = Client(settings.scheduler, timeout=SECONDS_TO_REACH_SCHEDULER, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No dask scheduler could be reached at {settings.scheduler} ({error}). Check --scheduler and, "
            "for a tls:// address, the keys in your dask configuration."
        ) from None
    with client:
        yield DaskExecutor(client, folder, _expect_workers(client, settings.worker_timeout))


def _expect_workers(client: Client, timeout: float) -> Watch:
    absent_since: float | None = None

    def watch(tasks_left: int) -> None:
        nonlocal absent_since
        try:
            present = client.status == "running" and client.nthreads()
        except OSError:
            present = False
        absent_since = None if present else absent_since or time.monotonic()
        if absent_since and time.monotonic() - absent_since > timeout:
            raise BetsError(
                f"The dask scheduler has had no workers for {timeout:g} s. Start some, or raise "
                "--worker-timeout if they are waiting in a queue."
            )

    return watch
