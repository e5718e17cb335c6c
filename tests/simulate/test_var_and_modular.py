"""The generators of the grouped Granger and CGC-2SPR papers."""

import numpy as np
import pandas as pd
import pytest

from bets_cli.simulate import var
from bets_cli.simulate.kinds import simulate


def test_var_models_are_stable_and_act_at_every_lag():
    models = [var.random_model(9, np.random.default_rng(seed)).toarray() for seed in range(20)]
    for model in models:
        assert np.abs(np.linalg.eigvals(np.vstack([model, np.eye(36, 45)]))).max() < 1
        assert set(np.count_nonzero(model.reshape(9, 5, 9), axis=1).ravel()) == {0, 5}
    assert np.mean(np.array(models) != 0) == pytest.approx(0.2, abs=0.04)


def test_var_truth_is_what_least_squares_finds():
    truth = simulate("var", points=20_000, seed=3)
    values = truth.course.stacked()
    past = np.hstack([values[5 - lag : -lag] for lag in range(1, 6)])
    effects = np.linalg.lstsq(past, values[5:])[0].reshape(5, 9, 9)
    found = {(f"G{i + 1}", f"G{j + 1}") for i, j in np.argwhere(np.abs(effects).max(axis=0) > 0.05) if i != j}
    assert found == set(zip(truth.edges.regulator, truth.edges.target, strict=True))


def test_modular_has_the_papers_totals(bets, tmp_path):
    bets("simulate", "modular", "--out", tmp_path)
    gold, prior = (pd.read_csv(tmp_path / name, sep="\t", header=None) for name in ("gold.tsv", "prior.tsv"))
    table = pd.read_csv(tmp_path / "expression.tsv", sep="\t", index_col=0)
    assert table.shape == (20, 1000)
    assert len({*gold[0], *gold[1]}) == pytest.approx(651, rel=0.05)
    assert len(gold) == pytest.approx(1082, rel=0.08)
    assert len(prior) == pytest.approx(6748, rel=0.08)
    assert len(prior.merge(gold, on=[0, 1])) / len(prior) == pytest.approx(0.075, abs=0.005)
    assert not gold.duplicated([0, 1]).any()


def test_unregulated_modular_genes_have_a_period_of_12():
    truth = simulate("modular", genes=100, points=240)
    power = np.abs(np.fft.rfft(truth.course.stacked(), axis=0)) ** 2
    assert power[:, ~np.isin(truth.course.genes, truth.edges.target)].mean(axis=1).argmax() == 240 / 12
