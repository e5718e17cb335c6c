"""What an executor does, and the choice of one."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from bets_cli.execution.settings import ExecutionSettings
from bets_cli.execution.threads import thread_executor
from bets_cli.run.pipeline import Pipeline


class Executor(Protocol):
    def __call__(self, stage: str, tasks: Sequence[str], /) -> Iterator[str]:
        """Run the tasks, and yield each one once its shard is written."""


def open_executor(pipeline: Pipeline, settings: ExecutionSettings) -> AbstractContextManager[Executor]:
    if settings.executor == "slurm":
        from bets_cli.execution.remote.jobqueue import slurm_executor

        return slurm_executor(pipeline.folder, settings)
    if settings.executor == "dask" or settings.scheduler:
        from bets_cli.execution.remote.clusters import local_executor, scheduler_executor

        return (scheduler_executor if settings.scheduler else local_executor)(pipeline.folder, settings)
    return thread_executor(pipeline, settings.workers)
