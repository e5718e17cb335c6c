"""Which columns each target of a set of regressions may use."""

import numpy as np

from bets_cli.solvers.elastic_net.problem import Regressions


def allowed_columns(problem: Regressions) -> np.ndarray:
    """(T, P + L), the own columns last: False where a column is hidden."""
    allowed = np.ones((len(problem.hidden), problem.shared.shape[1] + problem.own.shape[1]), dtype=bool)
    hides = problem.hidden >= 0
    allowed[hides.nonzero()[0], problem.hidden[hides]] = False
    return allowed
