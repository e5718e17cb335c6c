"""Fits, leave-one-out errors and bootstrap tallies, each by the algorithm that suits the problem."""

from collections.abc import Sequence

import numpy as np

from bets_cli.solvers.elastic_net import dual, primal, ridge
from bets_cli.solvers.elastic_net.edges import Tally
from bets_cli.solvers.elastic_net.problem import Batch, Fits, Folds, Penalty, Regressions, Sample
from bets_cli.solvers.elastic_net.screen import Panels


def fit(problem: Regressions, penalty: Penalty, counts: np.ndarray | None = None) -> np.ndarray:
    """Coefficients (T, P + L), the own ones last. `counts` says how often each row was drawn."""
    solve = _Solver(problem, penalty)
    fits = solve(Sample.of(np.ones(len(problem.shared)) if counts is None else counts))
    dense = np.zeros((len(fits.spans), solve.batch.variables))
    for target, (start, end) in enumerate(fits.spans):
        dense[target, fits.columns[start:end]] = fits.values[start:end]
    return dense


def leave_one_out(problem: Regressions, penalties: Sequence[Penalty]) -> tuple[np.ndarray, np.ndarray]:
    """The mean squared error and the mean number of non-zero coefficients, each (penalties, T).

    Each fold minimises the objective over its N - 1 rows. Pass a whole grid: fits start from one another.
    """
    batch, rows = Batch.of(problem), len(problem.shared)
    sample = Sample.of(np.ones(rows), left_out=1)
    grid = np.array([(penalty.l1, penalty.l2) for penalty in penalties], float)
    errors, sizes = np.zeros((2, len(grid), len(batch.private)))
    by_dual = np.array([dual.suits(batch, l1, l2) for l1, l2 in grid])
    everyone = unsolved = np.arange(len(batch.private))
    if by_dual.any():
        (errors[by_dual], sizes[by_dual]), unsolved = dual.leave_one_out(batch, sample, grid[by_dual])
    for k, (l1, l2) in enumerate(grid):
        folds = Folds(errors[k], sizes[k])
        if l1 == 0:
            ridge.leave_one_out(batch, sample, l2, folds)
        else:
            primal.leave_one_out(batch, sample, l1, l2, unsolved if by_dual[k] else everyone, folds)
    return errors / rows, sizes / rows


def tally(
    problems: Sequence[Regressions],
    contests: Sequence[tuple[int, int]],
    penalty: Penalty,
    counts: np.ndarray,
    lags: int,
    regulators: int,
    edge_fdr: float,
) -> Tally:
    """Fit every problem to each row of `counts`, and sum what each (real, null) contest keeps."""
    solvers = [_Solver(problem, penalty) for problem in problems]
    sums = Tally.zeros(len(contests), problems[0].responses.shape[1], lags, regulators)
    for draw in counts:
        sample = Sample.of(draw)
        fits = [solve(sample) for solve in solvers]
        for contest, (real, null) in enumerate(contests):
            sums.add(contest, fits[real], fits[null], float(edge_fdr))
    return sums


class _Solver:
    """Fits one problem at one penalty to any number of samples. Each answer overwrites the last."""

    def __init__(self, problem: Regressions, penalty: Penalty) -> None:
        self.batch, self.l1, self.l2 = Batch.of(problem), float(penalty.l1), float(penalty.l2)
        self.fits = Fits.empty(self.batch)
        self.panels = Panels.of(self.batch.shared) if dual.suits(self.batch, self.l1, self.l2) else None

    def __call__(self, sample: Sample) -> Fits:
        batch, l1, l2, fits = self.batch, self.l1, self.l2, self.fits
        fits.used[0] = 0
        if l1 == 0:
            ridge.fit(batch, sample, l2, fits)
        elif self.panels is None:
            primal.fit(batch, sample, l1, l2, np.arange(len(batch.private)), fits)
        else:
            unsolved = dual.fit(batch, self.panels, sample, l1, l2, fits)
            primal.fit(batch, sample, l1, l2, unsolved, fits)
        return fits
