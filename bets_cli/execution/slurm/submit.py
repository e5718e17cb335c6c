"""`bets submit`: queue what is neither done nor queued, as jobs that need only the shared file system."""

import shlex
from dataclasses import dataclass

from bets_cli.execution.settings import ExecutionSettings
from bets_cli.execution.slurm.chain import Link, plan_chain
from bets_cli.execution.slurm.commands import (
    FAILED,
    Job,
    has_slurm,
    highest_array_index,
    require_slurm,
    sbatch,
    scancel,
)
from bets_cli.execution.slurm.folder import SlurmFolder, Submission
from bets_cli.execution.slurm.scripts import JobScripts
from bets_cli.run.folder import RunFolder


@dataclass(frozen=True)
class Plan:
    scripts: JobScripts
    queued: list[Submission]  # still on their way, and left alone
    stranded: list[str]  # the ids of jobs that wait for one that failed
    links: list[Link]  # to submit, after the queued ones

    def preview(self) -> str:
        """Each sbatch command and its script, with names standing in for the ids to come."""
        chain, parts = list(self.queued), []
        for link in self.links:
            script = self.scripts.folder.script(link.name)
            parts.append(f"# {shlex.join(['sbatch', *_dependency(chain), str(script)])}\n{link.script}")
            chain.append(Submission(link.name.upper(), link.name, link.stage, link.parts))
        return "\n".join(parts)

    def submit(self) -> list[Submission]:
        """Submit all the links or, if one is refused or the user interrupts, none."""
        folder, chain = self.scripts.folder, list(self.queued)
        require_slurm()
        self.scripts.check_python()
        scancel(self.stranded)
        paths = [self.scripts.write(link.name, link.script) for link in self.links]
        try:
            for link, path in zip(self.links, paths, strict=True):
                chain.append(Submission(sbatch(path, _dependency(chain)), link.name, link.stage, link.parts))
                folder.record(chain)
        except BaseException:
            # Asking the queue also finds a job whose sbatch was interrupted before it printed the id.
            scancel(job.submission for job in folder.jobs() if job.active and job.script in paths)
            folder.record(self.queued)
            raise
        return chain[len(self.queued) :]


def plan_submission(run: RunFolder, execution: ExecutionSettings) -> Plan:
    folder = SlurmFolder(run.path)
    scripts = JobScripts(folder, execution.slurm)
    most_jobs = execution.slurm_jobs
    if has_slurm() and (highest := highest_array_index()) is not None:  # a dry run needs no cluster
        most_jobs = max(min(most_jobs, highest), 0)
    queued, stranded = _still_queued(run, folder.submissions(), folder.jobs() if has_slurm() else [])
    links = plan_chain(run, scripts, most_jobs)
    if queued:
        links = [link for link in links if _position(run, link) > _position(run, queued[-1])]
    return Plan(scripts, queued, stranded, links)


def _still_queued(
    run: RunFolder, submissions: list[Submission], jobs: list[Job]
) -> tuple[list[Submission], list[str]]:
    """The active jobs before the first single job that failed, and the ids of those after it."""
    active = {job.submission for job in jobs if job.active and not job.hopeless}
    failed = {job.submission for job in jobs if job.state in FAILED}
    queued = []
    for submission in submissions:
        if submission.id in active:
            queued.append(submission)
        elif not submission.parts and (submission.id in failed or not run.is_done(submission.stage)):
            break
    others = {submission.id for submission in submissions if submission not in queued}
    return queued, [job.submission for job in jobs if job.active and job.submission in others]


def _position(run: RunFolder, job: Link | Submission) -> tuple[int, bool]:
    return run.stage_names.index(job.stage), not job.parts


def _dependency(chain: list[Submission]) -> list[str]:
    """A single job must succeed. An array need only end, since the next job does what it left undone."""
    if not chain:
        return []
    awaited = chain[-2:] if chain[-1].parts else chain[-1:]
    terms = ",".join(f"{'afterany' if job.parts else 'afterok'}:{job.id}" for job in awaited)
    return [f"--dependency={terms}", "--kill-on-invalid-dep=yes"]
