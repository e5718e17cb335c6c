"""Tasks on this machine's cores. Kernels release the GIL, so threads share one copy of the data."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from bets_cli.run.pipeline import Pipeline


def usable_cores() -> int:
    """The cores granted to this process, which on a cluster are fewer than the node's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def thread_executor(
    pipeline: Pipeline, workers: int | None
) -> Iterator[Callable[[str, Sequence[str]], Iterator[str]]]:
    pool = ThreadPoolExecutor(workers or usable_cores())

    def run(stage: str, tasks: Sequence[str]) -> Iterator[str]:
        futures = {pool.submit(pipeline.run_task, stage, task): task for task in tasks}
        for future in as_completed(futures):
            future.result()
            yield futures[future]

    try:
        yield run
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
