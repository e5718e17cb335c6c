"""SWING against the original program's figures and a plain reading of the method."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, spearmanr
from sklearn.cross_decomposition import PLSRegression

from bets_cli import infer
from bets_cli.analysis.evaluate import evaluate
from bets_cli.data.lists import read_edge_list
from bets_cli.methods.registry import open_method
from bets_cli.methods.swing import method as swing
from bets_cli.run.folder import RunFolder
from tests.methods.granger_data import by_pair, delayed, dream_table

ECOLI = "simulated/swing10/Ecoli10-1_dream4_timeseries.tsv"
YEAST = "simulated/swing10/Yeast-1_timeseries.tsv"


@pytest.mark.parametrize(
    ("file", "components", "best"),
    [
        (
            ECOLI,
            [5, 5, 6, 6, 6, 6, 6, 6, 6],
            {"G10 G9": 29.7407, "G3 G10": 43.4815, "G3 G2": 44.5556, "G2 G1": 46.2963, "G2 G8": 63.1481},
        ),
        (
            YEAST,
            [6] * 9,
            {"G2 G1": 4.1852, "G10 G9": 27.6296, "G6 G5": 39.1481, "G9 G10": 40.4444, "G8 G7": 42.3704},
        ),
    ],
)
def test_plsr_is_the_original_programs(public_data, tmp_path, file, components, best):
    edges = infer(public_data / file, method="swing-plsr", preset="paper", out=tmp_path).head(5)
    assert list(edges.regulator + " " + edges.target) == list(best)
    np.testing.assert_allclose(edges.mean_rank, list(best.values()), atol=5e-5)
    np.testing.assert_allclose(-edges.score, edges.mean_rank, atol=1e-6)
    method = open_method(RunFolder.open(tmp_path))
    assert [method.learners[0].tuned(window) for window in range(9)] == components
    if file == ECOLI:
        first = np.array([0])
        vip, _ = method.learners[0].fit(
            method.regressions(0, first, method.lags, method.windows[0]), 0, first
        )
        found = np.vstack([vip[:, -3:], method.by_regulator(vip, 3)[0, 1:4]])
        np.testing.assert_allclose(found[:, 2], [1.149878, 1.370534, 1.007472, 0.775788], atol=1e-6)
        np.testing.assert_allclose(found[:, 0], [1.648610, 1.553593, 1.079854, 0.852324], atol=1e-6)


def aupr(public_data, file, **settings):
    gold = read_edge_list(public_data / f"{file.split('_')[0]}_goldstandard.tsv")
    edges = infer(public_data / file, surrogates=1, **settings)
    return evaluate(edges, gold[gold.weight != 0], edges.target.unique())["aupr"]


BASELINE = {"window": 21, "min_lag": 0, "lag": 0}


@pytest.mark.parametrize(("file", "importance", "plain"), [(ECOLI, 0.4362, 0.4472), (YEAST, 0.5875, 0.4710)])
def test_plsr_by_importance_and_unwindowed(public_data, file, importance, plain):
    settings = {"method": "swing-plsr", "preset": "paper"}
    assert aupr(public_data, file, rank_by="importance", **settings) == pytest.approx(importance, abs=1e-4)
    assert aupr(public_data, file, **BASELINE, **settings) == pytest.approx(plain, abs=1e-4)


def test_forest_matches_the_original_and_beats_its_baseline(public_data):
    windowed = [aupr(public_data, file, method="swing-rf") for file in (ECOLI, YEAST)]
    assert np.mean(windowed) > 0.632 - 0.02
    for file, score in zip((ECOLI, YEAST), windowed, strict=True):
        assert score > aupr(public_data, file, method="swing-rf", **BASELINE) + 0.1


@pytest.mark.parametrize("min_lag", [0, 2])
def test_windows_and_ranks_follow_the_definition(min_lag):
    values = delayed(series=4, points=11, genes=5)
    z = (values - values.mean(axis=(0, 1))) / values.std(axis=(0, 1), ddof=1)
    ranks = []
    for start in range(2, 11 - 6 + 1):
        for target in range(5):
            names = [
                (gene, lag) for gene in range(5) for lag in range(min_lag, 3) if (gene, lag) != (target, 0)
            ]
            x = np.column_stack([z[:, start - lag : start - lag + 6, gene].ravel() for gene, lag in names])
            model = PLSRegression(2, scale=False).fit(x, z[:, start : start + 6, target].ravel())
            explained = (model.x_scores_**2).sum(axis=0) * model.y_loadings_[0] ** 2
            vip = np.sqrt(len(names) * model.x_weights_**2 @ explained / explained.sum())
            ranks += [
                (start, f"G{gene}", f"G{target}", lag, v) for (gene, lag), v in zip(names, vip, strict=True)
            ]
    table = pd.DataFrame(ranks, columns=["start", "regulator", "target", "lag", "vip"])
    table["rank"] = table.groupby("start").vip.rank(ascending=False) - 1
    by_lag = (
        table.query("regulator != target").groupby(["regulator", "target", "lag"])["rank"].mean().unstack()
    )
    edges = by_pair(
        infer(dream_table(values), method="swing-plsr", window=6, lag=2, min_lag=min_lag, components=2)
    )
    np.testing.assert_allclose(edges.mean_rank, by_lag.mean(axis=1))
    assert list(edges.lag) == list(by_lag.idxmin(axis=1))


def test_community_averages_the_three_orders():
    table = dream_table(delayed())
    own = {"swing-rf": {"trees": 10}, "swing-lasso": {"bootstraps": 4}, "swing-plsr": {}}
    places = [rankdata(-by_pair(infer(table, method=name, **given)).score) - 1 for name, given in own.items()]
    community = by_pair(infer(table, method="swing-community", trees=10, bootstraps=4))
    np.testing.assert_allclose(community.mean_rank, np.mean(places, axis=0))


def test_ranks_estimated_from_some_targets_are_close(monkeypatch):
    table = dream_table(delayed(genes=60))
    exact = by_pair(infer(table, method="swing-plsr"))
    monkeypatch.setattr(swing, "POOL_ENTRIES", 0)
    estimated = by_pair(infer(table, method="swing-plsr"))
    assert not np.allclose(estimated.mean_rank, exact.mean_rank)
    assert spearmanr(estimated.score, exact.score).statistic > 0.995
    assert estimated.mean_rank.mean() == pytest.approx(exact.mean_rank.mean(), rel=0.05)


def test_series_may_differ_in_length():
    table = dream_table(delayed()).drop(index=[13, 14, 15, 31])
    best = infer(table, method="swing-plsr", rank_by="importance").iloc[0]
    assert (best.regulator, best.target, best.lag) == ("G0", "G1", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--window", 12], "Lower --window or --lag"),
        (["--min-lag", 3, "--lag", 2], "Lower --min-lag"),
    ],
)
def test_impossible_windows_are_refused(bets, small_course, tmp_path, options, message):
    out = tmp_path / "run"
    result = bets(
        "run", small_course / "expression.tsv", "--method", "swing-rf", *options, "--out", out, status=2
    )
    assert message in result.stderr
    assert not out.exists()
