"""`bets estimate`. How close its times come is measured by scripts/benchmark_cluster.py."""

import json

import pytest
import yaml

from bets_cli.execution.estimate import suggest_jobs
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.methods.registry import METHODS
from bets_cli.run import pipeline
from bets_cli.simulate.kinds import simulate


@pytest.fixture(scope="module")
def wider(tmp_path_factory):
    """More targets than one task takes."""
    folder = tmp_path_factory.mktemp("wider")
    simulate("kinetic", genes=130, series=3, points=9, seed=2).write(folder)
    (folder / "regulators.txt").write_text("\n".join((folder / "expression.tsv").read_text().split()[1:7]))
    return folder


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_estimated_straight_after_preprocess(bets, wider, tmp_path, method):
    run = tmp_path / "run"
    lists = ["--regulators", wider / "regulators.txt", "--prior", wider / "gold.tsv"]
    bets("preprocess", wider / "expression.tsv", "--out", run, "--method", method, *lists)
    before = sorted(run.rglob("*"))
    found = json.loads(bets("estimate", run, "--json").stdout)
    planned = json.loads((run / "run.json").read_text())["stages"]
    assert {stage["name"]: stage["tasks"] for stage in found["stages"]} == {
        name: len(stage["tasks"]) for name, stage in planned.items()
    }
    assert found["cpu_seconds"] == pytest.approx(found["remaining_cpu_seconds"])
    assert sorted(run.rglob("*")) == before


def test_a_few_tasks_predict_the_work_and_the_disk_of_all(bets, wider, tmp_path, monkeypatch):
    """The clock is replaced by a count of the fits, which a run and its estimate must agree on."""
    from bets_cli.methods.bets import method

    fits, tally_shard = [0], method.tally_shard

    def counted(design, penalty, targets, counts):
        fits[0] += len(targets) * len(counts)
        return tally_shard(design, penalty, targets, counts)

    monkeypatch.setattr(method, "tally_shard", counted)
    monkeypatch.setattr(pipeline.time, "thread_time", lambda: fits[0])
    run = tmp_path / "run"
    bets(
        "preprocess",
        wider / "expression.tsv",
        "--out",
        run,
        "--bootstraps",
        400,
        "--alpha",
        0.1,
        "--l1-ratio",
        0.5,
    )
    found = json.loads(bets("estimate", run, "--json").stdout)
    assert fits[0] < 130 * 401 / 8
    assert found["cpu_seconds"] == pytest.approx(130 * 401, rel=0.02)
    bets("bootstrap", run, "--workers", 1)
    bets("threshold", run)
    used = sum(file.stat().st_size for file in run.rglob("*.parquet"))
    assert found["disk_bytes"] == pytest.approx(used, rel=0.5)


def test_the_suggestion_is_a_slurm_block(bets, trial):
    text = bets("estimate", trial.path).stdout
    assert "core-hours" in text
    assert ExecutionSettings(**yaml.safe_load(text[text.index("slurm:") :])).slurm.jobs == 1


def test_suggested_jobs_last_about_ten_minutes_unless_their_number_is_set():
    stages = [{"missing_tasks": 800, "task_seconds": 60, "reducer_seconds": 0}]
    assert suggest_jobs(stages, 4, None, 2**30) == {
        "jobs": 20,
        "cores": 4,
        "time": "00:30:00",
        "memory": "2G",
    }
    assert suggest_jobs(stages, 4, 2, 2**30)["time"] == "05:00:00"
