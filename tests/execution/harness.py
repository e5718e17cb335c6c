"""A small run, the processes that work on it, and what they computed."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import psutil
import yaml

from bets_cli.execution.slurm.commands import has_slurm
from bets_cli.execution.slurm.folder import SlurmFolder
from bets_cli.run.folder import EDGES, RunFolder

PATIENCE = 120  # seconds; only a failing test waits this long
SLURM = {"cores": 1, "jobs": 2, "memory": "500M", "time": "10:00", "host": "127.0.0.1"}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def _heed_interrupts():
    """Tests that were started in the background would pass on that Ctrl-C is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def listening_addresses(pid):
    sockets = psutil.Process(pid).net_connections("tcp")
    return [tuple(socket.laddr) for socket in sockets if socket.status == psutil.CONN_LISTEN]


class Trial:
    """A copy of a finished run, with the last stages undone, which must end in the same edge table."""

    def __init__(self, finished, place, name="run"):
        self.expected = pd.read_parquet(finished / EDGES)
        self.path = shutil.copytree(finished, place / name)
        self.folder = RunFolder.open(self.path)
        self.probe = place / "probe"
        self.probe.mkdir(exist_ok=True)
        self.processes = []
        self.configure()

    def undo_from(self, stage):
        names = self.folder.stage_names
        for name in names[names.index(stage) :]:
            self.folder.forget_reduction(name)
            shutil.rmtree(self.folder.shard_folder(name), ignore_errors=True)
        return self

    def configure(self, **slurm):
        self.config = self.probe / "slurm.yaml"
        self.config.write_text(yaml.safe_dump({"slurm": SLURM | slurm}))

    def start(self, command, *options):
        """`bets` in a process group of its own, as a shell starts it. `run` takes the run up again."""
        run = ["--out", self.path] if command == "run" else [self.path]
        watched = {"PYTHONPATH": str(Path(__file__).parent / "probe"), "BETS_TEST_PROBE": str(self.probe)}
        process = subprocess.Popen(
            [sys.executable, "-m", "bets_cli", command, *map(str, [*run, "--config", self.config, *options])],
            env=os.environ | watched | {"DASK_CONFIG": str(self.probe / "dask")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=_heed_interrupts,
        )
        self.processes.append(process)
        return process

    def finish(self, process, status=0):
        output, _ = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, output
        return output

    def bets(self, command, *options, status=0):
        return self.finish(self.start(command, *options), status)

    def hold(self, index, stage="bootstrap"):
        task = f"{stage}/{self.folder.tasks(stage)[index]}"
        (self.probe / "hold" / stage).mkdir(parents=True, exist_ok=True)
        (self.probe / "hold" / task).touch()
        return task

    def release(self):
        shutil.rmtree(self.probe / "hold", ignore_errors=True)

    def journal(self):
        path = self.probe / "journal"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def holder(self, task):
        """The SLURM job and the process that have reached a held task."""

        def arrivals():
            assert not self.processes[-1].poll(), self.processes[-1].stdout.read()
            return [entry for entry in self.journal() if entry[0] == task]

        _, job, pid = wait_until(arrivals)[-1]
        return job, int(pid)

    def computed(self):
        return Counter(task for task, _, _ in self.journal())

    def repeated(self):
        return {task for task, count in self.computed().items() if count > 1}

    def active_jobs(self):
        return [job for job in SlurmFolder(self.path).jobs() if job.active]

    def drain(self):
        wait_until(lambda: not self.active_jobs())

    def keys(self):
        return [
            path for path in self.path.rglob("*") if path.is_file() and b"PRIVATE KEY" in path.read_bytes()
        ]

    def assert_same_edges(self):
        pd.testing.assert_frame_equal(pd.read_parquet(self.path / EDGES), self.expected, check_exact=True)

    def close(self):
        self.release()
        for process in self.processes:
            process.kill()
            process.wait()
            process.stdout.close()
        if "BETS_TEST_CLUSTER" in os.environ and has_slurm():
            SlurmFolder(self.path).cancel()
