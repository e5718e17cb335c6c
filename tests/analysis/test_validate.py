import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import kstest

from bets_cli.analysis import validate as module
from bets_cli.analysis.validate import validate
from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.errors import InputError


def course_of(values):
    genes = tuple(f"g{index:03d}" for index in range(values.shape[2]))
    times = np.arange(values.shape[1], dtype=float)
    return TimeCourse(genes, tuple(Series("all", f"s{k}", times, part) for k, part in enumerate(values)))


def hub_network(random, genes, hubs, edges):
    pairs = [(hub, target) for hub in range(hubs) for target in range(hubs, genes)]
    chosen = np.array(pairs)[random.choice(len(pairs), edges, replace=False)]
    names = np.array([f"g{index:03d}" for index in range(genes)])
    frame = pd.DataFrame(names[chosen], columns=["regulator", "target"])
    return frame.assign(sign=random.choice([-1, 1], edges, p=[0.3, 0.7])), chosen


def run(edges, values, **options):
    course = course_of(values)
    return validate(edges, course, pd.Index(course.genes), pd.Index(course.genes), **options)


@pytest.mark.parametrize("intercepts", [True, False])
def test_agrees_with_statsmodels(intercepts, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_CELLS", 30)
    random = np.random.default_rng(0)
    values = random.normal(size=(3, 5, 9)) * random.uniform(0.5, 3, 9) + random.normal(5, 1, (3, 1, 9))
    edges, chosen = hub_network(random, 9, 4, 14)
    found = run(edges, values, intercepts=intercepts, permutations=9)

    data = values if intercepts else values - values.mean(axis=1, keepdims=True)
    now, past = data[:, 1:].reshape(12, 9), data[:, :-1].reshape(12, 9)
    dummies = np.repeat(np.eye(3), 4, axis=0)[:, : 3 * intercepts]
    fits = {
        (r, g): sm.OLS(now[:, g], np.column_stack([past[:, r], past[:, g], dummies])).fit()
        for r in range(9)
        for g in range(9)
        if r != g
    }
    expected = [[getattr(fits[r, g], name)[0] for name in ("params", "bse", "pvalues")] for r, g in chosen]
    np.testing.assert_allclose(found.edges[["coefficient", "standard_error", "p_value"]], expected, rtol=1e-8)

    signs = dict(zip(map(tuple, chosen), edges["sign"], strict=True))
    sign, d = np.array([(signs.get(pair, 0), fit.params[0]) for pair, fit in fits.items()]).T
    owner = np.array([f"g{r:03d}" for r, _ in fits])
    cases = [
        (row, x, d) for row, x in zip(found.network.itertuples(), [sign > 0, sign < 0, sign], strict=True)
    ]
    cases += [
        (row, sign[owner == row.regulator], d[owner == row.regulator])
        for row in found.regulators.itertuples()
    ]
    assert len(cases) == 3 + 4
    for row, x, y in cases:
        line = sm.OLS(y, sm.add_constant(x.astype(float))).fit()
        assert (row.slope, row.standard_error, row.p_t_test) == pytest.approx(
            (line.params[1], line.bse[1], line.pvalues[1])
        )


def test_finds_planted_edges():
    random = np.random.default_rng(1)
    edges, chosen = hub_network(random, 60, 4, 60)
    weights = np.zeros((60, 60))
    weights[tuple(chosen.T)] = 0.8 * edges["sign"]
    values = random.normal(size=(3, 5, 60))
    for time in range(1, 5):
        values[:, time] += values[:, time - 1] @ weights
    found = run(edges, values)
    assert list(np.sign(found.network["slope"])) == [1, -1, 1]
    assert (found.network["p_permutation"] == 0.001).all()
    assert (found.regulators["p_adjusted"] < 0.05).all()
    assert found.edges["agrees"].mean() > 0.8


def test_p_values_are_uniform_on_independent_genes():
    random = np.random.default_rng(2)
    edges, _ = hub_network(random, 40, 20, 40)
    found = [run(edges, random.normal(size=(3, 5, 40)), permutations=199) for _ in range(150)]
    for name in ("p_t_test", "p_permutation"):
        assert kstest([one.network[name][2] for one in found], "uniform").pvalue > 0.01
    assert kstest(np.concatenate([one.edges["p_value"] for one in found]), "uniform").pvalue > 0.01


def test_permutation_p_values_stay_uniform_with_hubs_trends_and_unequal_scales():
    random = np.random.default_rng(3)
    p_values = []
    for _ in range(200):
        edges, _ = hub_network(random, 60, 3, 60)
        trend = np.linspace(-1, 1, 5)[:, None] * random.normal(1, 1, 60)
        values = (trend + random.normal(0, 0.5, (3, 5, 60))) * random.lognormal(0, 1, 60)
        p_values.append(run(edges, values, permutations=199).network["p_permutation"][2])
    assert kstest(p_values, "uniform").pvalue > 0.01


def test_constant_and_unmeasured_genes_are_left_out():
    values = np.random.default_rng(4).normal(size=(3, 5, 6))
    values[:, :, 1] = 0.1
    edges = pd.DataFrame(
        {"regulator": ["g000", "g001", "g000", "absent"], "target": ["g001", "g002", "g003", "g003"]}
    )
    found = run(edges.assign(sign=1), values)
    assert found.edges["target"].tolist() == ["g003"]
    assert found.network["pairs"].tolist() == [20] * 3
    assert found.network.loc[1, ["slope", "p_t_test", "p_permutation"]].isna().all()  # no negative edge
    with pytest.raises(InputError, match="No signed edge"):
        run(edges.assign(sign=0), values)
    with pytest.raises(InputError, match="too short"):
        run(edges.assign(sign=1), values[:1, :4])


def test_command_confirms_a_network_on_series_that_the_run_never_saw(bets, fitted, tmp_path):
    result = bets("validate", fitted.run, fitted.held_out, "--json", "--out", tmp_path)
    [*_, sign] = json.loads(result.stdout)["network"]
    assert sign["slope"] > 0
    assert sign["p_permutation"] < 0.01
    assert len(pd.read_csv(tmp_path / "edges.tsv", sep="\t")) == sign["edges"]
    assert "supports" in bets("validate", fitted.run, fitted.held_out).stdout
