"""The dask scheduler and workers that bets starts: TLS only, and no HTTP port."""

import atexit
import gc
from typing import Any

from distributed import Scheduler, Worker

CONFIG = {
    # A job that reaches its walltime counts against the tasks it held, which are not to blame.
    "distributed.scheduler.allowed-failures": 10,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Measurements that nothing here reads, and that take a share of every core.
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.admin.system-monitor.interval": "1 minute",
    "distributed.admin.tick.interval": "500ms",
    # Dask's own value has numpy's temporary arrays mapped afresh each time.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


class WithoutHttp:
    """Dask has no setting for this: with the dashboard off, it still serves plain HTTP to anyone."""

    services: dict[str, Any]

    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        super().start_http_server([], "127.0.0.1:0")  # type: ignore[misc]
        self.services.pop("dashboard").stop()


class PrivateScheduler(WithoutHttp, Scheduler):
    pass


class PrivateWorker(WithoutHttp, Worker):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        # Results are on disk, so nothing can be spilled: a worker paused for memory would hang the run.
        options["memory_limit"] = 0
        super().__init__(*arguments, **options)
        atexit.register(gc.freeze)  # the driver waits for this process, whose last collections are slow
