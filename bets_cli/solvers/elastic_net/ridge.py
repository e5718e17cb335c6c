"""Ridge regression in closed form, from one inverse for all targets.

With X the shared columns, A = (X'X + l2 I)^-1, B = AX' and M = I - XB, a response y has coefficients By and
residual My. A target's own columns O, and the constraints that hold its hidden coefficients h at zero, add a
few unknowns each, which solve

    [O'MO + own penalty   O'B[h]' ] [own coefficients]   [O'My ]
    [B[h]O               -A[h, h] ] [multipliers     ] = [B[h]y].
"""

import numpy as np

from bets_cli.solvers.elastic_net.problem import COLLINEAR, Batch, Fits, Folds, Sample, weighted


class _Ridge:
    """Arrays hold one variable a row, and those of the targets are stacked along a first axis."""

    def __init__(self, batch: Batch, sample: Sample, l2: float) -> None:
        rows = len(sample.rows)
        self.l2 = l2
        self.shared = shared = weighted(batch.shared, sample)[:, :rows]
        private = weighted(batch.private.reshape(-1, batch.private.shape[2]), sample)[:, :rows]
        private = private.reshape(*batch.private.shape[:2], rows)
        self.own, self.response = private[:, :-1], private[:, -1]
        self.intercept = np.sqrt(sample.shares[:rows])
        self.wide = len(shared) >= rows
        gram = shared.T @ shared if self.wide else shared @ shared.T
        if self.wide:  # centring leaves one direction empty, and filling it keeps the inverse accurate
            gram += np.trace(gram) / rows * np.outer(self.intercept, self.intercept)
        squares, basis = np.linalg.eigh(gram)
        empty = squares <= 1e-14 * squares[-1]
        scaled = basis / (np.where(empty, 0.0, squares) + l2)
        # Beside X, the directions that X lacks contribute only rounding error, magnified by 1 / l2.
        self.pseudo_inverse = (scaled * ~empty) @ basis.T
        self.inverse = self.pseudo_inverse + scaled[:, empty] @ basis[:, empty].T

        repeated = np.tril(batch.hidden[:, :, None] == batch.hidden[:, None], -1).any(axis=2)
        self.hides = (batch.hidden >= 0) & ~repeated
        self.hidden = batch.hidden
        if self.wide:
            hidden = shared[self.hidden]
            hidden_b = _times(hidden, self.pseudo_inverse)
            hidden_a = (np.eye(hidden.shape[1]) - hidden_b @ hidden.mT) / l2
            own_m = l2 * _times(self.own, self.inverse)
        else:
            self.b = self.pseudo_inverse @ shared
            hidden_b = self.b[self.hidden]
            hidden_a = self.inverse[self.hidden[:, :, None], self.hidden[:, None]]
            own_m = self.own - _times(_times(self.own, shared.T), self.b)

        self.lags = lags = self.own.shape[1]
        self.borders = np.concatenate([own_m, hidden_b], axis=1)
        products = self.borders @ self.own.mT
        system = np.concatenate(
            [products, np.concatenate([products[:, lags:].mT, -hidden_a], axis=1)], axis=2
        )
        system[:, :lags, :lags] += (0.0 if batch.free_own else l2) * np.eye(lags)
        # A penalty that is lost in rounding would leave it singular.
        system[:, :lags, :lags] *= 1 + 1e-15 * np.eye(lags)
        used = np.hstack([_independent(self.own) | (not batch.free_own), self.hides])
        self.system = np.where(used[:, :, None] & used[:, None], system, np.eye(used.shape[1]))
        self.borders *= used[:, :, None]
        self.unknowns = np.linalg.solve(self.system, self.borders @ self.response[:, :, None]).mT

    def coefficients(self, out: np.ndarray) -> np.ndarray:
        columns = len(self.shared)
        own, multipliers = self.unknowns[:, :, : self.lags], self.unknowns[:, :, self.lags :]
        rest = self.response - (own @ self.own)[:, 0]
        if self.wide:
            rest -= (multipliers @ self.shared[self.hidden])[:, 0] / self.l2
            np.matmul(rest @ self.pseudo_inverse, self.shared.T, out=out[:, :columns])
        else:
            out[:, :columns] = rest @ self.b.T + (multipliers @ self.inverse[self.hidden])[:, 0]
        out[self.hides.nonzero()[0], self.hidden[self.hides]] = 0.0
        out[:, columns:] = own[:, 0]
        return out

    def residuals_and_slack(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Residuals; one minus each row's leverage; and the same before the targets' corrections."""
        if self.wide:
            residuals = self.l2 * self.response @ self.inverse
            slack = self.l2 * (np.diag(self.inverse) - self.intercept * (self.inverse @ self.intercept))
        else:
            residuals = self.response - self.response @ self.shared.T @ self.b
            slack = 1.0 - self.intercept**2 - (self.shared * self.b).sum(axis=0)
        taken = (self.borders * np.linalg.solve(self.system, self.borders)).sum(axis=1)
        return residuals - (self.unknowns @ self.borders)[:, 0], slack - taken, slack


def _times(stack: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """stack @ matrix as one product, where numpy would take one a target."""
    targets, variables, length = stack.shape
    return (stack.reshape(targets * variables, length) @ matrix).reshape(targets, variables, matrix.shape[1])


def _independent(own: np.ndarray) -> np.ndarray:
    """Which own columns are not combinations of the ones before them."""
    rest = own.copy()
    independent = np.zeros(own.shape[:2], bool)
    for k in range(own.shape[1]):
        squares = (rest[:, k] ** 2).sum(axis=1)
        independent[:, k] = squares > COLLINEAR * (own[:, k] ** 2).sum(axis=1)
        unit = rest[:, k, :, None] / np.sqrt(np.where(independent[:, k], squares, np.inf))[:, None, None]
        rest[:, k + 1 :] -= (rest[:, k + 1 :] @ unit) * unit.mT
    return independent


def fit(batch: Batch, sample: Sample, l2: float, fits: Fits) -> None:
    shape = len(batch.private), batch.variables
    _Ridge(batch, sample, l2).coefficients(fits.values.reshape(shape))
    fits.columns.reshape(shape)[:] = np.arange(batch.variables, dtype=np.int32)
    fits.spans[:] = batch.variables * (np.arange(len(fits.spans))[:, None] + [0, 1])


def leave_one_out(batch: Batch, sample: Sample, l2: float, folds: Folds) -> None:
    """`folds` holds this penalty's row of each table. The size is that of the fit to all rows."""
    ridge = _Ridge(batch, sample, l2)
    residuals, slack, shared_slack = ridge.residuals_and_slack()
    # The formula is 0 / 0 where an unpenalised column rests on one row alone. Those folds are fitted.
    lone = slack <= 1e-7 * shared_slack
    errors = residuals / np.where(lone, 1.0, slack) / sample.roots[: len(sample.rows)]
    for target, row in np.argwhere(lone):
        one = batch._replace(private=batch.private[[target]], hidden=batch.hidden[[target]])
        others = sample.rows != row
        values = _Ridge(one, Sample.of(others), l2).coefficients(np.empty((1, batch.variables)))[0]
        misses = one.private[0, -1] - values @ np.vstack([batch.shared, one.private[0, :-1]])
        errors[target, row] = misses[row] - misses[others].mean()
    folds.squared_errors[:] = (errors**2).sum(axis=1)
    values = ridge.coefficients(np.empty((len(errors), batch.variables)))
    folds.sizes[:] = np.count_nonzero(values, axis=1) * len(sample.rows)
