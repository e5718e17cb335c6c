"""A stage's tasks as plain futures on any dask cluster."""

import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from bets_cli.errors import BetsError
from bets_cli.execution.remote.task import run_task
from bets_cli.run.folder import RunFolder

SECONDS_BETWEEN_CHECKS = 0.5
SECONDS_FOR_SHARDS_TO_APPEAR = 60  # how long NFS may remember that a file was absent

Watch = Callable[[int], None]  # told how many tasks are left; raises if no worker will come


@dataclass(frozen=True)
class DaskExecutor:
    client: Client
    folder: RunFolder
    watch: Watch

    def __call__(self, stage: str, tasks: Sequence[str]) -> Iterator[str]:
        finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        waiting = self._submit(stage, tasks, finished.put)
        next_check = 0.0
        try:
            while waiting:
                if time.monotonic() >= next_check:
                    self.watch(len(waiting))
                    next_check = time.monotonic() + SECONDS_BETWEEN_CHECKS
                try:
                    future = finished.get(timeout=SECONDS_BETWEEN_CHECKS)
                except queue.Empty:
                    continue
                _raise_failure(future, f"{stage} task {waiting[future]}")
                yield waiting.pop(future)
                future.release()  # or dask would run it again when its worker is lost
        finally:
            for future in waiting:
                future.release()
        self._await_shards(stage, set(tasks))

    def _submit(
        self, stage: str, tasks: Sequence[str], when_done: Callable[[Future], None]
    ) -> dict[Future, str]:
        group = f"{stage}-{uuid4().hex}"
        keys = [(group, index) for index in range(len(tasks))]
        futures = self.client.map(run_task, tasks, key=keys, run=self.folder.path.resolve(), stage=stage)
        for future in futures:
            future.add_done_callback(when_done)
        return dict(zip(futures, tasks, strict=True))

    def _await_shards(self, stage: str, tasks: set[str]) -> None:
        deadline = time.monotonic() + SECONDS_FOR_SHARDS_TO_APPEAR
        while tasks.intersection(self.folder.missing(stage)) and time.monotonic() < deadline:
            time.sleep(SECONDS_BETWEEN_CHECKS)


def _raise_failure(future: Future, task: str) -> None:
    # Lost or pending, its worker died after it had finished.
    if future.status in ("finished", "lost", "pending"):
        return
    try:
        future.result()
    except KilledWorker:
        raise BetsError(
            f"Every worker that took {task} died. Give them more memory or time, and repeat the command."
        ) from None
    except CancelledError:
        raise BetsError("The dask scheduler went away. Finished work is kept; repeat the command.") from None
    except (ImportError, RuntimeError) as error:
        if not isinstance(cause := error.__cause__ or error, ImportError):
            raise
        raise BetsError(
            f"Install this version of bets on the dask scheduler and its workers: {cause}."
        ) from None
