"""The validated data that every method models."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Series:
    """One replicate of one condition, followed over time."""

    condition: str
    name: str  # unique in its time course
    times: np.ndarray  # (points,), strictly increasing
    values: np.ndarray  # (points, genes), finite float64
    stimulus: np.ndarray | None = None  # (points,): its level from each point to the next, 0 where off


@dataclass(frozen=True, eq=False)
class TimeCourse:
    genes: tuple[str, ...]
    series: tuple[Series, ...]
    time_unit: str | None = None

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(series.condition for series in self.series))

    def stacked(self) -> np.ndarray:
        """All points of all series, one under another: (points, genes)."""
        return np.concatenate([series.values for series in self.series])

    def with_stacked(self, values: np.ndarray) -> "TimeCourse":
        """The same design with other values, laid out as `stacked` gives them."""
        ends = np.cumsum([len(series.times) for series in self.series])
        parts = zip(self.series, np.split(values, ends[:-1]), strict=True)
        return replace(self, series=tuple(replace(series, values=part) for series, part in parts))

    def map_series(self, change: Callable[[Series], np.ndarray]) -> "TimeCourse":
        """The same design, with each series' values replaced by `change(series)`."""
        return replace(self, series=tuple(replace(series, values=change(series)) for series in self.series))

    def centred(self) -> "TimeCourse":
        """Each gene centred over time within each series."""
        return self.map_series(lambda series: series.values - series.values.mean(axis=0))

    def z_scored(self) -> "TimeCourse":
        """Each gene at mean 0 and sample standard deviation 1 over all points; a constant gene is 0."""
        values = self.stacked()
        varies = np.ptp(values, axis=0) > 0
        spread = np.where(varies, values.std(axis=0, ddof=1), np.inf)
        return self.with_stacked((values - values.mean(axis=0)) / spread)


@dataclass(frozen=True, eq=False)
class Prepared:
    """Everything that a run reads from the user's files. Genes are indices into `course.genes`."""

    course: TimeCourse
    regulators: np.ndarray  # ascending; every gene when no list was given
    targets: np.ndarray  # likewise
    prior: pd.DataFrame | None = None  # columns regulator, target, weight; no self-edges, no repeats
    permuted: TimeCourse | None = None  # the user's own shuffled copies, shaped and treated like `course`
    second_permuted: TimeCourse | None = None
    account: list[str] = field(default_factory=list)  # what was read, dropped, filled or transformed
