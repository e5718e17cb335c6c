"""SWING's two stages. Ranks are pooled over targets, so `pool` fits the real data before anything is ranked.

Surrogate importances are ranked in the same real pools, which makes mean ranks comparable between the two.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from bets_cli.methods.granger import GrangerMethod, at_lag
from bets_cli.methods.scores import best_scores
from bets_cli.methods.settings import Settings
from bets_cli.methods.study import Study
from bets_cli.methods.swing import settings as swing
from bets_cli.methods.swing.learners import Forest, Learner, Pls, Stability
from bets_cli.methods.swing.ranks import Pool
from bets_cli.methods.swing.windows import response_windows, window_width
from bets_cli.run.pipeline import Stage
from bets_cli.solvers.elastic_net import Regressions

POOL_ENTRIES = 8_000_000  # importances of one learner, over all windows
LEAST_POOLED_TARGETS = 8
TIE_BREAK = 1e-7  # of a rank

Fit = tuple[np.ndarray, np.ndarray]  # importances and coefficients: (targets, columns)


@dataclass(frozen=True)
class Means:
    """One learner's means over the windows: (targets, regulators, lags)."""

    rank: np.ndarray
    importance: np.ndarray
    coefficient: np.ndarray


class Swing(GrangerMethod[swing.SwingSettings]):
    learner_types: ClassVar[tuple[type[Learner], ...]]
    targets_a_task = 25
    citations = (
        "Finkle, Wu and Bagheri (2018). Windowed Granger causal inference strategy improves discovery of "
        "gene regulatory networks. PNAS.",
    )

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.windows = response_windows(study.course, self.settings)
        self.lags = range(self.settings.min_lag, self.settings.lag + 1)
        self.learners = [kind(self.settings, self._pooled_regressions) for kind in self.learner_types]
        self.blocks = self.blocks_of(self.targets_a_task, len(self.lags))
        entries = len(self.windows) * len(self.lags) * len(study.regulators)
        lottery = np.argsort(study.gene_keys[study.targets], kind="stable")
        self.pooled = study.targets[lottery[: max(POOL_ENTRIES // entries, LEAST_POOLED_TARGETS)]]
        self.is_exact = len(self.pooled) == len(study.targets)
        # Importances are too many to keep for each bootstrap, so more bootstraps mean new tasks.
        self.suffix = "".join(f"-boot{count}" for count in study.folder.manifest["bootstrap_totals"][-1:])
        parts = {key + self.suffix: block[np.isin(block, self.pooled)] for key, block in self.blocks.items()}
        self.pool_blocks = {key: targets for key, targets in parts.items() if len(targets)}

    def stages(self) -> list[Stage]:
        tasks = {key: partial(self._fit_for_pool, targets) for key, targets in self.pool_blocks.items()}
        return [Stage("pool", tasks), self.fit_stage(self.blocks, self._score, self.suffix)]

    def fit_facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "window": window_width(self.study.course, self.settings),
            "windows": len(self.windows),
            "pooled_targets": len(self.pooled),
        }
        if not self.is_exact:
            facts["notes"] = [f"Ranks were estimated from the importances of {len(self.pooled)} targets."]
        return facts

    def describe(self) -> str:
        settings, facts = self.settings, self.fit_facts()
        return (
            f"In each of {facts['windows']} sliding windows of {facts['window']} time points, each z-scored "
            f"gene was regressed on all regulators at lags {settings.min_lag} to {settings.lag}, which were "
            f"scored by {', and by '.join(learner.describe() for learner in self.learners)}. Edges were "
            f"ordered by their mean {settings.rank_by} over windows and lags"
            + ", and their places in the three orders were averaged" * (len(self.learners) > 1)
            + " (SWING)."
        )

    def _pooled_regressions(self, window: int) -> Regressions:
        return self.regressions(0, self.pooled, self.lags, self.windows[window])

    def _fits(self, learner: int, targets: np.ndarray, dataset: int) -> Iterator[Fit]:
        for window, points in enumerate(self.windows):
            problem = self.regressions(dataset, targets, self.lags, points)
            yield self.learners[learner].fit(problem, window, self.study.gene_keys[targets])

    def _fit_for_pool(self, targets: np.ndarray) -> pa.Table:
        columns = {}
        for learner in range(len(self.learners)):
            importances, coefficients = zip(*self._fits(learner, targets, 0), strict=True)
            columns[f"importance{learner}"] = np.ravel(importances)
            columns[f"coefficient{learner}"] = np.ravel(coefficients)
        return pa.table(columns)

    def _saved_fits(self, learner: int, key: str) -> list[Fit]:
        shard, shape = self.study.shard("pool", key), (len(self.windows), len(self.pool_blocks[key]), -1)
        parts = (
            shard[f"{name}{learner}"].to_numpy().reshape(shape) for name in ("importance", "coefficient")
        )
        return list(zip(*parts, strict=True))

    def _pool_of(self, parts: list[np.ndarray]) -> Pool:
        return Pool(np.concatenate(parts), len(self.study.targets) / len(self.pooled))

    @cached_property
    def _window_pools(self) -> list[list[Pool]]:
        """For each learner and window. A target's own past is ranked too, though it is never an edge."""
        pools = []
        for learner in range(len(self.learners)):
            entries: list[list[np.ndarray]] = [[] for _ in self.windows]
            for key, targets in self.pool_blocks.items():
                for parts, (importances, _) in zip(entries, self._saved_fits(learner, key), strict=True):
                    parts.append(self.by_regulator(importances, len(self.lags))[self._pairs(targets)].ravel())
                    parts.append(importances[:, len(self.by_name) * len(self.lags) :].flatten())
            pools.append([self._pool_of(parts) for parts in entries])
        return pools

    @cached_property
    def _order_pools(self) -> list[Pool]:
        """For each learner, the merits of the real edges."""
        return [
            self._pool_of(
                [
                    self._merit(self._means(learner, self._saved_fits(learner, key)))[self._pairs(targets)]
                    for key, targets in self.pool_blocks.items()
                ]
            )
            for learner in range(len(self.learners))
        ]

    def _pairs(self, targets: np.ndarray) -> np.ndarray:
        return self.study.regulators != targets[:, None]

    def _means(self, learner: int, fits: Iterable[Fit]) -> Means:
        sums: list[Any] = [0.0, 0.0, 0.0]
        for pool, (importances, coefficients) in zip(self._window_pools[learner], fits, strict=True):
            for index, values in enumerate((pool.rank(importances), importances, coefficients)):
                sums[index] += values
        return Means(*(self.by_regulator(total, len(self.lags)) / len(self.windows) for total in sums))

    def _merit(self, means: Means) -> np.ndarray:
        importance = means.importance.mean(axis=2)
        if self.settings.rank_by == "importance":
            return importance
        return TIE_BREAK * importance / (1 + importance) - means.rank.mean(axis=2)

    def _score(self, targets: np.ndarray, dataset: int) -> pa.Table:
        saved = [key for key, block in self.pool_blocks.items() if np.array_equal(block, targets)]
        means = [
            self._means(
                learner,
                self._saved_fits(learner, saved[0])
                if saved and dataset == 0
                else self._fits(learner, targets, dataset),
            )
            for learner in range(len(self.learners))
        ]
        merits = [self._merit(one) for one in means]
        if len(means) == 1:
            score, mean_rank = merits[0], means[0].rank.mean(axis=2)
        else:
            places = [pool.rank(merit) for pool, merit in zip(self._order_pools, merits, strict=True)]
            mean_rank = np.mean(places, axis=0)
            score = (
                TIE_BREAK * np.mean([one.importance / (1 + one.importance) for one in means], (0, 3))
                - mean_rank
            )
        lag = np.sum([one.rank for one in means], axis=0).argmin(axis=2)
        columns: dict[str, Any] = {
            "lag": lag + self.settings.min_lag,
            "coefficient": at_lag(means[-1].coefficient, lag),
            "mean_rank": mean_rank,
        }
        if len(means) == 1:
            columns["importance"] = means[0].importance.mean(axis=2)
        return best_scores(self.study, dataset, targets, score, **columns)


class SwingForest(Swing):
    settings_model: ClassVar[type[Settings]] = swing.ForestSettings
    paper = swing.FOREST_PAPER
    learner_types = (Forest,)
    targets_a_task = 13


class SwingLasso(Swing):
    settings_model: ClassVar[type[Settings]] = swing.StabilitySettings
    paper = swing.STABILITY_PAPER
    learner_types = (Stability,)


class SwingPls(Swing):
    settings_model: ClassVar[type[Settings]] = swing.PlsSettings
    learner_types = (Pls,)
    targets_a_task = 100


class SwingCommunity(Swing):
    settings_model: ClassVar[type[Settings]] = swing.CommunitySettings
    paper = swing.FOREST_PAPER | swing.STABILITY_PAPER
    learner_types = (Forest, Stability, Pls)  # the last gives the coefficients
