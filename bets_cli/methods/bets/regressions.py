"""The regressions that BETS fits, real and null, and which null each one is judged against."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bets_cli.data.design import lagged, responses, row_count
from bets_cli.data.protein import protein_levels
from bets_cli.data.stimulus import stimulus_columns
from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.methods.bets.settings import EnetSettings
from bets_cli.methods.study import Study
from bets_cli.solvers.elastic_net import Regressions

STIMULUS_WEIGHT = 7.0  # against regulators of unit spread, so that a stimulus is hardly shrunk
LEAST_NOISE = 0.05  # as a share of a gene's spread; below it, rounding would pass for signal

# A regression is named by two datasets: that of its target and own past, and that of its regulators.
Sources = tuple[int, int]
REAL: Sources = (0, 0)


class Design:
    def __init__(self, study: Study, settings: EnetSettings) -> None:
        self.study = study
        self.settings = settings
        self.rows = row_count(study.course, 1 if settings.steady_start else settings.lag)
        self.lag_weights = settings.lag_weight ** np.arange(settings.lag)[:, None]
        self._shared: dict[int, np.ndarray] = {}
        self._own: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def contests(self) -> dict[int, tuple[Sources, Sources]]:
        """For each dataset that is scored: its regression, and the null that sets its edge FDR."""
        datasets = self.study.datasets
        if self.study.surrogates.keeps_autocorrelation:
            return {k: ((0, k), (0, (k + 1) % len(datasets))) for k in datasets}
        # As published: the first copy is the inner null, and each other copy stands in for all the data.
        return {k: ((k, k), (k, 1)) for k in datasets if k != 1}

    def regressions(self, sources: Sources, targets: np.ndarray) -> Regressions:
        response, past = self._targets(sources[0])
        regulators = self.study.regulators
        position = np.searchsorted(regulators, targets)
        own_columns = position[:, None] + len(regulators) * np.arange(self.settings.lag)
        return Regressions(
            shared=self._regulators(sources[1]),
            responses=np.ascontiguousarray(response[:, targets] / self._noise[targets]),
            own=np.ascontiguousarray(past[:, :, targets] / self._noise[targets]),
            hidden=np.where(np.isin(targets, regulators)[:, None], own_columns, -1),
            free_own=self.settings.own_past == "free",
        )

    def units(self, targets: np.ndarray, regulators: np.ndarray) -> np.ndarray:
        """What turns a standardised effect into a coefficient in the data's units. A row a target."""
        return self._noise[targets, None] / self._spread[regulators]

    @cached_property
    def _spread(self) -> np.ndarray:
        values = self.study.course.stacked()
        return np.where((np.ptp(values, axis=0) > 0) & self.settings.standardise, values.std(axis=0), 1.0)

    @cached_property
    def _noise(self) -> np.ndarray:
        """The spread of what each gene's own past leaves unexplained."""
        if not self.settings.standardise:
            return self._spread
        response, past = ((values - values.mean(axis=0)).T for values in self._targets(0))
        slopes = response[:, None] @ np.linalg.pinv(past, rtol=1e-8)
        return np.maximum((response - (slopes @ past)[:, 0]).std(axis=1), LEAST_NOISE * self._spread)

    def _targets(self, dataset: int) -> tuple[np.ndarray, np.ndarray]:
        if dataset not in self._own:
            course, lag = self._started(self.study.dataset(dataset)), self.settings.lag
            self._own[dataset] = responses(course, lag), lagged(course, lag)
        return self._own[dataset]

    def _regulators(self, dataset: int) -> np.ndarray:
        if dataset not in self._shared:
            regulators, lag = self.study.regulators, self.settings.lag
            course = self._started(protein_levels(self.study.dataset(dataset), self.settings.smoothing))
            columns = lagged(course, lag)[:, :, regulators] * self.lag_weights / self._spread[regulators]
            stimulus = STIMULUS_WEIGHT * stimulus_columns(course, lag)
            self._shared[dataset] = np.hstack([columns.reshape(self.rows, -1), stimulus])
        return self._shared[dataset]

    def _started(self, course: TimeCourse) -> TimeCourse:
        if not self.settings.steady_start:
            return course
        return replace(course, series=tuple(_after_rest(one, self.settings.lag - 1) for one in course.series))


def _after_rest(series: Series, points: int) -> Series:
    """The series after `points` earlier copies of its first point, with the stimulus off."""
    return replace(
        series,
        times=np.r_[series.times[0] + np.arange(-points, 0), series.times],
        values=np.pad(series.values, [(points, 0), (0, 0)], mode="edge"),
        stimulus=None if series.stimulus is None else np.pad(series.stimulus, (points, 0)),
    )
