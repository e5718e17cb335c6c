"""`bets combine`."""

import json

import numpy as np
import pandas as pd
import pytest

from bets_cli import infer
from tests.methods.granger_data import by_pair


@pytest.fixture(scope="module")
def three_runs(small_course, tmp_path_factory):
    """One has its genes in another order, and one lists only some pairs."""
    folder, table = tmp_path_factory.mktemp("runs"), pd.read_csv(small_course / "expression.tsv", sep="\t")
    infer(table, method="pairwise", out=folder / "a")
    infer(table[["Time", *table.columns[:0:-1]]], method="group-lasso", out=folder / "b")
    infer(table, method="swing-plsr", top_regulators=4, out=folder / "c")
    return [folder / name for name in "abc"]


def test_mean_ranks_and_q_values(bets, three_runs, tmp_path):
    bets("combine", *three_runs, "--out", tmp_path, "--fdr", 0.3)
    ranking = pd.read_parquet(tmp_path / "edges.parquet")
    edges = by_pair(ranking)
    runs = [by_pair(pd.read_parquet(run / "edges.parquet")).reindex(edges.index) for run in three_runs]
    assert len(edges) == 12 * 11
    assert ranking.score.is_monotonic_decreasing
    np.testing.assert_allclose(
        -edges.score, sum(run.score.rank(ascending=False, na_option="bottom") for run in runs) / 3
    )
    expected = np.minimum(1.5 * np.median([run.q_value.fillna(1) for run in runs], axis=0), 1)
    np.testing.assert_allclose(edges.q_value, expected)
    assert list(edges.significant) == list(edges.q_value <= 0.3)
    assert len(pd.read_csv(tmp_path / "network.tsv", sep="\t")) == edges.significant.sum() > 0
    agreed = (runs[0].sign == runs[1].sign) & (runs[1].sign == runs[2].sign)
    assert (edges.sign == runs[0].sign)[agreed].all()


def test_order_of_runs_does_not_matter(bets, three_runs, tmp_path):
    rankings = []
    for runs in (three_runs, three_runs[1:] + three_runs[:1]):
        bets("combine", *runs, "--out", tmp_path)
        rankings.append(pd.read_parquet(tmp_path / "edges.parquet"))
    pd.testing.assert_frame_equal(*rankings)


def test_the_folder_reads_like_a_run(bets, three_runs, small_course, tmp_path):
    out = tmp_path / "all"
    bets("combine", *three_runs, "--out", out)
    scores = json.loads(bets("evaluate", out, "--gold", small_course / "gold.tsv", "--json").stdout)
    assert scores["aupr"] > scores["aupr_chance"]
    bets("export", out, "--format", "graphml", "--top", 5, "--out", tmp_path / "top.graphml")
    assert (tmp_path / "top.graphml").read_text().count("<edge ") == 5
    assert "mean rank in 3 runs" in (out / "report.html").read_text()
    assert "consensus" in bets("threshold", out, "--fdr", 0.1, status=2).stderr


def test_refusals(bets, three_runs, small_course, tmp_path):
    a, b, _ = three_runs
    assert "from 2" in bets("combine", a, "--out", tmp_path / "out", status=2).stderr
    before = (b / "edges.parquet").read_bytes()
    assert "in use" in bets("combine", a, b, "--out", b, status=2).stderr
    assert (b / "edges.parquet").read_bytes() == before
    table = pd.read_csv(small_course / "expression.tsv", sep="\t").drop(columns="G3")
    infer(table, method="pairwise", out=tmp_path / "fewer")
    assert "G3" in bets("combine", a, tmp_path / "fewer", "--out", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()
