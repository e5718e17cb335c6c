"""`RUN/slurm/`: job scripts, logs and the record of what was submitted. Standard library only."""

import json
import os
from collections import deque
from dataclasses import asdict, dataclass
from pathlib import Path

from bets_cli.execution.slurm.commands import Job, scancel, squeue
from bets_cli.run.atomic import write_json

WORKER = "worker"
LOG_LINES = 12
LOG_BYTES = 8192


@dataclass(frozen=True)
class Submission:
    """One call of `sbatch` by `bets submit`."""

    id: str
    name: str
    stage: str  # the stage that an array shares, or the last that a single job completes
    parts: int  # the partitions of an array; 0 for a single job


class SlurmFolder:
    """A job belongs to a run if its script is in here, whatever the user's directives have named it."""

    def __init__(self, run: Path) -> None:
        self.run = run.resolve()
        self.path = self.run / "slurm"
        self.logs = self.path / "logs"
        self._record = self.path / "submitted.json"

    def script(self, name: str) -> Path:
        return self.path / f"{name}.sbatch"

    def log(self, name: str, job: str) -> Path:
        return self.logs / f"{name}-{job}.log"

    def keys(self, driver: str) -> Path:
        return self.path / f"{driver}.pem"

    def jobs(self) -> list[Job]:
        return squeue(self.path) if self.path.exists() else []

    def submissions(self) -> list[Submission]:
        entries = json.loads(self._record.read_bytes()) if self._record.exists() else []
        return [Submission(**entry) for entry in entries]

    def record(self, submissions: list[Submission]) -> None:
        write_json(self._record, [asdict(submission) for submission in submissions])

    def cancel(self) -> list[str]:
        """Stop every job, and return their ids. A driver that finds its keys gone stops too."""
        for keys in self.path.glob(self.keys("*").name):
            keys.unlink(missing_ok=True)
        ids = sorted({job.submission for job in self.jobs() if job.active}, key=int)
        scancel(ids)
        self._record.unlink(missing_ok=True)
        return ids


def log_end(log: Path) -> str:
    """The last lines of a job's log; nothing if the job never started."""
    if not log.exists():
        return ""
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - LOG_BYTES, 0))
        return b"".join(deque(file, LOG_LINES)).decode(errors="replace").rstrip()
