"""The regressions that BETS fits, real and null, and which null each one is judged against."""

from functools import cached_property

import numpy as np

from bets_cli.data.design import lagged, responses
from bets_cli.data.protein import protein_levels
from bets_cli.data.stimulus import stimulus_columns
from bets_cli.data.timecourse import TimeCourse
from bets_cli.methods.bets.settings import EnetSettings
from bets_cli.methods.study import Study
from bets_cli.solvers.elastic_net import Regressions

STIMULUS_WEIGHT = 3.0

# A regression is named by two datasets: that of its target and own past, and that of its regulators.
Sources = tuple[int, int]
REAL: Sources = (0, 0)


class Design:
    def __init__(self, study: Study, settings: EnetSettings) -> None:
        self.study = study
        self.settings = settings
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
            responses=np.ascontiguousarray(response[:, targets]),
            own=np.ascontiguousarray(past[:, :, targets]),
            hidden=np.where(np.isin(targets, regulators)[:, None], own_columns, -1),
            free_own=self.settings.own_past == "free",
        )

    @cached_property
    def gene_scale(self) -> np.ndarray:
        """What each gene was divided by."""
        values = self.study.course.stacked()
        if not self.settings.standardise:
            return np.ones(values.shape[1])
        return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)

    def _scaled(self, dataset: int) -> TimeCourse:
        course = self.study.dataset(dataset)
        return course.map_series(lambda series: series.values / self.gene_scale)

    def _targets(self, dataset: int) -> tuple[np.ndarray, np.ndarray]:
        if dataset not in self._own:
            course, lag = self._scaled(dataset), self.settings.lag
            self._own[dataset] = responses(course, lag), lagged(course, lag)
        return self._own[dataset]

    def _regulators(self, dataset: int) -> np.ndarray:
        if dataset not in self._shared:
            course, lag = self._scaled(dataset), self.settings.lag
            if self.settings.smoothing:
                course = protein_levels(course, self.settings.smoothing)
            columns = lagged(course, lag)[:, :, self.study.regulators]
            stimulus = STIMULUS_WEIGHT * stimulus_columns(self.study.course, lag)
            self._shared[dataset] = np.hstack([columns.reshape(len(columns), -1), stimulus])
        return self._shared[dataset]
