"""`--executor slurm`: a scheduler in this process, and dask-jobqueue's jobs as its workers."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
import psutil
from distributed import Client, Security, Status
from distributed.utils import get_ip_interface

from bets_cli.errors import InputError
from bets_cli.execution.remote.fleet import Fleet, WorkerJobs
from bets_cli.execution.remote.futures import DaskExecutor
from bets_cli.execution.remote.servers import CONFIG, PrivateScheduler
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.execution.slurm.commands import require_slurm
from bets_cli.execution.slurm.folder import WORKER, SlurmFolder
from bets_cli.execution.slurm.scripts import JobScripts
from bets_cli.execution.slurm.settings import SlurmSettings
from bets_cli.run.folder import RunFolder

# Importing dask-jobqueue makes Ctrl-C exit with status 0.
_on_interrupt = signal.getsignal(signal.SIGINT)
from dask_jobqueue.slurm import SLURMCluster, SLURMJob  # noqa: E402

signal.signal(signal.SIGINT, _on_interrupt)


class WorkerJob(SLURMJob):
    """Submits our script, because dask-jobqueue's quotes nothing, and keeps the errors that it would drop."""

    def __init__(self, scheduler: str, name: str, jobs: WorkerJobs, **options: Any) -> None:
        super().__init__(scheduler, name, **options)
        self.jobs = jobs

    async def start(self) -> None:
        await asyncio.to_thread(self.jobs.submit, self.name)
        self.status = Status.running

    async def close(self) -> None:
        self.status = Status.closed  # the fleet cancels jobs, many in one call


class WorkerCluster(SLURMCluster):
    def _get_worker_security(self, security: Security) -> None:
        """The driver hands out the keys itself: dask-jobqueue's key files outlive a SIGTERM."""


@contextmanager
def slurm_executor(run: RunFolder, settings: ExecutionSettings) -> Iterator[DaskExecutor]:
    require_slurm()
    folder, slurm = SlurmFolder(run.path), settings.slurm
    scripts = JobScripts(folder, slurm)
    scripts.check_python()
    _clear_dead_drivers(folder)
    driver = _driver_name(os.getpid())
    jobs, keys = WorkerJobs(folder, driver), folder.keys(driver)
    with (
        dask.config.set(CONFIG),
        _exit_on_signals(),
        _start_cluster(slurm, jobs, Security.temporary()) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        try:
            script = scripts.render(
                WORKER,
                WORKER,
                scheduler=cluster.scheduler_address,
                keys=keys,
                interface=slurm.interface,
                timeout=settings.worker_timeout / 2,  # so that its log says why, before the driver gives up
            )
            scripts.write(driver, script)
            _write_keys(keys, cluster.security)
            yield DaskExecutor(client, run, Fleet(cluster, jobs, settings).watch)
        finally:
            keys.unlink(missing_ok=True)
            jobs.cancel()


def _start_cluster(slurm: SlurmSettings, jobs: WorkerJobs, security: Security) -> SLURMCluster:
    host = _scheduler_host(slurm)
    options = {"host": host, "port": slurm.port, "protocol": "tls", "security": security, "dashboard": False}
    try:
        return WorkerCluster(
            job_cls=WorkerJob,  # type: ignore[arg-type]
            jobs=jobs,
            cores=slurm.cores,
            memory=slurm.memory,
            processes=1,
            security=security,
            scheduler_cls=PrivateScheduler,
            scheduler_options=options,
            silence_logs=logging.CRITICAL,
        )
    except RuntimeError as error:
        raise InputError(
            f"The scheduler cannot listen on {host}, port {slurm.port}: {error.__cause__}. Check slurm.host "
            "and slurm.port."
        ) from None


def _scheduler_host(slurm: SlurmSettings) -> str:
    """Always one address: left to itself, dask listens on all, and probes a public one to learn its own."""
    interface = slurm.scheduler_interface or slurm.interface
    if slurm.host or not interface:
        return slurm.host or socket.gethostname()
    try:
        return get_ip_interface(interface)
    except ValueError as error:
        raise InputError(
            f"{error}. Set slurm.scheduler_interface to this machine's, or slurm.host."
        ) from None


def _write_keys(path: Path, security: Security) -> None:
    keys = security.get_tls_config_for_role("worker")
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(keys["key"] + keys["cert"])


def _driver_name(process: int | str) -> str:
    return f"{WORKER}-{socket.gethostname()}-{process}"


def _clear_dead_drivers(folder: SlurmFolder) -> None:
    """Remove the keys and the queued workers of drivers on this machine that were killed outright."""
    for keys in folder.path.glob(folder.keys(_driver_name("*")).name):
        process = int(keys.stem.rpartition("-")[2])
        if keys.stem == _driver_name(process) and (process == os.getpid() or not psutil.pid_exists(process)):
            WorkerJobs(folder, keys.stem).cancel()
            keys.unlink(missing_ok=True)


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Unwind on `kill` and on a closed terminal, as on Ctrl-C, so that jobs and keys go too."""
    fatal = [
        number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
