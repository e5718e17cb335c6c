"""Keep enough worker jobs in the queue, and say so when none will ever connect."""

import logging
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from math import ceil

from distributed import SpecCluster

from bets_cli.errors import BetsError, InputError
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.execution.slurm.commands import Job, sbatch, scancel
from bets_cli.execution.slurm.folder import WORKER, SlurmFolder, log_end

log = logging.getLogger(__name__)

FAILED_STARTS = 3  # in a row, before no more jobs are sent
SECONDS_BETWEEN_POLLS = (1, 8)  # at first, and once the wait has proved long
SECONDS_BETWEEN_LINES = 60
SECONDS_BEFORE_RETRY = 60  # after sbatch has refused a job


@dataclass
class Worker:
    name: str  # the cluster's name for it
    running_since: float | None = None
    has_connected: bool = False


@dataclass
class WorkerJobs:
    """The jobs of one driver. `submit` is called from the cluster's own threads."""

    folder: SlurmFolder
    driver: str
    submitted: dict[str, Worker] = field(default_factory=dict)  # by job id
    refused: dict[str, BetsError] = field(default_factory=dict)  # by name
    closed: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.script = self.folder.script(self.driver)

    def submit(self, name: str) -> None:
        with self.lock:
            if self.refused:
                self.refused[name] = next(iter(self.refused.values()))
            elif not self.closed:
                try:
                    self.submitted[sbatch(self.script)] = Worker(name)
                except BetsError as error:
                    self.refused[name] = error

    def in_queue(self) -> dict[str, Job]:
        return {job.id: job for job in self.folder.jobs() if job.script == self.script}

    def cancel(self) -> None:
        self.closed = True
        with self.lock:  # an sbatch under way ends first
            scancel(job.id for job in self.in_queue().values() if job.active)


class Fleet:
    def __init__(self, cluster: SpecCluster, jobs: WorkerJobs, settings: ExecutionSettings) -> None:
        self.cluster = cluster
        self.jobs = jobs
        self.settings = settings
        self.failed_starts = 0
        self.last_failure = ""
        self.last_change = self.last_line = time.monotonic()
        self.next_poll = self.next_submission = 0.0

    def watch(self, tasks_left: int) -> None:
        if not self.jobs.folder.keys(self.jobs.driver).exists():
            raise BetsError("Stopped by `bets cancel`. Finished work is kept; repeat the command to go on.")
        workers = dict(self.jobs.submitted)
        connected = {str(worker["name"]) for worker in list(self.cluster.scheduler_info["workers"].values())}
        for job_id in connected & workers.keys():
            if not workers[job_id].has_connected:
                workers[job_id].has_connected, self.failed_starts = True, 0
        if workers.keys() - connected and time.monotonic() >= self.next_poll:
            self._poll({job_id: workers[job_id] for job_id in workers.keys() - connected}, len(connected))
        self._take_refusals()
        wanted = min(self.settings.slurm_jobs, ceil(tasks_left / self.settings.slurm.cores))
        may_submit = self.failed_starts < FAILED_STARTS and time.monotonic() >= self.next_submission
        if may_submit and (more := wanted - len(self.cluster.worker_spec)) > 0:
            log.info("Submitting %d worker job%s", more, "s" * (more > 1))
            self.cluster.scale(wanted)
            self.last_change = time.monotonic()

    def _poll(self, absent: dict[str, Worker], connected: int) -> None:
        """Ask SLURM about the jobs that are not connected. While all are, it is not asked at all."""
        soonest, latest = SECONDS_BETWEEN_POLLS
        self.next_poll = time.monotonic() + min(soonest + (time.monotonic() - self.last_change) / 10, latest)
        try:
            queue = self.jobs.in_queue()
        except BetsError as error:  # a busy controller is no reason to end a run
            log.warning("%s", error)
            return
        for job_id, worker in absent.items():
            self._check(job_id, worker, queue.get(job_id))
        starting = any(worker.running_since for worker in list(self.jobs.submitted.values()))
        if self.failed_starts >= FAILED_STARTS and not connected and not starting:
            raise BetsError(self.last_failure)
        reasons = Counter(job.reason for job in queue.values() if job.state == "PENDING")
        if reasons and time.monotonic() - self.last_line >= SECONDS_BETWEEN_LINES:
            log.info(
                "Worker jobs: %d connected, %d queued (%s)", connected, reasons.total(), ", ".join(reasons)
            )
            self.last_line = time.monotonic()

    def _check(self, job_id: str, worker: Worker, job: Job | None) -> None:
        timeout = self.settings.worker_timeout
        if job is None or not job.active:
            if job and job.state == "COMPLETING" and not worker.has_connected:
                return  # how it ended is not known yet
            state = job.state if job else "ended"
            if worker.has_connected or state in ("CANCELLED", "PREEMPTED"):
                log.info("Worker job %s has ended. Its unfinished tasks go to another.", job_id)
                self.failed_starts = 0
            else:
                self._failed(job_id, f"ended before it connected ({state})", 1)
            self._forget(job_id)
        elif job.hopeless:
            raise InputError(f"SLURM will never start job {job_id}: {job.reason}. Change the `slurm:` block.")
        elif job.state != "RUNNING":
            worker.running_since, worker.has_connected = None, False  # SLURM may have requeued it
        elif worker.running_since is None:
            worker.running_since = time.monotonic()
        elif time.monotonic() - worker.running_since > timeout:
            if not worker.has_connected:
                self._failed(
                    job_id, f"ran for {timeout:g} s (--worker-timeout) and never connected", FAILED_STARTS
                )
            scancel([job_id])
            self._forget(job_id)

    def _failed(self, job_id: str, what: str, weight: int) -> None:
        path = self.jobs.folder.log(WORKER, job_id)
        self.failed_starts += weight
        self.last_failure = (
            f"No worker reached the scheduler at {self.cluster.scheduler_address}. Job {job_id} {what}. "
            f"The end of {path}:\n{log_end(path) or '(nothing)'}\n"
            "Check slurm.python, setup, host and interface. If nodes may not connect to this machine, "
            "use `bets submit`."
        )

    def _forget(self, job_id: str) -> None:
        self.cluster.sync(self.cluster.scale_down, [self.jobs.submitted.pop(job_id).name])

    def _take_refusals(self) -> None:
        """A site may limit queued jobs. That ends the run only if it has none."""
        if not self.jobs.refused:
            return
        self.cluster.sync(self.cluster.scale_down, [])  # waits for the submissions under way
        error = next(iter(self.jobs.refused.values()))
        if not self.jobs.submitted:
            raise error
        log.warning("Going on with %d worker jobs. %s", len(self.jobs.submitted), error)
        self.cluster.sync(self.cluster.scale_down, list(self.jobs.refused))
        self.jobs.refused.clear()
        self.next_submission = time.monotonic() + SECONDS_BEFORE_RETRY
