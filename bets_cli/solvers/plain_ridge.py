"""Ridge regression with no intercept, |y - Xb|^2 + penalty |b - centre|^2, as CGC-2SPR has it."""

from dataclasses import replace

import numpy as np

from bets_cli.solvers import elastic_net
from bets_cli.solvers.elastic_net import Penalty, Regressions


def fit(problem: Regressions, penalty: float, centre: np.ndarray | None = None) -> np.ndarray:
    """Coefficients (T, P + L), the own ones last. `centre` is (T, P), and zero where a column is hidden."""
    responses = problem.responses if centre is None else problem.responses - problem.shared @ centre.T
    # Beside their mirror image all variables have mean zero, so the elastic net's intercept is zero.
    shared, responses, own = (
        np.concatenate([part, -part]) for part in (problem.shared, responses, problem.own)
    )
    mirrored = replace(problem, shared=shared, responses=responses, own=own)
    coefficients = elastic_net.fit(mirrored, Penalty(0, penalty / len(problem.shared)))
    if centre is not None:
        coefficients[:, : centre.shape[1]] += centre
    return coefficients


def leave_one_out(columns: np.ndarray, responses: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """For each penalty, the mean squared error over all rows and responses, which share their columns."""
    variances, axes = np.linalg.eigh(columns @ columns.T)
    rotated = axes.T @ responses
    errors = []
    for penalty in penalties:
        shrunk = axes / (variances.clip(min=0) + penalty)
        errors.append(np.mean((shrunk @ rotated / np.vecdot(shrunk, axes)[:, None]) ** 2))
    return np.array(errors)


def monte_carlo(
    columns: np.ndarray, responses: np.ndarray, penalty: float, noise: np.ndarray, observed: np.ndarray
) -> np.ndarray:
    """How many draws, each put in a group's place, get a coefficient as large as that group's `observed`.

    `noise` is (draws, size, rows), and `observed` (T, groups); group g is columns g * size onwards. Taking
    a group out and putting a draw in are both small updates of one inverse.
    """
    draws, size, rows = noise.shape
    inverse = np.linalg.inv(columns @ columns.T + penalty * np.eye(rows))
    flat = noise.reshape(-1, rows)
    through = flat @ inverse
    counts = np.empty(observed.shape, np.int64)
    for group in range(observed.shape[1]):
        removed = columns[:, group * size : (group + 1) * size]
        side = inverse @ removed
        without = through + flat @ side @ np.linalg.solve(np.eye(size) - removed.T @ side, side.T)
        without = without.reshape(noise.shape)
        filters = np.linalg.inv(np.eye(size) + without @ noise.mT) @ without
        reached = np.zeros((draws, len(observed)), dtype=bool)
        for k in range(size):
            reached |= np.abs(filters[:, k] @ responses) >= observed[:, group]
        counts[:, group] = np.count_nonzero(reached, axis=0)
    return counts
