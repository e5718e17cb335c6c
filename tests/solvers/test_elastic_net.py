"""The solvers against scikit-learn, the optimality conditions and plain refitting."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, Ridge

from bets_cli.solvers.elastic_net import Penalty, Regressions, fit, leave_one_out, tally

ELASTIC_NETS = [
    Penalty(alpha * ratio, alpha * (1 - ratio))
    for alpha in (1e-4, 1e-3, 1e-2, 0.1, 1.0)
    for ratio in (0.1, 0.3, 0.5, 0.7, 0.9)
]
LASSOS = [Penalty(10.0**power, 0.0) for power in range(-5, 1)]
RIDGES = [Penalty(0.0, 10.0**power / 50) for power in range(-5, 7)]
ANY_PENALTY = st.one_of(*map(st.sampled_from, (ELASTIC_NETS, LASSOS, RIDGES)))
TALL = [(8, 5), (8, 10), (30, 12), (40, 60), (90, 33)]
WIDE = [(5, 530), (12, 600), (23, 700), (33, 520)]
FLAWS = ["duplicate", "constant", "constant own", "collinear own", "lone own", "constant response", "smooth"]


def make_problem(seed, shape, lags=2, free_own=False, flaws=(), targets=3, scale=0.3):
    random = np.random.default_rng(seed)
    rows, columns = shape
    shared = random.normal(size=shape)
    if "smooth" in flaws:
        shared = 0.1 * shared + random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
    own = random.normal(size=(rows, lags, targets))
    hidden = random.integers(-1, columns, size=(targets, lags))
    if lags:
        own[:, :, 0] = shared[:, hidden[0]]
    responses = shared[:, :3] @ random.normal(size=(3, targets)) + own.sum(axis=1) / 2
    responses += random.normal(size=responses.shape)
    if "duplicate" in flaws:
        shared[:, 3], shared[:, 4] = shared[:, 0], -shared[:, 1]
    if "constant" in flaws:
        shared[:, 2] = 0.7
    if "constant own" in flaws:
        own[:, :1, 0] = 0.1
    if "collinear own" in flaws:
        own[:, 1:, 1] = 2 * own[:, :1, 1] + 1
    if "lone own" in flaws:
        own[1:, :1, 2] = 0.3
    if "constant response" in flaws:
        responses[:, 1] = 0.1
    return Regressions(scale * shared + 1, scale * responses - 2, scale * own, hidden, free_own)


def problems(shapes):
    return st.builds(
        make_problem,
        seed=st.integers(0, 10**6),
        shape=st.sampled_from(shapes),
        lags=st.integers(0, 3),
        free_own=st.booleans(),
        flaws=st.sets(st.sampled_from(FLAWS), max_size=3),
    )


def draw_counts(seed, rows):
    return np.bincount(np.random.default_rng(seed).integers(rows, size=rows), minlength=rows)


def written_out(problem, target, counts):
    """One target's centred design and response, rows repeated, and which columns are usable and free."""
    design = np.repeat(np.hstack([problem.shared, problem.own[:, :, target]]), counts, axis=0)
    response = np.repeat(problem.responses[:, target], counts)
    columns = np.arange(design.shape[1])
    free = (columns >= problem.shared.shape[1]) & problem.free_own
    design, response = design - design[0], response - response[0]
    return (
        design - design.mean(axis=0),
        response - response.mean(),
        ~np.isin(columns, problem.hidden[target]),
        free,
    )


def assert_optimal(problem, penalty, counts, coefficients, tolerance=1e-9):
    for target, values in enumerate(coefficients):
        design, response, usable, free = written_out(problem, target, counts)
        slope = design.T @ (response - design @ values) / len(response) - penalty.l2 * values * ~free
        l1 = penalty.l1 * ~free
        violation = np.where(values == 0, np.abs(slope) - l1, np.abs(slope - l1 * np.sign(values)))
        assert violation[usable].max() < tolerance
        assert not values[~usable].any()


@settings(max_examples=600)
@given(problems(TALL + WIDE), ANY_PENALTY, st.integers(0, 1000))
def test_fits_meet_the_optimality_conditions(problem, penalty, seed):
    counts = draw_counts(seed, len(problem.shared))
    assert_optimal(problem, penalty, counts, fit(problem, penalty, counts))


@settings(max_examples=80)
@given(problems(TALL + WIDE), ANY_PENALTY, st.integers(0, 1000))
def test_fits_agree_with_scikit_learn(problem, penalty, seed):
    counts = draw_counts(seed, len(problem.shared))
    values = fit(problem, penalty, counts)[0]
    design, response, usable, free = written_out(problem, 0, counts)
    # Unpenalised columns are projected out, since scikit-learn has none.
    project = np.eye(len(design)) - design[:, free] @ np.linalg.pinv(design[:, free], rcond=1e-9)
    design, response, values = project @ design[:, usable & ~free], project @ response, values[usable & ~free]
    alpha = penalty.l1 + penalty.l2
    if penalty.l1 == 0:
        oracle = Ridge(alpha * len(design), solver="svd")
    else:
        oracle = ElasticNet(alpha, l1_ratio=penalty.l1 / alpha, tol=1e-13, max_iter=3_000_000)
    oracle.fit(design, response)
    if penalty.l2 > 0:
        np.testing.assert_allclose(values, oracle.coef_, rtol=0, atol=1e-6)
    np.testing.assert_allclose(design @ values, design @ oracle.coef_, rtol=0, atol=1e-6)


def refit_folds(problem, penalty):
    rows = len(problem.shared)
    errors, sizes = [], []
    for row in range(rows):
        others = np.arange(rows) != row
        values = fit(problem, penalty, others.astype(int))
        shared, own = np.split(values, [problem.shared.shape[1]], axis=1)
        misses = problem.responses - problem.shared @ shared.T - np.einsum("rlt,tl->rt", problem.own, own)
        errors.append((misses[row] - misses[others].mean(axis=0)) ** 2)
        sizes.append(np.count_nonzero(values, axis=1))
    return np.mean(errors, axis=0), np.mean(sizes, axis=0)


@settings(max_examples=80)
@given(problems(TALL[:4] + WIDE[1:3]), st.lists(ANY_PENALTY, min_size=1, max_size=4))
def test_leave_one_out_is_refitting_without_each_row(problem, penalties):
    errors, sizes = leave_one_out(problem, penalties)
    for k, penalty in enumerate(penalties):
        expected_errors, expected_sizes = refit_folds(problem, penalty)
        np.testing.assert_allclose(errors[k], expected_errors, rtol=1e-6, atol=1e-12)
        if penalty.l1 and penalty.l2:
            np.testing.assert_allclose(sizes[k], expected_sizes)


@pytest.mark.parametrize("shape", [(20, 30), (20, 600)])
def test_leave_one_out_over_the_whole_grid(shape):
    problem = make_problem(1, shape, flaws=["smooth"], targets=5)
    expected = np.array([refit_folds(problem, penalty) for penalty in ELASTIC_NETS])
    np.testing.assert_allclose(np.stack(leave_one_out(problem, ELASTIC_NETS), axis=1), expected, rtol=1e-7)


@pytest.mark.parametrize("shape", [(30, 12), (40, 60), (23, 700)])
@pytest.mark.parametrize("scale", [1e-3, 30.0, 1e4])
@pytest.mark.parametrize(
    "penalty", [ELASTIC_NETS[0], ELASTIC_NETS[4], ELASTIC_NETS[12], LASSOS[2], RIDGES[3]]
)
def test_data_on_any_scale(shape, scale, penalty):
    problem = make_problem(2, shape, scale=scale)
    counts = draw_counts(0, shape[0])
    assert_optimal(problem, penalty, counts, fit(problem, penalty, counts), tolerance=1e-9 * scale**2)


@pytest.mark.parametrize("shape", [(400, 350), (30, 900)])
def test_hundreds_of_active_columns(shape):
    problem, penalty = make_problem(3, shape), Penalty(1e-5, 0.1)
    coefficients = fit(problem, penalty)
    assert np.count_nonzero(coefficients, axis=1).min() > 300
    assert_optimal(problem, penalty, np.ones(shape[0], int), coefficients)


@pytest.mark.parametrize("shape", [(40, 60), (23, 700)])
@pytest.mark.parametrize("penalty", [ELASTIC_NETS[10], LASSOS[2]])
def test_a_target_does_not_depend_on_its_companions(shape, penalty):
    problem = make_problem(4, shape, targets=30)
    few = dataclasses.replace(
        problem,
        responses=problem.responses[:, 17:20],
        own=problem.own[:, :, 17:20],
        hidden=problem.hidden[17:20],
    )
    np.testing.assert_array_equal(fit(few, penalty), fit(problem, penalty)[17:20])
    np.testing.assert_array_equal(
        leave_one_out(few, [penalty])[0], leave_one_out(problem, [penalty])[0][:, 17:20]
    )


def kept_by_the_rule(real, null, fdr):
    real, null = np.abs(real), np.abs(null)
    last_good = np.inf
    for threshold in np.unique(np.concatenate([real, null]))[::-1]:
        nulls, reals = (null >= threshold).sum(), (real >= threshold).sum()
        if nulls / (nulls + reals) >= fdr:
            break
        last_good = threshold
    return (real >= last_good) & (real > 0)


@settings(max_examples=40)
@given(
    st.integers(0, 1000),
    st.sampled_from([(40, 61), (23, 601)]),
    ANY_PENALTY,
    st.sampled_from([0.05, 0.3, 0.5, 1.0]),
)
def test_tally_sums_what_the_edge_rule_keeps(seed, shape, penalty, fdr):
    real = make_problem(seed, shape)
    null = dataclasses.replace(real, shared=np.random.default_rng(seed).permuted(real.shared, axis=0))
    counts = np.array([draw_counts(seed + k, shape[0]) for k in range(3)])
    regulators, contests = shape[1] // 2, [(0, 1), (1, 0), (0, 0)]
    sums = tally([real, null], contests, penalty, counts, 2, regulators, fdr)

    fits = np.array([[fit(problem, penalty, draw) for draw in counts] for problem in (real, null)])
    fits = fits[..., : 2 * regulators].reshape(2, len(counts), -1, 2, regulators)
    for contest, (i, j) in enumerate(contests):
        kept = np.vectorize(kept_by_the_rule, signature="(n),(n),()->(n)")(fits[i], fits[j], fdr)
        np.testing.assert_array_equal(sums.kept[contest], kept.sum(axis=0))
        np.testing.assert_array_equal(sums.kept_any[contest], kept.any(axis=2).sum(axis=0))
        np.testing.assert_allclose(sums.total[contest], (kept * fits[i]).sum(axis=0), rtol=0, atol=1e-9)
        np.testing.assert_allclose(
            sums.squares[contest], (kept * fits[i] ** 2).sum(axis=0), rtol=0, atol=1e-9
        )

    first, rest = (
        tally([real, null], contests, penalty, part, 2, regulators, fdr) for part in (counts[2:], counts[:2])
    )
    for whole, one, other in zip(sums, first, rest, strict=True):
        np.testing.assert_array_equal(whole, one + other)


def test_values_that_are_not_finite_are_refused():
    problem = make_problem(0, (8, 5))
    problem.shared[2, 2] = np.nan
    with pytest.raises(ValueError, match="finite"):
        fit(problem, LASSOS[0])


@pytest.mark.parametrize("penalty", [ELASTIC_NETS[4], LASSOS[0], RIDGES[0]])
@pytest.mark.parametrize("shape", [(20, 100), (12, 600)])
def test_all_but_equal_columns_under_a_penalty_lost_in_rounding(shape, penalty):
    for seed in range(10):
        problem = make_problem(seed, shape, scale=1e5)
        noise = np.random.default_rng(seed).normal(size=problem.shared[:, ::2].shape)
        problem.shared[:, 1::2] = problem.shared[:, ::2] + 1e-2 * noise
        counts = draw_counts(seed, shape[0])
        assert_optimal(problem, penalty, counts, fit(problem, penalty, counts), tolerance=1e-6 * 1e10)


@pytest.mark.parametrize("shape", [(30, 12), (23, 700)])
def test_ridge_on_columns_of_low_rank(shape):
    problem = make_problem(5, shape, scale=30.0)
    problem.shared[:] = problem.shared[:, :3] @ np.random.default_rng(0).normal(size=(3, shape[1]))
    assert_optimal(problem, RIDGES[0], np.ones(shape[0], int), fit(problem, RIDGES[0]), tolerance=1e-6)


def test_targets_that_the_dual_cannot_take_are_still_solved():
    problem, penalty = make_problem(6, (12, 600)), ELASTIC_NETS[4]
    problem.own[:, :, 1] *= 1e4
    problem.responses[:, 2] *= 1e6
    assert_optimal(problem, penalty, np.ones(12, int), fit(problem, penalty), tolerance=1e-6)
    np.testing.assert_allclose(
        leave_one_out(problem, [penalty])[0][0, :2], refit_folds(problem, penalty)[0][:2], rtol=1e-6
    )
