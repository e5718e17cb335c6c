"""What SWING, the lassos, prior-driven ridge and the pairwise test share: z-scored, lagged regressions."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from bets_cli.data.design import response_points, row_count
from bets_cli.data.settings import AS_GIVEN
from bets_cli.errors import InputError
from bets_cli.methods.base import Method, MethodSettings
from bets_cli.methods.scores import join_scores
from bets_cli.methods.settings import Settings
from bets_cli.methods.study import Study
from bets_cli.run.pipeline import Facts, Stage
from bets_cli.solvers.elastic_net import Regressions

FIT = "fit-gene"
MAX_CELLS_A_TASK = 2_000_000  # targets x columns; a task holds a dozen arrays of that size
CAUTION = (
    "This method also reports genes that are linked only through others or through a stimulus, and the FDR "
    "does not count those as false. Methods kinetic and bets tell them apart better."
)


class GrangerSettings(Settings):
    stimulus: str = Field("none", description="This method does not model a stimulus.")


class GrangerMethod(Method[MethodSettings]):
    paper = AS_GIVEN

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._values: dict[int, np.ndarray] = {}

    def scores(self) -> Iterator[pa.Table]:
        return self.study.shards(FIT)

    def blocks_of(self, most_targets: int, lags: int) -> dict[str, np.ndarray]:
        fitting = MAX_CELLS_A_TASK // (lags * len(self.study.regulators))
        return self.study.target_blocks(max(min(most_targets, fitting), 1), at_least=1)

    def fit_stage(
        self, blocks: dict[str, np.ndarray], score: Callable[..., pa.Table], suffix: str = ""
    ) -> Stage:
        """The stage whose shards are scores. `score(targets, dataset)` gives those of one dataset."""

        def task(targets: np.ndarray) -> pa.Table:
            return join_scores(score(targets, dataset) for dataset in self.study.datasets)

        return Stage(
            FIT, {key + suffix: partial(task, targets) for key, targets in blocks.items()}, self._facts
        )

    def fit_facts(self) -> dict[str, Any]:
        """What the method adds to `summary.json`."""
        return {}

    def _facts(self) -> Facts:
        facts = self.fit_facts()
        notes = [*facts.get("notes", []), CAUTION]
        if any(series.stimulus is not None for series in self.study.course.series):
            notes.append(f"Method {self.settings.method} does not model the stimulus; bets and kinetic do.")
        return facts | {"notes": notes}

    def require_rows(self, least: int) -> None:
        lag = self.settings.lag
        rows = row_count(self.study.course, lag)
        if rows < least:
            raise InputError(
                f"At lag {lag} these series leave {rows} time points to predict, and method "
                f"{self.settings.method} needs {least}. Lower --lag, or add time points or replicates."
            )

    @cached_property
    def by_name(self) -> np.ndarray:
        """The regulators in the order of their columns, so that their order in the file decides nothing."""
        regulators = self.study.regulators
        return regulators[np.argsort(np.array(self.study.course.genes)[regulators])]

    @cached_property
    def group_of(self) -> np.ndarray:
        """Each gene's place in `by_name`; -1 if it is not a regulator."""
        places = np.full(len(self.study.course.genes), -1)
        places[self.by_name] = np.arange(len(self.by_name))
        return places

    def values(self, dataset: int) -> np.ndarray:
        if dataset not in self._values:
            self._values[dataset] = self.study.dataset(dataset).z_scored().stacked()
        return self._values[dataset]

    def regressions(
        self, dataset: int, targets: np.ndarray, lags: Sequence[int], points: np.ndarray | None = None
    ) -> Regressions:
        """Targets at `points`, on each regulator's `lags` (neighbouring columns) and their own real past."""
        points = response_points(self.study.course, max(lags)) if points is None else points
        earlier, steps = points[:, None] - lags, np.array(lags)
        real = self.values(0)[:, targets]
        group = self.group_of[targets, None]
        return Regressions(
            shared=self.values(dataset)[:, self.by_name][earlier].mT.reshape(len(points), -1),
            responses=real[points],
            own=real[earlier[:, steps > 0]],
            hidden=np.where(group >= 0, group * len(lags) + np.arange(len(lags)), -1),
            free_own=False,
        )

    def by_regulator(self, columns: np.ndarray, lags: int) -> np.ndarray:
        """(targets, study.regulators, lags), from one value for each column of `regressions`."""
        shared = columns.reshape(len(columns), -1)[:, : len(self.by_name) * lags]
        return shared.reshape(len(columns), -1, lags).take(self.group_of[self.study.regulators], axis=1)


def at_lag(values: np.ndarray, lag: np.ndarray) -> np.ndarray:
    """Of (targets, regulators, lags), each pair's entry at its own index."""
    return np.take_along_axis(values, lag[:, :, None], axis=2)[:, :, 0]
