"""The three regressions that SWING can run in a window."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np

from bets_cli.methods.swing.settings import ForestSettings, PlsSettings, StabilitySettings
from bets_cli.solvers import forest, pls
from bets_cli.solvers.elastic_net import Regressions
from bets_cli.solvers.group_lasso import GroupLasso

LearnerSettings = TypeVar("LearnerSettings")

PENALTIES = 19  # evenly spaced; the twentieth, zero, selects everything and so tells nothing
JITTER = 0.2
SCREE_TARGETS = 50


class Learner(ABC, Generic[LearnerSettings]):
    def __init__(self, settings: LearnerSettings, pooled: Callable[[int], Regressions]) -> None:
        self.settings = settings
        self.pooled = pooled
        self.tuned = cache(self.tune)

    def tune(self, window: int) -> Any:
        """What all targets and datasets share in a window, from the pooled targets' real data."""
        return None

    @abstractmethod
    def fit(self, problem: Regressions, window: int, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Importances and coefficients (NaN if it has none) of every column. `keys` name the targets."""

    @abstractmethod
    def describe(self) -> str: ...


class Forest(Learner[ForestSettings]):
    def fit(self, problem: Regressions, window: int, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        streams = (np.random.SeedSequence([self.settings.seed, window, key]) for key in keys.tolist())
        seeds = np.concatenate([stream.generate_state(1, np.uint64) for stream in streams])
        importances = forest.importances(problem, self.settings.trees, seeds)
        return importances, np.full(importances.shape, np.nan)

    def describe(self) -> str:
        return f"the impurity importance in a random forest of {self.settings.trees} trees"


class Pls(Learner[PlsSettings]):
    def tune(self, window: int) -> int:
        problem = self.pooled(window)
        alike = self.settings.min_lag > 0 and (problem.hidden >= 0).all()  # in their predictors
        few = slice(1 if alike else SCREE_TARGETS)
        return pls.elbow(replace(problem, own=problem.own[:, :, few], hidden=problem.hidden[few]))

    def fit(self, problem: Regressions, window: int, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return pls.importances(problem, min(self.settings.components or self.tuned(window), len(problem.own)))

    def describe(self) -> str:
        return "the variable importance in projection of a partial least squares regression"


class Stability(Learner[StabilitySettings]):
    def tune(self, window: int) -> float:
        """The least penalty at which no target selects anything."""
        return float(GroupLasso(self._predictors(self.pooled(window)), 1).largest_penalty.max()) or 1.0

    def fit(self, problem: Regressions, window: int, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The area under each column's selection frequency against the penalty, and its mean coefficient."""
        problem, largest, bootstraps = self._predictors(problem), self.tuned(window), self.settings.bootstraps
        (rows, shared), (_, own, targets) = problem.shared.shape, problem.own.shape
        penalties = np.tile(largest * np.arange(PENALTIES, 0, -1) / PENALTIES, (targets, 1))
        halves, sums = np.zeros((2, targets * (shared + own)))  # whole numbers, so that ties are exact
        for bootstrap in range(bootstraps):
            random = np.random.default_rng([self.settings.seed, window, bootstrap])
            drawn = random.integers(rows, size=rows)
            jitter = random.uniform(1 - JITTER, 1 + JITTER, (rows, shared + own))
            resampled = replace(
                problem,
                shared=problem.shared[drawn] * jitter[:, :shared],
                own=problem.own[drawn] * jitter[:, shared:, None],
                responses=problem.responses[drawn],
            )
            paths = GroupLasso(resampled, 1).paths(penalties, most_groups=rows)
            cells = paths.target * (shared + own) + paths.group
            np.add.at(halves, cells, 1.0 + (paths.step > 0))
            np.add.at(sums, cells, paths.coefficients[:, 0])
        fits = PENALTIES * bootstraps
        return halves.reshape(targets, -1) * (largest / 2 / fits), sums.reshape(targets, -1) / fits

    def describe(self) -> str:
        return f"the stability of lasso selection over {self.settings.bootstraps} bootstrap samples"

    def _predictors(self, problem: Regressions) -> Regressions:
        if self.settings.self_lags or self.settings.min_lag == self.settings.lag:
            return problem
        return replace(problem, own=np.zeros_like(problem.own))
