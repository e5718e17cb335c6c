"""The group lasso, forest, PLS, ridge and F test against other libraries and their own definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso
from statsmodels.api import OLS

from bets_cli.solvers import forest, plain_ridge, pls
from bets_cli.solvers.elastic_net import Regressions
from bets_cli.solvers.f_test import f_statistics
from bets_cli.solvers.group_lasso import GroupLasso


def problem_of(rows, groups, size, seed=0, likeness=1.0, targets=3):
    """Target t may not use group t, except the last target, which may use all."""
    random = np.random.default_rng(seed)
    shared = random.normal(size=(rows, groups * size)) + likeness * random.normal(size=(rows, 1))
    own = random.normal(size=(rows, size, targets))
    responses = (
        shared[:, -1:] - shared[:, size : size + 1] / 2 + own[:, 0] + random.normal(size=(rows, targets))
    )
    hidden = np.arange(targets)[:, None] * size + np.arange(size)
    hidden[-1] = -1
    return Regressions(shared, responses, own, hidden, False)


def written_out(problem, target):
    """One target's columns, its response, and where those columns are in a solver's answer."""
    columns = np.hstack([problem.shared, problem.own[:, :, target]])
    places = np.setdiff1d(np.arange(columns.shape[1]), problem.hidden[target])
    return columns[:, places], problem.responses[:, target], places


def fit_at(paths, solver, target, step):
    beta = np.zeros((solver.weights.shape[1], solver.size))
    entries = (paths.target == target) & (paths.step == step)
    beta[paths.group[entries]] = paths.coefficients[entries]
    return beta.ravel()


@settings(max_examples=60)
@given(
    rows=st.integers(4, 50),
    groups=st.integers(3, 120),
    size=st.integers(1, 5),
    likeness=st.sampled_from([0, 1, 30]),
    seed=st.integers(0, 1000),
)
def test_group_lasso_meets_its_optimality_conditions(rows, groups, size, likeness, seed):
    problem, random = problem_of(rows, groups, size, seed, likeness), np.random.default_rng(seed)
    problem.shared[:, :size] = problem.shared[:, -size:] * (seed % 2)  # a repeated or a constant gene
    weights, counts = random.uniform(0.5, 2, (3, groups + 1)), random.integers(1, 3, rows)
    solver = GroupLasso(problem, size, weights, counts)
    penalties = solver.largest_penalty[:, None] * np.geomspace(1, 0.005, 12)
    paths = solver.paths(penalties, most_groups=rows // (1 + seed % 3))
    assert not (paths.step == 0).any()
    assert set(paths.target[paths.step == 1]) == set(np.flatnonzero(np.isfinite(paths.errors[:, 1])))
    for target, step in np.argwhere(np.isfinite(paths.errors)):
        x, y, places = written_out(problem, target)
        x, y = (part.repeat(counts, axis=0) for part in (x, y))
        everything = fit_at(paths, solver, target, step)
        assert not np.delete(everything, places).any()
        residual = y - x @ everything[places]
        residual -= residual.mean()
        assert paths.errors[target, step] == pytest.approx(np.mean(residual**2))
        limit = penalties[target, step] * weights[target, places[::size] // size, None]
        pull, beta = (x.T @ residual / len(y)).reshape(-1, size) / limit, everything[places].reshape(-1, size)
        length = np.linalg.norm(beta, axis=1)
        assert np.linalg.norm(pull[length == 0], axis=1).max(initial=0) < 1 + 2e-6
        np.testing.assert_allclose(pull[length > 0], beta[length > 0] / length[length > 0, None], atol=2e-6)


@pytest.mark.parametrize(("rows", "groups"), [(60, 12), (25, 200)])
def test_groups_of_one_are_the_lasso(rows, groups):
    problem = problem_of(rows, groups, 1)
    solver = GroupLasso(problem, 1)
    paths = solver.paths(np.full((3, 1), 0.05), most_groups=rows)
    for target in range(3):
        x, y, places = written_out(problem, target)
        expected = Lasso(0.05, tol=1e-12, max_iter=100_000).fit(x, y).coef_
        np.testing.assert_allclose(fit_at(paths, solver, target, 0)[places], expected, atol=1e-6)


@pytest.mark.parametrize(("rows", "groups", "rounded"), [(20, 8, False), (250, 4, True), (40, 160, False)])
def test_forest_importances_are_scikit_learns(rows, groups, rounded):
    problem = problem_of(rows, groups, 2)
    if rounded:  # ties, which no split may come between
        problem.shared[:] = problem.shared.round()
        problem.shared[:, 3] = 1
    x, y, places = written_out(problem, 0)
    trees = RandomForestRegressor(300, max_features="sqrt", random_state=0).fit(x, y).estimators_
    each = np.array([tree.feature_importances_ for tree in trees])
    found = forest.importances(problem, 3000, np.arange(3, dtype=np.uint64))[0]
    assert found[places].sum() == pytest.approx(1)
    error = np.sqrt((each.var(axis=0) + 0.05 * found[places]) / len(trees))
    assert (np.abs(found[places] - each.mean(axis=0)) <= 4 * error).all()
    assert np.corrcoef(found[places], each.mean(axis=0))[0, 1] > 0.85


def test_constant_response_has_no_importance():
    problem = problem_of(20, 5, 2)
    problem.responses[:, 0] = 0.0
    assert not forest.importances(problem, 5, np.arange(3, dtype=np.uint64))[0].any()
    assert not pls.importances(problem, 3)[0][0].any()
    assert not f_statistics(problem, False)[0][0].any()


@pytest.mark.parametrize(("rows", "groups"), [(40, 5), (12, 30)])
def test_pls_is_scikit_learns(rows, groups):
    problem = problem_of(rows, groups, 2)
    vip, coefficients = pls.importances(problem, 4)
    for target in range(3):
        x, y, places = written_out(problem, target)
        model = PLSRegression(4, scale=False).fit(x, y)
        explained = (model.x_scores_**2).sum(axis=0) * model.y_loadings_[0] ** 2
        expected = np.sqrt(len(places) * model.x_weights_**2 @ explained / explained.sum())
        np.testing.assert_allclose(vip[target, places], expected, atol=1e-9)
        np.testing.assert_allclose(coefficients[target, places], model.coef_[0], atol=1e-9)


def test_pls_stops_when_the_columns_are_used_up():
    problem = problem_of(30, 3, 1)
    np.testing.assert_allclose(pls.importances(problem, 12), pls.importances(problem, 4), atol=1e-9)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("size", [1, 3])
def test_f_test_is_statsmodels(size, intercept):
    problem = problem_of(25, 4, size)
    f, coefficients, freedom = f_statistics(problem, intercept)
    for target, group in np.ndindex(f.shape):
        y, own = (
            problem.responses[:, target],
            np.hstack([problem.own[:, :, target], np.ones((25, int(intercept)))]),
        )
        full = OLS(y, np.hstack([problem.shared[:, group * size : (group + 1) * size], own])).fit()
        assert f[target, group] == pytest.approx(full.compare_f_test(OLS(y, own).fit())[0])
        np.testing.assert_allclose(coefficients[target, group], full.params[:size])
        assert freedom == full.df_resid


def ridge(x, y, penalty, centre=0.0):
    return np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y + penalty * centre)


@pytest.mark.parametrize(("rows", "groups"), [(40, 5), (9, 30)])
def test_ridge_solves_its_normal_equations(rows, groups):
    problem = problem_of(rows, groups, 2)
    centre = np.zeros((3, 2 * groups + 2))
    centre[:, 7] = 0.6
    found = plain_ridge.fit(problem, 0.7, centre[:, :-2])
    for target in range(3):
        x, y, places = written_out(problem, target)
        np.testing.assert_allclose(found[target, places], ridge(x, y, 0.7, centre[target, places]), atol=1e-9)
    x, y = problem.shared, problem.responses
    misses = [y[row] - x[row] @ ridge(np.delete(x, row, 0), np.delete(y, row, 0), 0.7) for row in range(rows)]
    assert plain_ridge.leave_one_out(x, y, np.array([0.7])) == pytest.approx([np.mean(np.square(misses))])


def test_monte_carlo_is_refitting():
    problem, random = problem_of(12, 8, 2), np.random.default_rng(1)
    noise, observed = random.normal(size=(40, 2, 12)), random.uniform(0.1, 0.4, (3, 8))
    expected = np.zeros((3, 8))
    for draw, group in np.ndindex(40, 8):
        x = problem.shared.copy()
        x[:, 2 * group : 2 * group + 2] = noise[draw].T
        null = np.abs(ridge(x, problem.responses, 0.5)[2 * group : 2 * group + 2]).max(axis=0)
        expected[:, group] += null >= observed[:, group]
    assert 0.1 < expected.mean() / 40 < 0.9
    assert (
        plain_ridge.monte_carlo(problem.shared, problem.responses, 0.5, noise, observed) == expected
    ).all()
