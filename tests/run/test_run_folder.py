import json
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from bets_cli import infer
from bets_cli.errors import InputError


@pytest.fixture(scope="module")
def options(small_course):
    return [small_course / "expression.tsv", "--bootstraps", 40]


@pytest.fixture(scope="module")
def reference(bets, options, tmp_path_factory):
    run = tmp_path_factory.mktemp("reference") / "run"
    bets("run", *options, "--out", run, "--workers", 1)
    return run


@pytest.fixture
def finished(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "finished")


def assert_same_edges(run, reference):
    tables = (pd.read_parquet(folder / "edges.parquet") for folder in (run, reference))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def shard_times(run):
    return {shard: shard.stat().st_mtime_ns for shard in run.glob("shards/*/*.parquet")}


@pytest.mark.parametrize("ending", [("aggregate", "threshold"), ("threshold", "aggregate")])
def test_stage_by_stage(bets, options, reference, tmp_path, ending):
    bets("preprocess", *options, "--out", tmp_path)
    for stage in ("permute", "fit-gene", "bootstrap", *ending):
        bets(stage, tmp_path, "--workers", 3)
    assert_same_edges(tmp_path, reference)


@pytest.mark.parametrize("parts", [1, 3, 11])
def test_any_number_of_partitions(bets, options, reference, tmp_path, parts):
    bets("preprocess", *options, "--out", tmp_path)
    bets("permute", tmp_path)
    for stage in ("tune", "fit-gene", "bootstrap"):
        for part in range(parts, 0, -1):
            bets(stage, tmp_path, "--partition", f"{part}/{parts}")
    bets("threshold", tmp_path)
    assert_same_edges(tmp_path, reference)


def test_a_fixed_penalty_needs_no_tuning_command(bets, options, tmp_path):
    bets("preprocess", *options, "--alpha", 0.1, "--l1-ratio", 0.5, "--out", tmp_path)
    bets("permute", tmp_path)
    assert "Next: bets bootstrap" in bets("fit-gene", tmp_path, "--partition", "1/1").stdout


def test_a_partition_does_no_earlier_work(bets, options, tmp_path):
    bets("preprocess", *options, "--out", tmp_path)
    assert f"bets tune {tmp_path}" in bets("bootstrap", tmp_path, "--partition", "1/2", status=2).stderr
    assert not shard_times(tmp_path)
    assert json.loads(bets("status", tmp_path, "--json").stdout)["next"] == f"bets permute {tmp_path}"


def test_a_reducer_names_missing_shards_and_writes_nothing(bets, options, reference, tmp_path):
    bets("preprocess", *options, "--out", tmp_path)
    bets("fit-gene", tmp_path)
    bets("bootstrap", tmp_path, "--partition", "1/2")
    missing = sorted((reference / "shards/bootstrap").iterdir())[1].name
    assert missing in bets("threshold", tmp_path, status=2).stderr
    assert not (tmp_path / "network.tsv").exists()


def test_resumes_after_kill(bets, small_course, tmp_path):
    options = [small_course / "expression.tsv", "--bootstraps", "1500", "--workers", "1"]
    run = tmp_path / "killed"
    with subprocess.Popen([sys.executable, "-m", "bets_cli", "run", *options, "--out", run]) as process:
        while process.poll() is None and not list(run.glob("shards/bootstrap/*.parquet")):
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (run / "network.tsv").exists()
    before = shard_times(run)
    bets("run", "--out", run)
    assert shard_times(run).items() > before.items()
    bets("run", *options, "--out", tmp_path / "whole")
    assert_same_edges(run, tmp_path / "whole")


def test_a_cut_off_shard_is_computed_again(bets, options, finished, reference):
    shard = next(finished.glob("shards/bootstrap/*"))
    whole = pd.read_parquet(shard)
    shard.write_bytes(shard.read_bytes()[:200])
    bets("run", *options, "--out", finished)
    pd.testing.assert_frame_equal(pd.read_parquet(shard), whole)
    assert_same_edges(finished, reference)


def test_a_shard_damaged_inside_is_never_merged(bets, options, finished, reference):
    shard = next(finished.glob("shards/bootstrap/*"))
    content = bytearray(shard.read_bytes())
    content[len(content) // 2] ^= 0xFF
    shard.write_bytes(content)
    (finished / "scores.parquet").unlink()
    assert shard.name in bets("run", *options, "--out", finished, status=1).stderr
    bets("run", *options, "--out", finished)
    assert_same_edges(finished, reference)


def test_raising_the_bootstraps_extends_a_run(bets, small_course, reference, tmp_path):
    bets("run", small_course / "expression.tsv", "--bootstraps", 13, "--out", tmp_path)
    before = shard_times(tmp_path)
    bets("run", small_course / "expression.tsv", "--bootstraps", 40, "--out", tmp_path)
    assert shard_times(tmp_path).items() > before.items()
    assert_same_edges(tmp_path, reference)


def test_cutting_again_fits_nothing(bets, finished):
    before = shard_times(finished)
    bets("threshold", finished, "--fdr", 0.7)
    edges, network = (
        pd.read_parquet(finished / "edges.parquet"),
        pd.read_csv(finished / "network.tsv", sep="\t"),
    )
    assert edges.q_value.between(0.21, 0.7).any()
    assert len(network) == (edges.q_value <= 0.7).sum() == edges.significant.sum()
    assert shard_times(finished) == before
    assert "fdr: 0.7" in (finished / "config.yaml").read_text()


def test_its_config_reproduces_a_run(bets, reference, tmp_path):
    bets("run", "--config", reference / "config.yaml", "--out", tmp_path)
    assert_same_edges(tmp_path, reference)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--seed", 1], "seed was 0, now 1"),
        (["--bootstraps", 39], "bootstraps"),
        (["--method", "enet"], "method"),
    ],
)
def test_other_settings_are_refused(bets, options, finished, reference, change, named):
    assert named in bets("run", *options, *change, "--out", finished, status=2).stderr
    assert (finished / "run.json").read_text() == (reference / "run.json").read_text()


def test_other_data_are_refused(bets, small_course, finished, tmp_path):
    table = pd.read_csv(small_course / "expression.tsv", sep="\t")
    table.iloc[3, 3] *= 1.01
    table.to_csv(tmp_path / "edited.tsv", sep="\t", index=False)
    assert (
        "other data"
        in bets("run", tmp_path / "edited.tsv", "--bootstraps", 40, "--out", finished, status=2).stderr
    )


def test_resumes_once_its_input_is_gone(bets, small_course, reference, tmp_path):
    copy = shutil.copy(small_course / "expression.tsv", tmp_path)
    bets("preprocess", copy, "--bootstraps", 40, "--out", tmp_path / "run")
    (tmp_path / "expression.tsv").unlink()
    bets("run", "--out", tmp_path / "run")
    assert_same_edges(tmp_path / "run", reference)


def test_a_kept_notebook_run_refuses_another_frame(small_course, tmp_path):
    table = pd.read_csv(small_course / "expression.tsv", sep="\t")
    edges = infer(table, bootstraps=3, seed=4, out=tmp_path)
    pd.testing.assert_frame_equal(infer(table, bootstraps=3, seed=4, out=tmp_path), edges)
    with pytest.raises(InputError, match="other data"):
        infer(table.iloc[:, :-1], bootstraps=3, seed=4, out=tmp_path)
    with pytest.raises(InputError, match="seed was 4"):
        infer(table, bootstraps=3, out=tmp_path)


def test_a_folder_of_other_files_is_left_alone(bets, options, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "not a run folder" in bets("run", *options, "--out", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_later_format_is_refused(bets, finished):
    manifest = json.loads((finished / "run.json").read_text())
    (finished / "run.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert "format version 99" in bets("status", finished, status=2).stderr
