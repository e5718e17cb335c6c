"""What a run has done, what it lacks, and what to type next."""

import shlex
from typing import Any

from bets_cli.run.folder import RunFolder

STAGES_WITH_A_COMMAND = ("permute", "tune", "fit-gene", "bootstrap", "aggregate", "threshold")


def command_for(folder: RunFolder, stage: str) -> str:
    if stage in STAGES_WITH_A_COMMAND:
        return shlex.join(["bets", stage, str(folder.path)])
    return shlex.join(["bets", "work", str(folder.path), "--stage", stage])


def run_status(folder: RunFolder) -> dict[str, Any]:
    stages = [_stage_status(folder, name) for name in folder.stage_names]
    pending = [stage["name"] for stage in stages if not stage["done"]]
    return {
        "method": folder.settings["method"],
        "complete": not pending,
        "stages": stages,
        "next": command_for(folder, pending[0]) if pending else None,
    }


def _stage_status(folder: RunFolder, name: str) -> dict[str, Any]:
    missing = folder.missing(name)
    return {
        "name": name,
        "done": not missing and folder.is_reduced(name),
        "tasks": len(folder.tasks(name)),
        "finished": len(folder.tasks(name)) - len(missing),
        "missing": missing,
    }
