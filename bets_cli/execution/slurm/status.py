"""What SLURM and the logs say about a run's jobs. Standard library only, so `bets status` is instant."""

from collections import Counter
from typing import Any

from bets_cli.errors import BetsError
from bets_cli.execution.partitions import unfinished_partitions
from bets_cli.execution.slurm.commands import Job
from bets_cli.execution.slurm.folder import WORKER, SlurmFolder, Submission, log_end
from bets_cli.run.folder import REPORT, RunFolder

FORGOTTEN = "ENDED"  # the state of a job that SLURM no longer lists


def job_status(run: RunFolder) -> dict[str, Any]:
    folder = SlurmFolder(run.path)
    try:
        jobs = folder.jobs()
    except BetsError as error:  # the stages are still worth showing, on a laptop too
        return {"jobs": [], "active": False, "failure": None, "queue_error": str(error)}
    submissions = folder.submissions()
    rows = [
        _row(entry.id, entry.name, [job for job in jobs if job.submission == entry.id])
        for entry in submissions
    ]
    if workers := [job for job in jobs if job.active and job.script.name.startswith(WORKER)]:
        rows.append(_row(workers[0].id, WORKER, workers))
    by_id = {job.id: job for job in jobs}
    failures = (_failure(run, folder, entry, by_id) for entry in submissions)
    return {
        "jobs": rows,
        "active": any(job.active for job in jobs),
        "failure": next(filter(None, failures), None),
        "queue_error": None,
    }


def _row(job_id: str, name: str, jobs: list[Job]) -> dict[str, Any]:
    return {
        "id": job_id,
        "name": name,
        "states": dict(Counter(job.state for job in jobs)) or {FORGOTTEN: 1},
        "waiting_for": sorted({job.reason for job in jobs if job.state == "PENDING"} - {"None"}),
    }


def _failure(
    run: RunFolder, folder: SlurmFolder, entry: Submission, jobs: dict[str, Job]
) -> dict[str, str] | None:
    """The first of these jobs that ran and ended with its work undone. The files decide, not exit codes."""
    if entry.parts:
        ids = [f"{entry.id}_{part}" for part in unfinished_partitions(run, entry.stage, entry.parts)]
    elif entry.stage == run.stage_names[-1]:
        ids = [] if (run.path / REPORT).exists() and run.is_done(entry.stage) else [entry.id]
    else:
        following = run.stage_names[run.stage_names.index(entry.stage) + 1]
        ids = [entry.id] if len(run.missing(following)) == len(run.tasks(following)) else []
    for job_id in ids:
        job, log = jobs.get(job_id), folder.log(entry.name, job_id)
        if log.exists() and not (job and (job.active or job.state == "COMPLETED")):
            state = job.state if job else FORGOTTEN
            return {
                "id": job_id,
                "name": entry.name,
                "state": state,
                "log": str(log),
                "log_end": log_end(log),
            }
    return None
