"""`bets estimate`: what a run will cost, scaled up from a timed sample of its real tasks."""

import logging
import resource
import sys
import tempfile
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from bets_cli.execution.sample import Sample, survey_run
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.execution.slurm.walltime import format_walltime
from bets_cli.methods.edges import BAND_ROWS
from bets_cli.methods.scores import MIN_CANDIDATES
from bets_cli.methods.study import Study
from bets_cli.run.atomic import write_json
from bets_cli.run.folder import RunFolder
from bets_cli.run.shards import shard_cpu_seconds

log = logging.getLogger(__name__)

WARM_UP_TARGETS = 2
SECONDS_A_JOB = 600  # shorter jobs spend too much of their time queueing and starting
MOST_JOBS = 90  # strict sites allow 100 in the queue
TIME_MARGIN = 3  # nodes may be slower than this machine, and are shared
MEMORY_MARGIN = 1.5
# The last reducer holds a few numbers for every scored pair, and whole rows for one band of the ranking.
BYTES_A_PAIR = 32
BYTES_A_BAND_ROW = 250


def estimate_run(folder: RunFolder, execution: ExecutionSettings) -> dict[str, Any]:
    survey = survey_run(folder)
    batches = survey.sample_batches
    with tempfile.TemporaryDirectory(prefix="bets-estimate-") as scratch, threadpool_limits(1):
        # Kernels are compiled and libraries loaded here, outside the timing.
        _run(
            Sample(survey, Path(scratch, "warm"), WARM_UP_TARGETS, tuple(b[:1] for b in batches[:1])), folder
        )
        idle = _peak_memory()
        sample = Sample(survey, Path(scratch, "timed"), survey.sample_targets or len(survey.targets), batches)
        log.info("Timing a sample of the work, on %d of %d targets", len(sample.targets), len(survey.targets))
        _run(sample, folder)
        scale = len(survey.targets) / len(sample.targets)
        stages = [_stage_cost(folder, sample.folder, stage, scale) for stage in folder.stage_names]
    cores = execution.slurm.cores
    memory = idle + max(cores * (_peak_memory() - idle), _merge_memory(survey))
    seconds = sum(stage["cpu_seconds"] for stage in stages)
    return {
        "core_hours": seconds / 3600,
        "cpu_seconds": seconds,
        "remaining_cpu_seconds": sum(stage["remaining_cpu_seconds"] for stage in stages),
        "memory_bytes": memory,
        "disk_bytes": sum(stage["disk_bytes"] for stage in stages),
        "stages": stages,
        "slurm": suggest_jobs(stages, cores, execution.slurm.jobs, memory),
    }


def suggest_jobs(stages: list[dict[str, Any]], cores: int, jobs: int | None, memory: int) -> dict[str, Any]:
    """An array size, unless the user has set one, and the walltime and memory that its jobs need."""
    largest = max(stages, key=lambda stage: stage["missing_tasks"] * stage["task_seconds"])
    busy = ceil(largest["missing_tasks"] * largest["task_seconds"] / (cores * SECONDS_A_JOB))
    jobs = jobs or max(min(busy, ceil(largest["missing_tasks"] / cores), MOST_JOBS), 1)
    share = max(ceil(stage["missing_tasks"] / (jobs * cores)) * stage["task_seconds"] for stage in stages)
    longest = share + sum(stage["reducer_seconds"] for stage in stages)
    return {
        "jobs": jobs,
        "cores": cores,
        "time": format_walltime(max(ceil(TIME_MARGIN * longest / SECONDS_A_JOB), 1) * SECONDS_A_JOB),
        "memory": f"{ceil(MEMORY_MARGIN * memory / 2**30)}G",
    }


def describe_estimate(found: dict[str, Any]) -> str:
    stages, slurm = found["stages"], found["slurm"]
    rows = [(stage["name"], stage["tasks"] or "", _duration(stage["cpu_seconds"])) for stage in stages]
    total, left = found["cpu_seconds"], found["remaining_cpu_seconds"]
    return "\n".join(
        [
            *(
                f"{name:<12}{tasks:>6}{time:>11}"
                for name, tasks, time in [("stage", "tasks", "CPU time"), *rows]
            ),
            "",
            f"CPU:     {found['core_hours']:.3g} core-hours ({_duration(total)}) on cores like these"
            + (f", of which {_duration(left)} remain" if left < 0.99 * total else ""),
            f"Memory:  {_size(found['memory_bytes'])} for a process on {slurm['cores']} cores",
            f"Disk:    {_size(found['disk_bytes'])}",
            "",
            "Suggested array size, walltime and memory for `bets submit --config FILE`:",
            "slurm:",
            *(f"  {key}: {value!r}" for key, value in slurm.items()),
        ]
    )


def _run(sample: Sample, real: RunFolder) -> None:
    pipeline, folder = sample.pipeline(), sample.folder
    for stage in folder.stage_names:
        for task in folder.tasks(stage):
            pipeline.run_task(stage, task)
        pipeline.reduce(stage)
        if real.is_reduced(stage):  # such as the penalty that tuning chose on all the genes
            write_json(
                folder.record_path(stage), folder.record(stage) | {"facts": real.record(stage)["facts"]}
            )


def _stage_cost(real: RunFolder, sample: RunFolder, stage: str, target_scale: float) -> dict[str, Any]:
    """Tasks scale by their number; a reducer by that too or, with no tasks of its own, by the targets."""
    shards = [sample.shard(stage, task) for task in sample.tasks(stage)]
    tasks, missing = len(real.tasks(stage)), len(real.missing(stage))
    scale = tasks / len(shards) if shards else target_scale
    timed = sum(map(shard_cpu_seconds, shards))
    task_seconds = timed / len(shards) if shards else 0.0
    reducer_seconds = max(sample.record(stage)["cpu_seconds"] - timed, 0) * scale
    return {
        "name": stage,
        "tasks": tasks,
        "missing_tasks": missing,
        "task_seconds": task_seconds,
        "reducer_seconds": reducer_seconds,
        "cpu_seconds": tasks * task_seconds + reducer_seconds,
        "remaining_cpu_seconds": missing * task_seconds + reducer_seconds * (not real.is_reduced(stage)),
        "disk_bytes": round(_bytes(shards) * scale + _bytes(sample.outputs(stage)) * target_scale),
    }


def _bytes(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _merge_memory(study: Study) -> int:
    pairs = len(study.targets) * min(
        len(study.regulators), max(MIN_CANDIDATES, study.settings.top_regulators)
    )
    return pairs * BYTES_A_PAIR + min(pairs, BAND_ROWS) * BYTES_A_BAND_ROW


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _size(size: float) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{ceil(size / 2**20)} MiB"
