"""What all the Granger methods must do, and then each one but SWING."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import lasso_path
from statsmodels.tsa.stattools import grangercausalitytests

from bets_cli import infer
from bets_cli.analysis.evaluate import evaluate
from bets_cli.methods import granger
from bets_cli.methods.registry import open_method
from bets_cli.run.folder import RunFolder
from bets_cli.simulate.kinds import simulate
from tests.methods.granger_data import by_pair, delayed, dream_table, table_of

QUICK = {
    "swing-rf": {"trees": 10},
    "swing-lasso": {"bootstraps": 3},
    "swing-plsr": {},
    "swing-community": {"trees": 10, "bootstraps": 3},
    "group-lasso": {},
    "adaptive-lasso": {},
    "lasso": {},
    "prior-ridge": {},
    "pairwise": {},
}


@pytest.mark.parametrize("method", QUICK)
def test_edge_is_found_whatever_the_gene_order_and_blocks(method, monkeypatch):
    table = dream_table(delayed()).assign(G5=1.0)
    settings = {"method": method, "filter_genes": False, **QUICK[method]}
    if method.startswith("swing"):  # a mean rank over lags buries an edge that has only one
        settings["rank_by"] = "importance"
    edges = infer(table, **settings)
    best = edges.iloc[0]
    assert (best.regulator, best.target, best.lag) == ("G0", "G1", 2)
    assert best.sign == (0 if method == "swing-rf" else -1)
    assert best.q_value == edges.q_value.min() < 0.34
    assert np.isfinite(edges.score).all()
    monkeypatch.setattr(granger, "MAX_CELLS_A_TASK", 40)
    again = infer(table[["Time", "G3", "G1", "G5", "G0", "G4", "G2"]], **settings)
    pd.testing.assert_frame_equal(by_pair(again), by_pair(edges), atol=1e-6)


@pytest.mark.parametrize("method", ["swing-community", "group-lasso", "prior-ridge", "pairwise"])
def test_gene_lists(method):
    lists = {"regulators": ["G0", "G2"], "targets": ["G1", "G2"]}
    edges = infer(dream_table(delayed()), method=method, **lists, **QUICK[method])
    pairs = list(edges.regulator + edges.target)
    assert pairs[0] == "G0G1"
    assert sorted(pairs) == ["G0G1", "G0G2", "G2G1"]


@pytest.mark.parametrize("method", [name for name in QUICK if name not in ("lasso", "swing-community")])
def test_edge_free_data_seldom_give_an_edge(method):
    designs = [(series, shared) for series in (1, 2, 3, 8) for shared in (False, True)]
    tables = (
        table_of(simulate("null", genes=15, series=series, shared_response=shared, seed=seed))
        for seed, (series, shared) in enumerate(designs)
    )
    assert sum(infer(table, method=method, **QUICK[method]).significant.any() for table in tables) <= 2


@pytest.mark.parametrize("method", ["group-lasso", "swing-lasso"])
def test_raising_bootstraps_gives_the_same_as_starting_with_them(method, tmp_path):
    table = dream_table(delayed())
    infer(table, method=method, bootstraps=int(method == "swing-lasso"), out=tmp_path)
    infer(table, method=method, bootstraps=2, out=tmp_path)
    extended = infer(table, method=method, bootstraps=5, out=tmp_path)
    pd.testing.assert_frame_equal(extended, infer(table, method=method, bootstraps=5))
    if method == "group-lasso":
        assert extended.frequency[0] == 1 > 3 * extended.frequency.mean()


def test_too_few_rows_are_refused(bets, tmp_path):
    dream_table(delayed(series=1, points=6)).to_csv(tmp_path / "short.tsv", sep="\t", index=False)
    result = bets("run", tmp_path / "short.tsv", "--method", "pairwise", "--out", tmp_path / "run", status=2)
    assert "leave 4 time points" in result.stderr


def z_design(values, lag):
    """Responses, and predictors by gene and then lag."""
    z = (values - values.mean(axis=(0, 1))) / values.std(axis=(0, 1), ddof=1)
    past = np.stack([z[:, lag - k : -k] for k in range(1, lag + 1)], axis=3)
    return z[:, lag:].reshape(-1, z.shape[2]), past.reshape(-1, z.shape[2] * lag)


def test_lasso_selects_by_bic():
    values = delayed()
    responses, x = (part - part.mean(axis=0) for part in z_design(values, 2))
    edges = by_pair(infer(dream_table(values), method="lasso"))
    for target, y in enumerate(responses.T):
        _, path, _ = lasso_path(
            x, y, alphas=np.abs(x.T @ y).max() / len(y) * np.geomspace(1, 1e-3, 50), tol=1e-12
        )
        errors = ((y[:, None] - x @ path) ** 2).mean(axis=0)
        bic = len(y) * np.log(errors) + (np.abs(path) > 1e-12).sum(axis=0) * np.log(len(y))
        lengths = np.delete(np.linalg.norm(path[:, bic.argmin()].reshape(-1, 2), axis=1), target)
        found = edges.xs(f"G{target}", level="target")
        np.testing.assert_allclose(np.where(found.selected, found.score - 1, 0), lengths, atol=1e-6)


def test_group_lasso_is_the_lasso_at_lag_1():
    table = table_of(simulate("var", seed=1))
    grouped, plain = (
        infer(table, method=method, lag=1, preset="paper") for method in ("group-lasso", "lasso")
    )
    assert plain.selected.any()
    pd.testing.assert_frame_equal(grouped, plain)


def test_group_lasso_beats_the_lasso_on_the_var():
    def f1(seed, **settings):
        truth = simulate("var", seed=seed)
        edges = infer(table_of(truth), lag=5, surrogates=1, **settings)
        return evaluate(edges.assign(significant=edges.selected), truth.edges, truth.course.genes)["f1"]

    plain = np.mean([f1(seed, method="lasso") for seed in range(6)])
    for preset in (None, "paper"):
        assert np.mean([f1(seed, method="group-lasso", preset=preset) for seed in range(6)]) >= max(
            0.82, plain + 0.15
        )


def test_wide_data_and_penalty_limits():
    table = dream_table(delayed(series=1, points=30, genes=150))
    free, held, fixed = (
        infer(table, method="group-lasso", **given) for given in ({}, {"min_penalty": 0.9}, {"alpha": 5})
    )
    assert tuple(free.iloc[0][["regulator", "target"]]) == ("G0", "G1")
    assert free.groupby("target").selected.sum().max() <= 28 / 2 / 2
    assert 0 == fixed.selected.sum() <= held.selected.sum() < free.selected.sum()


def test_prior_ridge_worked_example(tmp_path):
    table = dream_table(np.array([[[1, 2, 0], [2, 0, 1], [0, 1, 3], [3, 1, 1], [1, 3, 2]]]))
    prior = pd.DataFrame({"regulator": ["G0", "G1"], "target": ["G2", "G0"], "weight": [1, 0.5]})
    settings = {"method": "prior-ridge", "preset": "paper", "lag": 1, "alpha": 1}
    plain = [0.751951, 0.257368, 0.383938, -0.597704, 0.257062, 0.464953]
    driven = [0.751951, 0.465111, 0.526343, -0.517929, 0.291319, 0.464953]
    np.testing.assert_allclose(by_pair(infer(table, **settings)).coefficient, plain, atol=1e-6)
    np.testing.assert_allclose(
        by_pair(infer(table, prior=prior, out=tmp_path, **settings)).coefficient, driven, atol=1e-6
    )
    assert json.loads((tmp_path / "summary.json").read_text())["prior_scale"] == pytest.approx(
        0.751951, abs=1e-6
    )
    both_ways = by_pair(infer(table, prior=prior, prior_undirected=True, **settings))
    assert list(both_ways.prior) == [0.5, 1, 0.5, 0, 1, 0]


def test_prior_beats_its_ingredients_on_the_modular_hierarchy():
    truth = simulate("modular", genes=400)
    table, settings = table_of(truth), {"method": "prior-ridge", "lag": 3, "surrogates": 1}
    driven, plain, prior = (
        evaluate(edges, truth.edges, truth.course.genes)["early_precision"]
        for edges in (
            infer(table, prior=truth.prior, **settings),
            infer(table, **settings),
            truth.prior.assign(score=1),
        )
    )
    assert driven > plain + prior


def test_a_prior_alone_makes_nothing_significant():
    prior = pd.DataFrame(
        {"regulator": [f"G{k}" for k in range(1, 30)], "target": [f"G{k}" for k in range(2, 31)]}
    )
    tables = [table_of(simulate("null", genes=40, seed=seed)) for seed in range(5)]
    runs = [infer(table, method="prior-ridge", prior=prior, monte_carlo=99) for table in tables]
    assert sum(edges.significant.any() for edges in runs) <= 1
    for edges in runs:  # the paper's own p-values do credit the prior
        assert edges.p_value[edges.prior > 0].median() < 0.05 < edges.p_value[edges.prior == 0].median()


def test_monte_carlo_keeps_the_own_past_of_a_target_that_is_no_regulator():
    table, settings = dream_table(delayed()), {"method": "prior-ridge", "alpha": 1, "monte_carlo": 200}
    whole = by_pair(infer(table, **settings)).xs("G3", level="target")
    listed = by_pair(infer(table, regulators=["G0", "G1", "G2", "G4", "G5"], **settings)).xs(
        "G3", level="target"
    )
    np.testing.assert_allclose(listed.p_value, whole.p_value)


def test_lag_is_chosen_by_cross_validation(tmp_path):
    values = delayed(series=20, genes=2)
    values[:, :, 1] = np.roll(values[:, :, 0], 2) + 0.1 * np.random.default_rng(0).normal(size=(20, 16))
    edges = infer(dream_table(values), method="prior-ridge", lag=4, choose_lag=True, out=tmp_path)
    tuned = open_method(RunFolder.open(tmp_path)).study.facts("tune")
    assert tuned["lag"] == edges.lag[0] == 2


def test_pairwise_is_statsmodels_granger_test():
    values = delayed(series=1, points=30, genes=3)
    for edge in infer(dream_table(values), method="pairwise", lag=3, intercept=True).itertuples():
        pair = values[0][:, [int(edge.target[1]), int(edge.regulator[1])]]
        f, p_value, *_ = grangercausalitytests(pair, [3])[3][0]["ssr_ftest"]
        assert (edge.score, edge.p_value) == pytest.approx((f, p_value))
