"""Partial least squares with one response (NIPALS), for many targets at once, and its importances (VIP).

Deflating X is the same as keeping each score orthogonal to the earlier ones, so X is never changed and all
targets share two matrix products a component.
"""

import numpy as np

from bets_cli.solvers.columns import allowed_columns
from bets_cli.solvers.elastic_net.problem import Regressions

EXHAUSTED = 1e-10  # a covariance this far below the first one is rounding


def importances(problem: Regressions, components: int) -> tuple[np.ndarray, np.ndarray]:
    """The VIP and the coefficient of each column: (T, P + L) each, the own columns last."""
    shared, own, rest = (
        part - part.mean(axis=0) for part in (problem.shared, problem.own, problem.responses)
    )
    own, rest, width = own.T, rest.T, shared.shape[1]
    allowed = allowed_columns(problem)
    weights = np.empty((len(rest), components, allowed.shape[1]))
    loadings, mixture = np.zeros((2, len(rest), components))
    earlier: list[tuple[np.ndarray, np.ndarray]] = []  # unit scores, and the mix of weights that makes them
    for component in range(components):
        weight = weights[:, component]
        np.matmul(rest, shared, out=weight[:, :width])
        weight[:, width:] = np.vecdot(own, rest[:, None])
        weight *= allowed
        length = np.sqrt(np.vecdot(weight, weight))[:, None]
        if component == 0:
            floor = EXHAUSTED * length
        weight /= np.where(length > floor, length, np.inf)
        score = weight[:, :width] @ shared.T + (weight[:, None, width:] @ own)[:, 0]
        recipe = np.tile(np.eye(components)[component], (len(rest), 1))
        for earlier_score, earlier_recipe in earlier:
            overlap = np.vecdot(score, earlier_score)[:, None]
            score -= overlap * earlier_score
            recipe -= overlap * earlier_recipe
        size = np.linalg.norm(score, axis=1, keepdims=True)
        size[size == 0] = np.inf
        score, recipe = score / size, recipe / size
        earlier.append((score, recipe))
        loadings[:, component] = np.vecdot(rest, score)
        rest = rest - loadings[:, [component]] * score
        mixture += loadings[:, [component]] * recipe
    coefficients = (mixture[:, None] @ weights)[:, 0]
    squares = (loadings[:, None] ** 2 @ np.square(weights, out=weights))[:, 0]
    explained = squares.sum(axis=1, keepdims=True)
    squares *= allowed.sum(axis=1, keepdims=True) / np.where(explained > 0, explained, np.inf)
    return np.sqrt(squares), coefficients


def elbow(problem: Regressions) -> int:
    """The number of components at the elbow of the targets' mean scree plot of their predictors."""
    shared, own = (part - part.mean(axis=0) for part in (problem.shared, problem.own))
    rows, allowed = len(shared), allowed_columns(problem)
    length = min(rows, int(allowed.sum(axis=1).min()))
    if length <= 2:
        return 1
    gram = shared @ shared.T
    shares = np.zeros(length)
    for target, hidden in enumerate(problem.hidden):
        private, removed = own[:, :, target], shared[:, hidden[hidden >= 0]]
        if length < rows:
            columns = np.hstack([shared, private])[:, allowed[target]]
            variances = np.linalg.eigvalsh(columns.T @ columns)
        else:
            variances = np.linalg.eigvalsh(gram + private @ private.T - removed @ removed.T)
        shares += variances[::-1][:length] / (variances.sum() or 1.0)
    return int(np.abs(shares - np.linspace(shares[0], shares[-1], length)).argmax()) + 1
