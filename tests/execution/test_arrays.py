"""`bets submit`, `status` and `cancel` on the real test cluster."""

import json
import shutil
import subprocess

import pytest

from tests.execution.harness import wait_until

pytestmark = pytest.mark.cluster


def submitted(output):
    """The names of the jobs that a `bets submit` sent, with their ids."""
    rows = (line.split("\t") for line in output.splitlines())
    return {row[1]: row[0] for row in rows if len(row) == 3 and row[2] != "already queued"}


def test_a_whole_run_in_an_awkward_folder_is_submitted_once(make_trial, bets):
    trial = make_trial("permute", name='it\'s a "run" %j $(touch pwned) #1')
    trial.configure(throttle=2)
    trial.hold(0, "permute")
    jobs = submitted(trial.bets("submit"))
    assert list(jobs) == ["before-tune", "tune", "before-bootstrap", "bootstrap", "finish"]
    assert not submitted(trial.bets("submit"))
    assert {job.submission for job in trial.active_jobs()} == set(jobs.values())
    assert "2 PENDING" in bets("status", trial.path).stdout
    trial.release()
    trial.drain()
    trial.assert_same_edges()
    assert not trial.repeated()
    assert (trial.path / "report.html").exists()
    assert len(list((trial.path / "slurm/logs").iterdir())) == 7
    assert "the run is complete" in trial.bets("submit")


def test_the_next_job_makes_up_for_a_cancelled_element(trial):
    held = trial.hold(3)
    trial.bets("submit")
    job, _ = trial.holder(held)
    element = subprocess.check_output(["squeue", "-h", "-o", "%A %i"], text=True).split()
    subprocess.run(["scancel", element[element.index(job) + 1]], check=True)
    wait_until(lambda: trial.holder(held)[0] != job)
    trial.release()
    trial.drain()
    trial.assert_same_edges()
    assert trial.repeated() == {held}


def test_after_a_walltime_status_explains_and_submit_finishes(trial, bets):
    held = trial.hold(0)
    jobs = submitted(trial.bets("submit"))
    trial.holder(held)
    subprocess.run(["scontrol", "update", f"JobId={jobs['before-bootstrap']}", "EndTime=now+1"], check=True)
    trial.drain()
    assert list(trial.computed()) == [held], "the jobs that waited for it must not run"
    status = bets("status", trial.path).stdout
    assert "DUE TO TIME LIMIT" in status
    assert "Next: bets submit" in status
    trial.release()
    trial.configure(jobs=1)
    trial.bets("submit")
    trial.drain()
    trial.assert_same_edges()
    assert trial.repeated() == {held}


def test_only_a_truncated_shard_is_computed_again(make_trial):
    trial = make_trial("threshold")
    task = trial.folder.tasks("bootstrap")[2]
    shard = trial.folder.shard("bootstrap", task)
    shard.write_bytes(shard.read_bytes()[:-20])
    assert list(submitted(trial.bets("submit"))) == ["finish"]
    trial.drain()
    trial.assert_same_edges()
    assert trial.computed() == {f"bootstrap/{task}": 1}


def test_two_jobs_may_be_given_the_same_partition(trial, bets):
    held = trial.hold(0)
    twins = [trial.start("bootstrap", "--partition", "1/1", "--workers", 1) for _ in range(2)]
    wait_until(lambda: trial.computed()[held] == 2)
    trial.release()
    for twin in twins:
        trial.finish(twin)
    bets("threshold", trial.path)
    trial.assert_same_edges()


def test_a_full_disk_is_named_and_loses_nothing(make_trial, bets, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
    try:
        trial = make_trial(name="disk/run")
        trial.configure(jobs=1, directives=[f"--output={tmp_path}/%j.log"])
        held = trial.hold(2)
        trial.bets("submit")
        trial.holder(held)
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free))
        trial.release()
        trial.drain()
        assert any("No space left on device" in log.read_text() for log in tmp_path.glob("*.log"))
        missing = trial.folder.missing("bootstrap")
        assert missing == trial.folder.tasks("bootstrap")[2:]
        assert not list(trial.path.rglob("*.tmp"))
        (disk / "ballast").unlink()
        trial.bets("submit")
        trial.drain()
        trial.assert_same_edges()
        assert trial.repeated() <= {f"bootstrap/{task}" for task in missing}
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_submit_mends_a_chain_and_cancel_stops_only_its_own_run(make_trial, bets):
    trial, other = make_trial(), make_trial(name="other")
    trial.configure(directives=["--hold", "--job-name=mine"], jobs=100)

    def submit(run):
        return submitted(bets("submit", run.path, "--config", trial.config).stdout)

    jobs = submit(trial)
    assert len(trial.active_jobs()) == 1 + 5 + 1, "an array stays below MaxArraySize"
    subprocess.run(["scancel", jobs["finish"]], check=True)
    assert list(submit(trial)) == ["finish"]
    subprocess.run(["scancel", jobs["before-bootstrap"]], check=True)
    again = submit(trial)
    assert list(again) == list(jobs)
    assert {job.submission for job in trial.active_jobs()} == set(again.values())
    assert len(submit(other)) == 3
    assert again["finish"] in bets("cancel", trial.path).stdout
    assert not trial.active_jobs()
    assert len(other.active_jobs()) == 7


def test_status_shows_why_a_job_failed_even_after_slurm_forgets_it(trial, bets, monkeypatch):
    trial.configure(python="python-of-a-module", setup=["true"])
    trial.bets("submit")
    trial.drain()
    for state in ("FAILED", "ENDED"):
        failure = json.loads(bets("status", trial.path, "--json").stdout)["slurm"]["failure"]
        assert (failure["name"], failure["state"]) == ("before-bootstrap", state)
        assert "python-of-a-module: command not found" in failure["log_end"]
        monkeypatch.setattr("bets_cli.execution.slurm.folder.squeue", lambda scripts: [])


@pytest.mark.parametrize(
    ("slurm", "message"),
    [
        ({"partition": "nowhere"}, "invalid partition"),
        ({"memory": "1T"}, "sbatch refused"),
        ({"time": "2:00:00"}, "over the partition's time limit of 01:00:00"),
        ({"python": "/no/such/python"}, "/no/such/python is not a program"),
        ({"python": "/bin/false"}, "cannot import bets_cli"),
        ({"templates": "refused", "directives": ["--hold"]}, "bootstrap.sbatch"),
    ],
)
def test_a_submission_that_cannot_work_is_refused_whole(trial, bets, slurm, message):
    (trial.probe / "refused").mkdir()
    (trial.probe / "refused/array.sbatch").write_text("#!/bin/bash\n#SBATCH --no-such-option\n")
    trial.configure(**slurm)
    assert message in bets("submit", trial.path, "--config", trial.config, status=2).stderr
    assert not trial.active_jobs()
