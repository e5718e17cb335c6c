"""The classical Granger F test, one regulator and one target at a time."""

from typing import ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field

from bets_cli.methods.granger import GrangerMethod, GrangerSettings, at_lag
from bets_cli.methods.scores import best_scores
from bets_cli.methods.settings import Settings
from bets_cli.run.pipeline import Stage
from bets_cli.solvers.f_test import f_statistics

TARGETS_A_TASK = 250


class PairwiseSettings(GrangerSettings):
    intercept: bool = Field(False, description="Give the pairwise test's two regressions an intercept.")


class Pairwise(GrangerMethod[PairwiseSettings]):
    settings_model: ClassVar[type[Settings]] = PairwiseSettings
    citations = (
        "Granger (1969). Investigating causal relations by econometric models and cross-spectral methods. "
        "Econometrica.",
    )

    def stages(self) -> list[Stage]:
        lag = self.settings.lag
        self.require_rows(2 * lag + self.settings.intercept + 1)
        return [self.fit_stage(self.blocks_of(TARGETS_A_TASK, lag * lag), self._score)]

    def describe(self) -> str:
        return (
            f"Each z-scored gene was regressed on its own last {self.settings.lag} time points, with and "
            "without those of one regulator, and pairs were ranked by the F test between the two fits."
        )

    def _score(self, targets: np.ndarray, dataset: int) -> pa.Table:
        from scipy.special import fdtrc

        lags = self.settings.lag
        problem = self.regressions(dataset, targets, range(1, lags + 1))
        f, coefficients, freedom = f_statistics(problem, self.settings.intercept)
        f = self.by_regulator(f, 1)[:, :, 0]
        if dataset > 0:
            return best_scores(self.study, dataset, targets, f)
        coefficients = self.by_regulator(coefficients, lags)
        lag = np.abs(coefficients).argmax(axis=2)
        table = best_scores(self.study, 0, targets, f, lag=lag + 1, coefficient=at_lag(coefficients, lag))
        return table.append_column("p_value", pa.array(fdtrc(lags, freedom, table["score"].to_numpy())))
