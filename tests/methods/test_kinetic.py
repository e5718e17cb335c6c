import json

import numpy as np
import pandas as pd
import pytest

from bets_cli import infer
from bets_cli.analysis.evaluate import evaluate
from bets_cli.methods.kinetic import method, rounds
from bets_cli.simulate.kinds import simulate
from tests.methods.granger_data import by_pair, dream_table, table_of


@pytest.fixture(scope="module")
def truth():
    return simulate("kinetic", genes=20, series=8, points=16, seed=2000)


@pytest.fixture(scope="module")
def edges(truth):
    return infer(table_of(truth), method="kinetic")


def relaxing(times, effect=-1.5, series=12):
    """G1 relaxes towards G0's level, integrated in fine steps and then sampled at `times`."""
    random, substeps = np.random.default_rng(0), 20
    fine = random.normal(size=(times[-1] * substeps + 1, series, 6)) / np.sqrt(substeps)
    fine[0] *= np.sqrt(substeps)
    fine[:, :, 1] *= 0.3
    for point in range(1, len(fine)):
        fine[point] += (1 - 0.3 / substeps) * fine[point - 1]
        fine[point, :, 1] += effect * 0.3 / substeps * fine[point - 1, :, 0]
    return fine[np.array(times) * substeps].transpose(1, 0, 2)


def test_finds_the_network_and_its_signs(truth, edges):
    scores = evaluate(edges, truth.edges, truth.course.genes)
    assert scores["aupr"] > 0.6
    assert scores["true_positives"] >= 12
    assert scores["precision"] >= 0.7
    assert scores["sign_accuracy"] >= 0.95


def test_interval_covers_a_known_effect_on_uneven_steps():
    times = [0, 1, 2, 3, 4, 5, 6, 7, 9, 12, 16, 17, 18, 20, 24]
    values = relaxing(times)
    settings = {"method": "kinetic", "smoothing": 0, "stimulus": "none"}
    best = infer(dream_table(values, times), **settings).iloc[0]
    assert (best.regulator, best.target, best.sign) == ("G0", "G1", -1)
    assert best.coefficient_low < -1.5 * (1 - np.exp(-0.3)) < best.coefficient_high < 0
    assert infer(dream_table(values), **settings).score[0] < best.score  # with the steps taken as equal


def test_order_units_and_blocks_do_not_matter(truth, edges, monkeypatch):
    monkeypatch.setattr(rounds, "TARGETS_A_TASK", 3)
    table = table_of(truth)[["Time", *truth.course.genes[::-1]]]
    other = infer(table * ([1 / 60] + [1024] * 20), method="kinetic")
    assert by_pair(other).significant.equals(by_pair(edges).significant)
    np.testing.assert_allclose(by_pair(other).score, by_pair(edges).score, atol=1e-3)


def test_screening_keeps_the_true_regulators():
    truth = simulate("kinetic", genes=60, series=8, points=16, seed=2001)
    every, screened = (infer(table_of(truth), method="kinetic", candidates=count) for count in (60, 20))
    assert screened.groupby("target").size().max() == 20
    scores = [evaluate(found, truth.edges, truth.course.genes)["aupr"] for found in (every, screened)]
    assert scores[1] > 0.9 * scores[0]


def test_a_true_prior_helps():
    truth = simulate("kinetic", genes=30, series=3, points=10, seed=2002)
    plain, informed = (
        evaluate(infer(table_of(truth), method="kinetic", prior=prior), truth.edges, truth.course.genes)
        for prior in (None, truth.edges[["regulator", "target"]])
    )
    assert informed["aupr"] > plain["aupr"] + 0.1


def test_a_prior_alone_makes_nothing_significant():
    prior = pd.DataFrame({"regulator": "G1", "target": [f"G{gene}" for gene in range(2, 15)]})
    tables = (table_of(simulate("null", genes=15, series=4, seed=seed)) for seed in range(2000, 2005))
    alarms = [
        infer(table, method="kinetic", prior=prior, prior_odds=1000).significant.any() for table in tables
    ]
    assert sum(alarms) <= 1


def test_gene_lists(truth):
    found = infer(table_of(truth), method="kinetic", regulators=["G1", "G2"], targets=["G2", "G3"])
    assert set(by_pair(found).index) == {("G1", "G2"), ("G1", "G3"), ("G2", "G3")}


def test_chains_that_disagree_are_reported(truth, tmp_path, monkeypatch):
    def summary(name):
        infer(table_of(truth), method="kinetic", out=tmp_path / name)
        return json.loads((tmp_path / name / "summary.json").read_text())

    assert summary("usual")["convergence"]["converged"]
    monkeypatch.setattr(method, "LARGEST_GAP", 1e-4)
    strict = summary("strict")
    assert not strict["convergence"]["converged"]
    assert "--sweeps" in strict["notes"][0]


def test_partitions_give_the_same_table(bets, small_course, tmp_path):
    whole = infer(small_course / "expression.tsv", method="kinetic")
    run = tmp_path / "run"
    bets("preprocess", small_course / "expression.tsv", "--method", "kinetic", "--out", run)
    for stage in ("permute", "round1", "round2", "round3", "sample"):
        for part in (2, 1, 3):
            bets("work", run, "--stage", stage, "--partition", f"{part}/3")
    bets("threshold", run)
    pd.testing.assert_frame_equal(pd.read_parquet(run / "edges.parquet"), whole)
