"""The F test of each group of shared columns, added by itself to each target's own columns."""

import numpy as np

from bets_cli.solvers.elastic_net.problem import COLLINEAR, Regressions


def f_statistics(problem: Regressions, intercept: bool) -> tuple[np.ndarray, np.ndarray, int]:
    """F (T, groups), the added coefficients (T, groups, L), and the residual degrees of freedom.

    A group is L neighbouring columns, as many as the own ones. Each pair's normal equations are L x L once
    the own columns are projected out, and are solved for all pairs at once, entry by entry.
    """
    shared, own, response = (
        part - part.mean(axis=0) * intercept for part in (problem.shared, problem.own, problem.responses)
    )
    rows, lags, targets = own.shape
    bases, lengths, _ = np.linalg.svd(own.transpose(2, 0, 1), full_matrices=False)
    bases = (bases * (lengths**2 > COLLINEAR * lengths[:, :1] ** 2)[:, None]).transpose(2, 0, 1).copy()
    rest = response.T - (np.vecdot(bases, response.T)[:, :, None] * bases).sum(axis=0)
    columns = shared.reshape(rows, -1, lags).transpose(2, 0, 1).copy()
    overlaps = [(bases.reshape(-1, rows) @ column).reshape(lags, targets, -1) for column in columns]
    system = {
        (i, j): (columns[i] * columns[j]).sum(axis=0) - np.einsum("ktg,ktg->tg", overlaps[i], overlaps[j])
        for i in range(lags)
        for j in range(i, lags)
    }
    sides, inverses = rest @ columns, []
    explained = np.zeros(sides.shape[1:])
    for i in range(lags):
        pivot = system[i, i]
        inverses.append(1 / np.where(pivot > COLLINEAR * (columns[i] ** 2).sum(axis=0), pivot, np.inf))
        explained += sides[i] ** 2 * inverses[i]
        for j in range(i + 1, lags):
            factor = system[i, j] * inverses[i]
            sides[j] -= factor * sides[i]
            for k in range(j, lags):
                system[j, k] -= factor * system[i, k]
    for i in reversed(range(lags)):
        sides[i] = (sides[i] - sum(system[i, j] * sides[j] for j in range(i + 1, lags))) * inverses[i]
    # The floor keeps F finite for a perfect fit, and near zero where the own columns leave only rounding.
    floor = COLLINEAR * (response**2).sum(axis=0)[:, None] + np.finfo(float).tiny
    unexplained = np.maximum((rest**2).sum(axis=1, keepdims=True) - explained, floor)
    freedom = rows - 2 * lags - intercept
    return explained / unexplained * (freedom / lags), sides.transpose(1, 2, 0), freedom
