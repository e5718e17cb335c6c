"""`--executor slurm` on the real test cluster."""

import os
import signal
import socket
import ssl
import subprocess

import pytest
from distributed import Client, Security

from tests.execution.harness import listening_addresses, wait_until

pytestmark = pytest.mark.cluster
ON_SLURM = ("--executor", "slurm")


def test_a_whole_run_in_an_awkward_folder_leaves_no_job_or_key(make_trial):
    trial = make_trial("permute", name='it\'s a "run" %j $(touch pwned) #1')
    trial.configure(partition="debug", interface="lo", host=None, cores=2)
    trial.bets("run", *ON_SLURM)
    trial.assert_same_edges()
    assert not trial.repeated()
    assert "-" not in {job for _, job, _ in trial.journal()}
    assert not trial.active_jobs()
    assert not trial.keys()


def test_a_cancelled_worker_and_one_at_its_walltime_are_replaced(trial):
    trial.configure(jobs=1)
    held = trial.hold(3)
    driver = trial.start("run", *ON_SLURM)
    first, _ = trial.holder(held)
    subprocess.run(["scancel", first], check=True)
    wait_until(lambda: trial.holder(held)[0] != first)
    second, _ = trial.holder(held)
    subprocess.run(["scontrol", "update", f"JobId={second}", "EndTime=now+1"], check=True)
    wait_until(lambda: trial.holder(held)[0] != second)
    trial.release()
    trial.finish(driver)
    assert "DUE TO TIME LIMIT" in (trial.path / f"slurm/logs/worker-{second}.log").read_text()
    trial.assert_same_edges()
    assert trial.repeated() == {held}


def test_after_the_driver_is_killed_the_same_command_cleans_up_and_finishes(trial):
    trial.configure(jobs=1)
    held = trial.hold(3)
    driver = trial.start("run", *ON_SLURM)
    trial.holder(held)
    driver.kill()
    driver.wait()
    assert trial.keys()
    trial.release()
    trial.bets("run", *ON_SLURM)
    trial.assert_same_edges()
    assert trial.repeated() <= {held}
    assert not trial.keys()
    assert not trial.active_jobs()


def test_only_the_keys_open_the_scheduler_and_ctrl_c_ends_it_all(trial):
    trial.configure(jobs=1)
    held = trial.hold(0)
    driver = trial.start("run", *ON_SLURM)
    _, worker = trial.holder(held)
    (keys,) = trial.keys()
    assert keys.stat().st_mode & 0o777 == 0o600
    (scheduler,), (worker_address,) = listening_addresses(driver.pid), listening_addresses(worker)
    for address in (scheduler, worker_address):
        with socket.create_connection(address, timeout=30) as connection:
            connection.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            assert not _reply(connection).startswith(b"HTTP")

    place = "{}:{}".format(*scheduler)
    ours = Security(tls_ca_file=str(keys), tls_client_cert=str(keys), tls_client_key=str(keys))
    with Client(f"tls://{place}", security=ours, set_as_default=False) as client:
        assert len(client.nthreads()) == 1
    stranger = Security.temporary()
    stranger.tls_ca_file = str(keys)  # it trusts the scheduler, so a refusal is the scheduler's
    for address, security in [(f"tcp://{place}", None), (f"tls://{place}", stranger)]:
        with pytest.raises((OSError, ssl.SSLError)):
            Client(address, security=security, timeout=1, set_as_default=False)

    os.killpg(driver.pid, signal.SIGINT)
    assert "Traceback" not in trial.finish(driver, 130)
    assert not trial.active_jobs()
    assert not trial.keys()


def _reply(connection):
    try:
        return connection.recv(100)
    except ConnectionResetError:
        return b""


@pytest.mark.parametrize("how", ["kill", "bets cancel"])
def test_a_waiting_driver_can_be_stopped(trial, bets, how):
    trial.configure(directives=["--hold"])
    driver = trial.start("run", *ON_SLURM, "--worker-timeout", 0.1)  # time in the queue does not count
    wait_until(lambda: len(trial.active_jobs()) == 2)
    assert "2 PENDING" in bets("status", trial.path).stdout
    if how == "kill":
        driver.terminate()
        trial.finish(driver, 143)
    else:
        bets("cancel", trial.path)
        assert "bets cancel" in trial.finish(driver, 1)
    assert not trial.active_jobs()
    assert not trial.keys()


@pytest.mark.parametrize(
    ("slurm", "timeout", "status", "message"),
    [
        ({"partition": "nowhere"}, 40, 2, "invalid partition"),
        ({"python": "/no/such/python"}, 40, 2, "/no/such/python is not a program"),
        ({"python": "python-of-a-module", "setup": ["true"]}, 40, 1, "python-of-a-module: not found"),
        ({"setup": ["echo stuck", "sleep 600"]}, 1, 1, "never connected"),
        ({"directives": ["--time=2:00:00"]}, 40, 2, "PartitionTimeLimit"),
        ({"host": None, "interface": "ib9"}, 40, 2, "ib9"),
    ],
)
def test_workers_that_cannot_start_end_the_run_with_the_cause(trial, slurm, timeout, status, message):
    trial.configure(**slurm)
    output = trial.bets("bootstrap", *ON_SLURM, "--worker-timeout", timeout, status=status)
    assert message in output
    assert "Traceback" not in output
    assert not trial.active_jobs()
    assert not trial.keys()
