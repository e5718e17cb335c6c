"""SLURM's own commands. `sacct` is not among them, because many sites have no accounting database."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bets_cli.errors import BetsError, InputError
from bets_cli.execution.slurm.walltime import walltime_seconds

SECONDS_TO_ANSWER = 30
NOT_FOUND = "`{}` is not on the PATH. Run this on a SLURM login node."
FAILED = {
    "BOOT_FAIL",
    "CANCELLED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
ENDED = {"COMPLETED", "COMPLETING", *FAILED}
HOPELESS = re.compile(r"Partition(TimeLimit|NodeLimit|Config)|BadConstraints|Invalid|PerJob|NeverSatisfied")
CONTROLLER_TROUBLE = re.compile(r"Unable to contact|Socket timed out|configuration (file|source)")


@dataclass(frozen=True)
class Job:
    """A job, or one element of an array, as `squeue` lists it."""

    id: str  # 123, or 123_4
    state: str
    reason: str
    script: Path

    @property
    def submission(self) -> str:
        """The id that `sbatch` printed."""
        return self.id.partition("_")[0]

    @property
    def active(self) -> bool:
        return self.state not in ENDED

    @property
    def hopeless(self) -> bool:
        """Whether it waits for something that no amount of waiting brings."""
        return self.state == "PENDING" and bool(HOPELESS.search(self.reason))


def has_slurm() -> bool:
    return shutil.which("sbatch") is not None


def require_slurm() -> None:
    if not has_slurm():
        raise InputError(NOT_FOUND.format("sbatch"))


def sbatch(script: Path, options: Sequence[str] = ()) -> str:
    """Submit a script, and return the job's id."""
    answer = _run(["sbatch", "--parsable", *options, str(script)])
    if answer.returncode and not CONTROLLER_TROUBLE.search(answer.stderr):
        raise InputError(
            f"sbatch refused {script}:\n{answer.stderr.strip()}\nChange the `slurm:` block of your settings."
        )
    ids = re.findall(r"^(?:Submitted batch job )?(\d+)(?:;\S+)?$", _output(answer), re.MULTILINE)
    if not ids:
        raise BetsError(f"sbatch gave no job id for {script}. It said: {answer.stdout.strip()}")
    return ids[-1]


def squeue(scripts: Path) -> list[Job]:
    """The user's jobs whose script is in the given folder. SLURM forgets ended ones within minutes."""
    answer = _run(
        ["squeue", "--me", "--all", "--array", "--states=all", "--noheader", "--format=%i|%T|%r|%P|%l|%o"]
    )
    rows = (line.split("|", 5) for line in _output(answer).split("\n"))
    ours = [row for row in rows if len(row) == 6 and Path(row[5]).parent == scripts]
    reason = cache(_exact_reason)  # the elements of an array share theirs
    return [Job(job_id, state, reason(*why), Path(script)) for job_id, state, *why, script in ours]


def _exact_reason(reason: str, partition: str, walltime: str) -> str:
    """A job over its partition's time limit is listed now with that reason, and now with a vaguer one."""
    if reason == "PartitionConfig" and walltime[:1].isdigit():
        limit = time_limit(partition)
        if limit and walltime_seconds(walltime) > limit:
            return "PartitionTimeLimit"
    return reason


def scancel(ids: Iterable[str]) -> None:
    # The latest first, so that no job starts because the one that it waited for has ended.
    if ordered := sorted(set(ids), key=int, reverse=True):
        _output(_run(["scancel", "--quiet", *ordered]))


def highest_array_index() -> int | None:
    size = re.search(r"^MaxArraySize\s*=\s*(\d+)", _run(["scontrol", "show", "config"]).stdout, re.MULTILINE)
    return int(size[1]) - 1 if size else None


def time_limit(partition: str | None) -> int | None:
    """The longest walltime, in seconds, of these comma-separated partitions or the default one, if any."""
    rows = (line.split("|") for line in _run(["sinfo", "--noheader", "--format=%P|%l"]).stdout.splitlines())
    limits = [
        row[-1]
        for row in rows
        if (row[0].rstrip("*") in partition.split(",") if partition else row[0].endswith("*"))
    ]
    return (
        max(map(walltime_seconds, limits)) if limits and all(text[0].isdigit() for text in limits) else None
    )


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
            timeout=SECONDS_TO_ANSWER,
        )
    except FileNotFoundError:
        raise InputError(NOT_FOUND.format(command[0])) from None
    except subprocess.TimeoutExpired:
        raise BetsError(f"`{command[0]}` gave no answer in {SECONDS_TO_ANSWER} s. Is SLURM up?") from None


def _output(answer: subprocess.CompletedProcess[str]) -> str:
    if answer.returncode:
        raise BetsError(f"`{answer.args[0]}` failed: {answer.stderr.strip()}")
    return answer.stdout
