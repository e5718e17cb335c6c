"""Threads and dask on this machine: the same edges, whatever happens on the way."""

import os
import signal
import socket
import subprocess
import sys

import pytest
from distributed import LocalCluster

from tests.execution.harness import listening_addresses, wait_until


@pytest.fixture
def own_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp", "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        yield cluster


def test_two_threads_give_the_same_edges(make_trial, bets):
    trial = make_trial("permute")
    bets("run", "--out", trial.path, "--workers", 2)
    trial.assert_same_edges()


def test_a_local_run_never_imports_dask(trial):
    script = "import sys; from bets_cli.cli.main import cli; cli(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "bootstrap", trial.path]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in modules
    assert not {"dask", "distributed"} & set(modules)


def test_local_dask_stays_on_loopback_and_survives_a_killed_worker(make_trial):
    trial = make_trial("permute")
    held = trial.hold(-1)
    driver = trial.start("run", "--executor", "dask", "--workers", 1)
    _, worker = trial.holder(held)
    assert worker != driver.pid
    assert {host for pid in (driver.pid, worker) for host, _ in listening_addresses(pid)} == {"127.0.0.1"}
    os.kill(worker, signal.SIGKILL)
    trial.release()
    trial.finish(driver)
    trial.assert_same_edges()
    assert trial.repeated() == {held}


@pytest.mark.parametrize("executor", ["local", "dask"])
def test_ctrl_c_exits_130_and_the_run_resumes(trial, bets, executor):
    held = trial.hold(-1)
    driver = trial.start("run", "--executor", executor, "--workers", 1)
    trial.holder(held)
    finished = set(trial.folder.tasks("bootstrap")) - set(trial.folder.missing("bootstrap"))
    written = {task: trial.folder.shard("bootstrap", task).stat() for task in finished}
    os.killpg(driver.pid, signal.SIGINT)
    assert "Traceback" not in trial.finish(driver, 130)
    trial.release()
    bets("run", "--out", trial.path)
    trial.assert_same_edges()
    assert all(
        trial.folder.shard("bootstrap", task).stat().st_ino == was.st_ino for task, was in written.items()
    )


def test_the_users_workers_follow_a_run_that_grows(trial, bets, own_cluster, small_table, tmp_path):
    options = ["--executor", "dask", "--scheduler", own_cluster.scheduler_address]
    bets("run", "--out", trial.path, *options)
    trial.assert_same_edges()
    bets("run", "--out", trial.path, "--bootstraps", 28, *options)
    bets("run", small_table, "--out", tmp_path / "fresh", "--bootstraps", 28)
    assert (trial.path / "edges.parquet").read_bytes() == (tmp_path / "fresh/edges.parquet").read_bytes()
    assert next(iter(own_cluster.workers.values())).state.executed_count == 6 + 1
    wait_until(lambda: not own_cluster.scheduler.tasks)


def test_a_task_that_fails_on_a_worker_is_explained(trial, bets, own_cluster):
    shard = trial.folder.shard("permute", "surrogate1")
    content = shard.read_bytes()
    shard.write_bytes(content[:50] + bytes(200) + content[250:])
    options = ["bootstrap", trial.path, "--scheduler", own_cluster.scheduler_address]
    assert "surrogate1.parquet" in bets(*options, status=1).stderr


def test_a_scheduler_without_workers_is_an_error(trial, bets, own_cluster):
    own_cluster.scale(0)
    wait_until(lambda: not own_cluster.scheduler.workers)
    options = ["--scheduler", own_cluster.scheduler_address, "--worker-timeout", 1]
    assert "no workers for 1 s" in bets("bootstrap", trial.path, *options, status=1).stderr


def test_an_absent_scheduler_is_an_error(trial, bets, monkeypatch):
    monkeypatch.setattr("bets_cli.execution.remote.clusters.SECONDS_TO_REACH_SCHEDULER", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert address in bets("bootstrap", trial.path, "--scheduler", address, status=2).stderr
