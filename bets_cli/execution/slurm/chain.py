"""What is missing of a run, as a chain of jobs: an array for each large stage, and a single job between."""

from dataclasses import dataclass
from itertools import groupby
from math import ceil

from bets_cli.execution.partitions import unfinished_partitions
from bets_cli.execution.slurm.scripts import JobScripts
from bets_cli.run.folder import RunFolder

FINISH = "finish"
FEW_TASKS = 3  # not worth an array and its wait in the queue


@dataclass(frozen=True)
class Link:
    name: str
    stage: str  # the stage that an array shares, or the last that a single job completes
    script: str
    parts: int = 0  # the partitions of an array
    jobs: int = 1  # those of them that have something to do


def plan_chain(folder: RunFolder, scripts: JobScripts, most_jobs: int) -> list[Link]:
    cores, names = scripts.settings.cores, folder.stage_names
    links = []
    earlier_pending = False
    for stage in folder.pending_stages():
        missing, tasks = folder.missing(stage), folder.tasks(stage)
        if most_jobs and len(missing) > max(cores, FEW_TASKS) and stage != names[0]:
            if earlier_pending or missing == tasks:
                links.append(_single(folder, scripts, names[names.index(stage) - 1], stage))
            links.append(_array(folder, scripts, stage, min(most_jobs, ceil(len(tasks) / cores))))
        earlier_pending = True
    return [*links, _single(folder, scripts, names[-1], None)] if earlier_pending else []


def _array(folder: RunFolder, scripts: JobScripts, stage: str, parts: int) -> Link:
    indices = unfinished_partitions(folder, stage, parts)
    throttle = scripts.settings.throttle
    array = _ranges(indices) + (f"%{throttle}" if throttle else "")
    return Link(
        stage, stage, scripts.render("array", stage, array, stage=stage, parts=parts), parts, len(indices)
    )


def _single(folder: RunFolder, scripts: JobScripts, last: str, next_stage: str | None) -> Link:
    name = f"before-{next_stage}" if next_stage else FINISH
    # The merging stages refuse to compute a missing shard, so the last stage with tasks is asked for first.
    stages = (
        [last] if next_stage else [[stage for stage in folder.stage_names if folder.tasks(stage)][-1], last]
    )
    next_tasks = len(folder.tasks(next_stage)) if next_stage else 0
    script = scripts.render("reduce", name, stages=stages, next_stage=next_stage, next_tasks=next_tasks)
    return Link(name, last, script)


def _ranges(indices: list[int]) -> str:
    """1, 2, 3, 7 as 1-3,7."""
    runs = ([index for _, index in run] for _, run in groupby(enumerate(indices), lambda at: at[1] - at[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
