"""Grouped Granger modelling: the group lasso over each regulator's lags, and the two lassos beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from bets_cli.data.design import row_count
from bets_cli.data.settings import AS_GIVEN
from bets_cli.methods.granger import FIT, GrangerMethod, GrangerSettings, at_lag
from bets_cli.methods.scores import best_scores
from bets_cli.methods.settings import MAX_BOOTSTRAPS, Settings
from bets_cli.methods.study import MAX_TASKS, Study
from bets_cli.run.pipeline import Stage
from bets_cli.solvers import elastic_net
from bets_cli.solvers.elastic_net import Penalty, Regressions
from bets_cli.solvers.group_lasso import GroupLasso, Paths, lengths

TARGETS_A_TASK = 25
BOOTSTRAPS_A_TASK = 50
STEPS = 50
TALL_FLOOR, WIDE_FLOOR = 0.001, 0.05  # where a path ends, as a share of its largest penalty
LEAST_SQUARES, RIDGE = Penalty(0, 1e-9), Penalty(0, 1.0)
TINY = 1e-12


class LassoSettings(GrangerSettings):
    alpha: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Fix the penalty instead of choosing it by BIC."
    )
    min_penalty: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Hold each target's penalty above this share of the one at which it selects nothing.",
    )
    bootstraps: int = Field(
        0, ge=0, le=MAX_BOOTSTRAPS, description="Resamples of the rows, for each edge's `frequency`."
    )


class GroupLassoSettings(LassoSettings):
    degrees_of_freedom: Literal["count", "yuan-lin"] = Field(
        "count",
        description="In the group lasso's BIC: the number of non-zero coefficients, or Yuan and Lin's "
        "estimate, which is lower and so selects more.",
    )


@dataclass(frozen=True)
class Selection:
    solver: GroupLasso
    penalties: np.ndarray  # (targets, steps)
    paths: Paths
    chosen: np.ndarray  # each target's step

    @property
    def coefficients(self) -> np.ndarray:
        """(targets, groups, size), at the chosen penalties."""
        paths, dense = self.paths, np.zeros((*self.solver.weights.shape, self.solver.size))
        kept = paths.step == self.chosen[paths.target]
        dense[paths.target[kept], paths.group[kept]] = paths.coefficients[kept]
        return dense

    def entries(self) -> np.ndarray:
        """Likewise: each group's direction as it enters, with a length of its penalty then over the largest.

        A group that never enters gets the penalty at which it would, were the path's last fit to stay put.
        """
        solver, paths = self.solver, self.paths
        entries = solver.covariances(paths.residuals) / solver.weights[:, :, None]
        _, first = np.unique(paths.target * solver.weights.shape[1] + paths.group, return_index=True)
        target, step, size = paths.target[first], paths.step[first], lengths(paths.coefficients[first])
        # Of the groups that enter at one step, the larger came earlier.
        penalty, before = self.penalties[target, step], self.penalties[target, np.maximum(step - 1, 0)]
        level = penalty + (before - penalty) * size / (1 + size)
        entries[target, paths.group[first]] = paths.coefficients[first] * (level / size)[:, None]
        return entries / self.penalties[:, :1, None]


class Lasso(GrangerMethod[LassoSettings]):
    settings_model: ClassVar[type[Settings]] = LassoSettings
    citations = (
        "Lozano, Abe, Liu and Rosset (2009). Grouped graphical Granger modeling for gene expression "
        "regulatory networks discovery. Bioinformatics.",
    )
    penalty_name = "the lasso"

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.lags = range(1, self.settings.lag + 1)
        self.rows = row_count(study.course, self.settings.lag)
        self.blocks = self.blocks_of(TARGETS_A_TASK, self.settings.lag)
        self.batches: dict[str, range] = {}
        if self.settings.bootstraps:
            self.batches = study.bootstrap_blocks(BOOTSTRAPS_A_TASK, max(MAX_TASKS // len(self.blocks), 1))

    @property
    def group_size(self) -> int:
        return 1

    def weights(self, problem: Regressions, counts: np.ndarray) -> np.ndarray | float:
        return 1.0

    def freedom(self, problem: Regressions, counts: np.ndarray) -> np.ndarray | None:
        """Each group's least-squares length, if degrees of freedom are not simply counted."""
        return None

    def stages(self) -> list[Stage]:
        self.require_rows(max(2 * self.group_size, 3))
        tasks = {
            f"{block}-{batch}": partial(self._count_selections, targets, bootstraps)
            for block, targets in self.blocks.items()
            for batch, bootstraps in self.batches.items()
        }
        return [self.fit_stage(self.blocks, self._score), Stage("bootstrap", tasks)]

    def fit_facts(self) -> dict[str, Any]:
        return {"selected": sum(pc.sum(shard["selected"]).as_py() or 0 for shard in self.study.shards(FIT))}

    def scores(self) -> Iterator[pa.Table]:
        for block, targets in self.blocks.items():
            table = self.study.shard(FIT, block)
            if self.batches:
                times = np.zeros((len(targets), len(self.study.course.genes)))
                for batch in self.batches:
                    shard = self.study.shard("bootstrap", f"{block}-{batch}")
                    times[shard["row"].to_numpy(), shard["regulator"].to_numpy()] += shard["times"].to_numpy()
                target, regulator = (table[name].fill_null(0).to_numpy() for name in ("target", "regulator"))
                frequency = times[np.searchsorted(targets, target), regulator] / self.settings.bootstraps
                table = table.append_column("frequency", pa.array(frequency))
            yield table

    def describe(self) -> str:
        settings = self.settings
        floor = f", above {settings.min_penalty:g} of the largest" if settings.min_penalty else ""
        origin = f"fixed at {settings.alpha:g}" if settings.alpha else f"chosen for each gene by BIC{floor}"
        repeated = f" The selection was repeated on {settings.bootstraps:,} bootstrap samples of the rows."
        repeated = repeated if settings.bootstraps else ""
        return (
            f"Each z-scored gene was regressed on all regulators at up to {settings.lag} earlier time points "
            f"by {self.penalty_name}, with the penalty {origin}. Selected edges were ranked by the length of "
            f"their coefficients, and the others by the penalty at which they enter.{repeated}"
        )

    def select(self, problem: Regressions, counts: np.ndarray) -> Selection:
        size, distinct, alpha = self.group_size, int(np.count_nonzero(counts)), self.settings.alpha
        solver = GroupLasso(problem, size, self.weights(problem, counts), counts)
        largest = np.maximum(solver.largest_penalty, alpha or TINY)
        if alpha:
            penalties = np.geomspace(largest, alpha, STEPS, axis=1)
            paths = solver.paths(penalties, most_groups=2 * distinct)
            return Selection(solver, penalties, paths, np.isfinite(paths.errors).sum(axis=1) - 1)

        floor = self.settings.min_penalty or (TALL_FLOOR if self.is_tall(counts) else WIDE_FLOOR)
        penalties = largest[:, None] * np.geomspace(1, floor, STEPS)
        # Near a perfect fit BIC falls without end, so a model may use only half the rows' freedom.
        most, unshrunk = distinct / 2, self.freedom(problem, counts)
        paths = solver.paths(penalties, ceil(1.1 * most / (size if unshrunk is None else 1)) + 1)
        each = np.full(len(paths.step), float(size))
        if unshrunk is not None:
            each = 1 + (size - 1) * lengths(paths.coefficients) / unshrunk[paths.target, paths.group]
        freedom = np.bincount(paths.target * STEPS + paths.step, each, penalties.size).reshape(-1, STEPS)
        bic = self.rows * np.log(paths.errors + TINY) + freedom * np.log(self.rows)
        return Selection(solver, penalties, paths, np.where(freedom <= most, bic, np.inf).argmin(axis=1))

    def is_tall(self, counts: np.ndarray, times: int = 1) -> bool:
        """Whether the distinct rows outnumber every target's unknowns, `times` over."""
        genes = len(self.by_name) + (self.group_of[self.study.targets] < 0).any()
        return np.count_nonzero(counts) > times * (genes * len(self.lags) + 1)

    def _score(self, targets: np.ndarray, dataset: int) -> pa.Table:
        lags = len(self.lags)
        selection = self.select(self.regressions(dataset, targets, self.lags), np.ones(self.rows))
        coefficients = self.by_regulator(selection.coefficients, lags)
        entries = self.by_regulator(selection.entries(), lags)
        size = lengths(coefficients)
        selected = size > 0
        entry = lengths(entries) if self.group_size > 1 else np.abs(entries).max(axis=2)
        score = np.where(selected, 1 + size, entry)
        if dataset > 0:
            return best_scores(self.study, dataset, targets, score)
        leading = np.where(selected[:, :, None], coefficients, entries)
        lag = np.abs(leading).argmax(axis=2)
        penalty = selection.penalties[np.arange(len(targets)), selection.chosen]
        columns: dict[str, Any] = {
            "lag": lag + 1,
            "coefficient": at_lag(coefficients, lag),
            "sign": at_lag(leading, lag),
            "selected": selected,
            "detail_alpha": np.broadcast_to(penalty[:, None], score.shape),
            **{f"detail_coefficient_{k + 1}": coefficients[:, :, k] for k in range(lags)},
        }
        return best_scores(self.study, 0, targets, score, **columns)

    def _count_selections(self, targets: np.ndarray, bootstraps: range) -> pa.Table:
        problem = self.regressions(0, targets, self.lags)
        times = np.zeros((len(targets), len(self.study.regulators)), np.int32)
        for counts in self.study.bootstrap_counts(bootstraps, self.rows):
            times += lengths(self.by_regulator(self.select(problem, counts).coefficients, len(self.lags))) > 0
        row, column = times.nonzero()
        return pa.table({"row": row, "regulator": self.study.regulators[column], "times": times[row, column]})


class AdaptiveLasso(Lasso):
    penalty_name = "the adaptive lasso"

    def weights(self, problem: Regressions, counts: np.ndarray) -> np.ndarray:
        first = elastic_net.fit(problem, LEAST_SQUARES if self.is_tall(counts, times=2) else RIDGE, counts)
        return 1 / np.maximum(np.abs(first), TINY)


class GroupedLasso(Lasso):
    settings_model = GroupLassoSettings
    paper = AS_GIVEN | {"degrees_of_freedom": "yuan-lin"}
    penalty_name = "the group lasso over each regulator's lags"
    settings: GroupLassoSettings

    @property
    def group_size(self) -> int:
        return len(self.lags)

    def freedom(self, problem: Regressions, counts: np.ndarray) -> np.ndarray | None:
        if self.settings.degrees_of_freedom == "count" or not self.is_tall(counts):
            return None
        first = elastic_net.fit(problem, LEAST_SQUARES, counts)
        return np.maximum(lengths(first.reshape(len(first), -1, self.group_size)), TINY)
