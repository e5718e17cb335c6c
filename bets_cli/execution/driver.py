"""Take a run forward: whole stages, one partition of a stage, or reducers alone."""

import logging
from contextlib import ExitStack

from threadpoolctl import threadpool_limits

from bets_cli.errors import InputError
from bets_cli.execution.executor import Executor, open_executor
from bets_cli.execution.partitions import missing_share
from bets_cli.execution.progress import follow
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.run.pipeline import Pipeline
from bets_cli.run.status import command_for

log = logging.getLogger(__name__)


def run_stage(
    pipeline: Pipeline, execution: ExecutionSettings, stage: str, partition: tuple[int, int] | None
) -> None:
    """What a stage's command does. The stages that only merge shards never compute a missing one."""
    if partition:
        run_partition(pipeline, execution, stage, *partition)
    elif stage in pipeline.folder.stage_names[-2:]:
        reduce_through(pipeline, stage)
    else:
        run_through(pipeline, execution, stage)


def run_through(pipeline: Pipeline, execution: ExecutionSettings, last: str | None = None) -> None:
    """Do whatever is missing of every stage up to `last`, or of all of them."""
    folder = pipeline.folder
    with threadpool_limits(1), ExitStack() as resources:
        executor: Executor | None = None
        for stage in _stages_through(pipeline, last):
            if missing := folder.missing(stage):
                executor = executor or resources.enter_context(open_executor(pipeline, execution))
                follow(stage, executor(stage, missing), len(missing))
            _reduce_once(pipeline, stage)


def run_partition(
    pipeline: Pipeline, execution: ExecutionSettings, stage: str, part: int, parts: int
) -> None:
    """Do share `part` of `parts` of one stage. The share that finishes last runs the reducer."""
    folder = pipeline.folder
    *earlier, _ = _stages_through(pipeline, stage)
    for name in earlier:
        if not folder.tasks(name) and not folder.outputs(name):  # no work, as in tuning a fixed penalty
            _reduce_once(pipeline, name)
    if pending := [name for name in earlier if not folder.is_done(name)]:
        commands = ", then ".join(f"`{command_for(folder, name)}`" for name in pending)
        raise InputError(f"A partition of {stage} needs the earlier stages to be done. First run {commands}.")
    with threadpool_limits(1):
        if share := missing_share(folder, stage, part, parts):
            with open_executor(pipeline, execution) as executor:
                follow(stage, executor(stage, share), len(share))
        else:
            log.info("%s: partition %d/%d has nothing left to do", stage, part, parts)
        if (share or part == 1) and not folder.missing(stage):
            _reduce_once(pipeline, stage)


def reduce_through(pipeline: Pipeline, last: str) -> None:
    """Run the reducers up to `last`, and no task: missing shards are an error."""
    stages = _stages_through(pipeline, last)
    for stage in stages:
        pipeline.require_shards(stage)
    with threadpool_limits(1):
        for stage in stages:
            _reduce_once(pipeline, stage)


def _reduce_once(pipeline: Pipeline, stage: str) -> None:
    if not pipeline.folder.is_reduced(stage):
        if not pipeline.folder.tasks(stage):
            log.info("%s", stage)
        pipeline.reduce(stage)


def _stages_through(pipeline: Pipeline, last: str | None) -> list[str]:
    names = pipeline.folder.stage_names
    if last is not None and last not in names:
        raise InputError(
            f"{pipeline.folder.path} has no stage '{last}'. Its stages are {', '.join(names)}; "
            "run one with `bets work RUN --stage NAME`."
        )
    return names if last is None else names[: names.index(last) + 1]
