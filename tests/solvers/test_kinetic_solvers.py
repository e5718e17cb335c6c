"""The Kalman filter against the full covariance matrix, and the sampler against every model enumerated."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from bets_cli.solvers.kalman import log_likelihoods, whiten
from bets_cli.solvers.spike_slab.sampler import ABSENT, Regression, sample


def dense_series(drives, measured, steps, retention, share):
    """The regression for all points after the first, and its errors' covariance, with no recursion."""
    times = np.r_[0, np.cumsum(steps)]
    decay = np.tril(retention ** np.abs(times[1:, None] - times[None, 1:]))
    start, kept = retention ** times[1:], retention**steps
    columns = decay @ (((1 - kept) / (1 - retention))[:, None] * drives)
    process = (1 - share) * (1 - kept**2) / (1 - retention**2)
    covariance = decay @ np.diag(process) @ decay.T + share * (np.outer(start, start) + np.eye(len(steps)))
    return columns, measured[1:] - start * measured[0], covariance


@settings(max_examples=40)
@given(
    lengths=st.lists(st.integers(2, 8), min_size=1, max_size=3),
    retention=st.floats(0.05, 0.95),
    share=st.floats(0, 0.9),
    seed=st.integers(0, 1000),
)
def test_filter_is_generalised_least_squares_on_uneven_steps(lengths, retention, share, seed):
    random = np.random.default_rng(seed)
    series = [
        (random.normal(size=(n, 2)), random.normal(size=n + 1), random.uniform(0.2, 3, n)) for n in lengths
    ]
    columns, responses, covariances = zip(
        *(dense_series(*one, retention, share) for one in series), strict=True
    )
    columns, response, covariance = np.vstack(columns), np.concatenate(responses), block_diag(*covariances)
    drives = np.pad(np.vstack([one[0] for one in series]), ((0, 0), (0, 2)))
    levels = np.vstack([np.column_stack([one[1][:-1], one[1][1:]]) for one in series])
    steps = np.concatenate([one[2] for one in series])
    opens = np.concatenate([np.arange(n) == 0 for n in lengths])

    white = drives.copy()
    log_determinant = whiten(white, levels, steps, opens, retention, share)
    expected = np.linalg.solve(np.linalg.cholesky(covariance), np.column_stack([columns, response]))
    np.testing.assert_allclose(white[:, [0, 1, 3]], expected, atol=1e-9)
    assert log_determinant == pytest.approx(np.linalg.slogdet(covariance)[1], abs=1e-9)

    ridge = np.array([0.5, 2.0])
    marginal = covariance + columns / ridge @ columns.T
    fit = np.linalg.slogdet(marginal)[1] + np.log(ridge).sum()
    fit += (len(steps) - 1) * np.log(response @ np.linalg.solve(marginal, response))
    found = log_likelihoods(drives, ridge, levels, steps, opens, np.array([[retention, share]]))
    assert found[0] == pytest.approx(-fit / 2, abs=1e-6)


def enumerated(problem):
    """Each column's posterior probability, and its mean coefficient."""
    columns, response = problem.data[:, :-1], problem.data[:, -1]
    fixed = list(range(len(problem.odds), len(problem.ridge)))

    def ridge_fit(members):
        system = columns[:, members].T @ columns[:, members] + np.diag(problem.ridge[members])
        coefficients = np.linalg.solve(system, columns[:, members].T @ response)
        return system, coefficients, response @ (response - columns[:, members] @ coefficients)

    total, sums = 0, np.zeros((2, len(problem.odds)))
    groups = [[None, *range(*ends)] for ends in zip(problem.bounds[:-1], problem.bounds[1:], strict=True)]
    for draw in product(*groups):
        chosen = [column for column in draw if column is not None]
        system, coefficients, left = ridge_fit(chosen + fixed)
        weight = np.prod(problem.odds[chosen] * np.sqrt(problem.ridge[chosen])) / np.sqrt(
            np.linalg.det(system)
        )
        weight *= (left + problem.floor * ridge_fit(fixed)[2]) ** (-problem.freedom / 2)
        total += weight
        sums[0, chosen] += weight
        sums[1, chosen] += weight * coefficients[: len(chosen)]
    return sums / total


@pytest.mark.parametrize(("seed", "freedom"), [(0, 20), (1, 21), (2, 9)])
def test_sampler_converges_to_the_exact_posterior(seed, freedom):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(25, 9))
    columns[:, 2] = columns[:, 0] + 0.1 * columns[:, 2]  # look-alikes in different groups
    response = columns[:, 0] - 0.5 * columns[:, 5] + columns[:, 8] + random.normal(size=25)
    bounds, odds, ridge = np.array([0, 2, 4, 7, 8]), random.uniform(0.05, 1, 8), random.uniform(0.5, 3, 9)
    problem = Regression(np.column_stack([columns, response]), bounds, odds, ridge, 0.1, freedom, capacity=4)
    posterior = sample(problem, np.full(4, ABSENT), 20_000, random)
    present, mean = enumerated(problem)
    np.testing.assert_allclose(posterior.present, present, atol=0.015)
    np.testing.assert_allclose(posterior.mean, mean, atol=0.015)
    np.testing.assert_allclose(posterior.absent, 1 - np.add.reduceat(present, bounds[:-1]), atol=0.015)
