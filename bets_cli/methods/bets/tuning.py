"""One penalty for all genes, chosen by exact leave-one-out error."""

from functools import partial

import numpy as np
import pyarrow as pa

from bets_cli.methods.bets.regressions import REAL, Design
from bets_cli.run.folder import TUNING
from bets_cli.run.pipeline import Facts, Stage
from bets_cli.run.shards import write_table
from bets_cli.solvers.elastic_net import Penalty, leave_one_out

PAPER_ALPHAS = {
    "enet": [1e-4, 1e-3, 1e-2, 1e-1, 1.0],
    "lasso": [1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0],
    "ridge": [float(f"1e{power}") for power in range(-5, 7)],
}
L1_RATIOS = {"enet": [0.1, 0.3, 0.5, 0.7, 0.9], "lasso": [1.0], "ridge": [0.0]}
# Shares of the lasso penalty that would silence pure noise. Less predicts a little better, and selects worse.
NOISE_SHARES = [0.2, 0.28, 0.4, 0.57, 0.8]
SPARSE_L1_RATIO = 0.9
TARGETS_A_TASK = 64


def penalty_grid(design: Design) -> list[tuple[float, float]]:
    """The (alpha, l1_ratio) to try; whichever of the two the user gave is fixed."""
    settings = design.settings
    ratios = L1_RATIOS[settings.penalty]
    if settings.penalty == "enet" and settings.l1_ratio is not None:
        ratios = [settings.l1_ratio]
    elif settings.penalty == "enet" and settings.standardise:
        ratios = [SPARSE_L1_RATIO]
    if settings.alpha is not None:
        alphas = [settings.alpha]
    elif settings.standardise and ratios[0] > 0:
        columns = max(settings.lag * len(design.study.regulators), 2)
        silencing = np.sqrt(2 * np.log(columns) / design.rows) / ratios[0]
        alphas = [float(f"{share * silencing:.3g}") for share in NOISE_SHARES]
    else:
        alphas = PAPER_ALPHAS[settings.penalty]
    return [(alpha, ratio) for alpha in alphas for ratio in ratios]


class Tuning:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.study = design.study
        self.settings = design.settings
        self.grid = penalty_grid(design)

    def stage(self) -> Stage:
        if len(self.grid) == 1:
            return Stage("tune", reduce=lambda: self._facts(0))
        blocks = self.study.target_blocks(TARGETS_A_TASK, at_least=4)
        tasks = {key: partial(self._errors, targets) for key, targets in blocks.items()}
        return Stage("tune", tasks, self._choose, outputs=(TUNING,))

    def chosen(self) -> Penalty:
        facts = self.study.facts("tune")
        return self._penalty(facts["alpha"], facts["l1_ratio"], self.design.rows)

    def _penalty(self, alpha: float, l1_ratio: float, rows: int) -> Penalty:
        if self.settings.penalty == "ridge":  # scikit-learn's Ridge sums the squared error, not averages it
            return Penalty(0.0, alpha / rows)
        return Penalty(alpha * l1_ratio, alpha * (1 - l1_ratio))

    def _errors(self, targets: np.ndarray) -> pa.Table:
        penalties = [self._penalty(alpha, ratio, self.design.rows - 1) for alpha, ratio in self.grid]
        errors, sizes = leave_one_out(self.design.regressions(REAL, targets), penalties)
        return pa.table({"mse": errors.T.ravel(), "coefficients": sizes.T.ravel().astype(np.float64)})

    def _choose(self) -> Facts:
        shards = pa.concat_tables(self.study.shards("tune"))
        errors, sizes = (shards[name].to_numpy().reshape(-1, len(self.grid)) for name in shards.column_names)
        alphas, ratios = zip(*self.grid, strict=True)
        table = {
            "alpha": alphas,
            "l1_ratio": ratios,
            "mse": errors.mean(axis=0),
            "mse_sd": errors.std(axis=0),
            "coefficients": sizes.mean(axis=0),
        }
        write_table(self.study.folder.path / TUNING, pa.table(table))
        return self._facts(int(errors.mean(axis=0).argmin()))

    def _facts(self, point: int) -> Facts:
        alpha, l1_ratio = self.grid[point]
        return {
            "penalty": self.settings.penalty,
            "alpha": alpha,
            "l1_ratio": l1_ratio,
            "rows": self.design.rows,
        }
