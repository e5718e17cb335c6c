"""The one function that dask workers run. Nothing but names goes out to it, and nothing comes back."""

import threading
from functools import lru_cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from bets_cli.errors import BetsError
from bets_cli.methods.registry import open_pipeline
from bets_cli.run.folder import MANIFEST
from bets_cli.run.pipeline import Pipeline

_opening = threading.Lock()


def run_task(task: str, run: Path, stage: str) -> None:
    try:
        manifest = (run / MANIFEST).read_bytes()
    except FileNotFoundError:
        raise BetsError(
            f"A worker cannot see {run}. Put the run on a file system that all nodes share."
        ) from None
    with _opening:
        pipeline = _pipeline(run, manifest)
    pipeline.run_task(stage, task)


@lru_cache(maxsize=2)
def _pipeline(run: Path, manifest: bytes) -> Pipeline:
    """A worker may outlive a run, so what it has loaded holds only while the manifest is the same."""
    pipeline = open_pipeline(run)
    threadpool_limits(1)
    return pipeline
