"""Stages of tasks and reducers, bound to the run folder that holds their results."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from bets_cli.errors import InputError
from bets_cli.run.atomic import write_json
from bets_cli.run.folder import RunFolder, is_whole
from bets_cli.run.shards import shard_cpu_seconds, write_shard
from bets_cli.run.status import command_for

Task = Callable[[], pa.Table]
Facts = dict[str, Any]

MISSING_SHARDS_NAMED = 8


@dataclass(frozen=True)
class Stage:
    """Independent tasks, each giving one shard, and then a reducer that may read them all.

    A task is a pure function of the run folder's earlier stages. Its key names its shard. The facts
    that the reducer returns go into `summary.json`; those under `notes` are sentences for the user.
    """

    name: str
    tasks: Mapping[str, Task] = field(default_factory=dict)
    reduce: Callable[[], Facts] = dict
    outputs: tuple[str, ...] = ()  # the files that the reducer writes in the run folder


class Pipeline:
    def __init__(self, folder: RunFolder, stages: Sequence[Stage]) -> None:
        self.folder = folder
        self.stages = {stage.name: stage for stage in stages}

    def plan(self) -> dict[str, dict[str, list[str]]]:
        """The stages as the manifest lists them."""
        return {
            name: {"tasks": list(stage.tasks), "outputs": list(stage.outputs)}
            for name, stage in self.stages.items()
        }

    def run_task(self, stage: str, task: str) -> None:
        shard = self.folder.shard(stage, task)
        if is_whole(shard):  # another job got there first
            return
        start = time.thread_time()
        table = self.stages[stage].tasks[task]()
        write_shard(shard, table, time.thread_time() - start)

    def reduce(self, stage: str) -> None:
        self.require_shards(stage)
        start = time.thread_time()
        facts = self.stages[stage].reduce()
        seconds = time.thread_time() - start
        seconds += sum(shard_cpu_seconds(self.folder.shard(stage, task)) for task in self.folder.tasks(stage))
        write_json(self.folder.record_path(stage), {"facts": facts, "cpu_seconds": round(seconds, 3)})

    def require_shards(self, stage: str) -> None:
        missing = self.folder.missing(stage)
        if not missing:
            return
        names = ", ".join(self.folder.shard(stage, task).name for task in missing[:MISSING_SHARDS_NAMED])
        if len(missing) > MISSING_SHARDS_NAMED:
            names += f" and {len(missing) - MISSING_SHARDS_NAMED} more"
        raise InputError(
            f"{self.folder.shard_folder(stage)} is missing {len(missing)} of its "
            f"{len(self.folder.tasks(stage))} shards: {names}. "
            f"Run `{command_for(self.folder, stage)}` first."
        )
