"""Which of thousands of regulators are worth sampling for a target."""

import numpy as np

from bets_cli.methods.kinetic.beliefs import FIRST_KINETICS
from bets_cli.methods.kinetic.terms import Regulators, Targets
from bets_cli.solvers.kalman import whiten


class Screen:
    """Weighs every regulator's straight response at once, as if all targets had the same kinetics."""

    def __init__(self, targets: Targets, regulators: Regulators) -> None:
        self._targets = targets
        data = np.pad(regulators.drives[:, 0].T, ((0, 0), (0, 2))).astype(float, order="C")
        self._whiten(data, np.zeros((targets.rows, 2)))
        self._columns = data[:, :-2].astype(np.float32)
        self._lengths = np.square(self._columns).sum(axis=0)

    def evidence(self, gene: int, data: np.ndarray, ridge: float, freedom: int, floor: float) -> np.ndarray:
        """Each regulator's log Bayes factor for joining the drives in `data`, which is overwritten."""
        self._whiten(data, self._targets.levels(gene))
        basis, response = np.linalg.qr(data[:, :-1])[0], data[:, -1]
        residual = response - basis @ (basis.T @ response)
        products = np.vstack([basis.T, residual]).astype(np.float32) @ self._columns
        spread = (self._lengths - np.einsum("kr,kr->r", products[:-1], products[:-1])).clip(min=0) + ridge
        explained = products[-1] ** 2 / (spread * float((1 + floor) * residual @ residual + 1e-12))
        return -0.5 * (np.log(spread / ridge) + freedom * np.log(1 - explained))

    def _whiten(self, data: np.ndarray, levels: np.ndarray) -> None:
        retention, share = FIRST_KINETICS
        whiten(data, levels, self._targets.steps, self._targets.opens, retention, share)
