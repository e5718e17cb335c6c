"""CGC-2SPR: ridge regression, shrunk towards a prior network that takes its signs from a first fit."""

from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field

from bets_cli.data.design import lagged, response_points
from bets_cli.methods.granger import GrangerMethod, GrangerSettings, at_lag
from bets_cli.methods.scores import best_scores
from bets_cli.methods.settings import Settings
from bets_cli.run.folder import TUNING
from bets_cli.run.pipeline import Facts, Stage
from bets_cli.run.shards import write_table
from bets_cli.solvers import plain_ridge
from bets_cli.solvers.elastic_net import Regressions

TARGETS_A_TASK = 500
PENALTIES = 10.0 ** np.arange(-2, 5.1, 0.5)
MAX_DRAWS = 100_000
DRAWS_AT_ONCE = 500


class PriorRidgeSettings(GrangerSettings):
    alpha: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Fix the ridge penalty instead of tuning it."
    )
    choose_lag: bool = Field(False, description="Choose the lag, from 1 to --lag, by cross-validation.")
    monte_carlo: int = Field(
        0,
        ge=0,
        le=MAX_DRAWS,
        description="Random series a regulator for CGC-2SPR's own p-values, in which the prior counts as "
        "evidence. They do not change the network.",
    )


class PriorRidge(GrangerMethod[PriorRidgeSettings]):
    settings_model: ClassVar[type[Settings]] = PriorRidgeSettings
    uses_prior = True
    citations = (
        "Yao, Yoo and Yu (2015). Prior knowledge driven Granger causality analysis on gene regulatory "
        "network discovery. BMC Bioinformatics.",
    )

    def stages(self) -> list[Stage]:
        self.require_rows(3)
        blocks = self.blocks_of(TARGETS_A_TASK, self.settings.lag)
        first_fits = {key: partial(self._largest_coefficient, targets) for key, targets in blocks.items()}
        return [
            Stage("tune", reduce=self._tune, outputs=(TUNING,)),
            Stage("scale-prior", {} if self.study.data.prior is None else first_fits, self._scale_prior),
            self.fit_stage(blocks, self._score),
        ]

    def describe(self) -> str:
        origin = "fixed" if self.settings.alpha else "chosen by leave-one-out cross-validation"
        text = (
            f"Each z-scored gene was regressed on all regulators at up to {len(self._lags)} earlier time "
            f"points, with a ridge penalty of {self._penalty:g} ({origin})."
        )
        if self.study.data.prior is None:
            return text
        return (
            f"{text} It was then fitted again, with the penalty centred on the prior network, signed as in "
            f"the first fit and multiplied by {self._prior_scale:.3g} (CGC-2SPR). The surrogate data were "
            "given the same prior."
        )

    @cached_property
    def _penalty(self) -> float:
        return self.study.facts("tune")["alpha"]

    @cached_property
    def _lags(self) -> range:
        return range(1, self.study.facts("tune")["lag"] + 1)

    @cached_property
    def _prior_scale(self) -> float:
        """One scale for real and surrogate data alike: any difference would pass for evidence."""
        return self.study.facts("scale-prior")["prior_scale"]

    def _tune(self) -> Facts:
        """Orders are compared on the same rows, those that the longest allows."""
        settings, study = self.settings, self.study
        penalties = np.array([settings.alpha]) if settings.alpha else PENALTIES
        points = response_points(study.course, settings.lag)
        responses = self.values(0)[points][:, study.targets]
        errors = {}
        for lag in range(1 if settings.choose_lag else settings.lag, settings.lag + 1):
            columns = self.regressions(0, study.targets[:1], range(1, lag + 1), points).shared
            errors[lag] = plain_ridge.leave_one_out(columns, responses, penalties)
        lag = min(errors, key=lambda lag: errors[lag].min())
        surface = {"alpha": penalties, "l1_ratio": np.zeros(len(penalties)), "mse": errors[lag]}
        write_table(study.folder.path / TUNING, pa.table(surface))
        by_lag = {str(lag): float(error.min()) for lag, error in errors.items()}
        return {
            "alpha": float(penalties[errors[lag].argmin()]),
            "l1_ratio": 0.0,
            "lag": lag,
            "mse_by_lag": by_lag,
        }

    def _largest_coefficient(self, targets: np.ndarray) -> pa.Table:
        coefficients = plain_ridge.fit(self.regressions(0, targets, self._lags), self._penalty)
        return pa.table({"coefficient": [np.abs(coefficients).max()], "weight": [self._prior(targets).max()]})

    def _scale_prior(self) -> Facts:
        if self.study.data.prior is None:
            return {"prior_scale": 0.0, "notes": ["No --prior was given, so this is plain ridge regression."]}
        largest = pa.concat_tables(self.study.shards("scale-prior")).to_pandas().max()
        return {"prior_scale": float(largest.coefficient / largest.weight) if largest.weight else 0.0}

    def _prior(self, targets: np.ndarray) -> np.ndarray:
        """(targets, regulators by name)"""
        weights, prior = np.zeros((len(targets), len(self.by_name))), self.study.data.prior
        if prior is not None:
            group = self.group_of[prior["regulator"].to_numpy()]
            wanted = np.isin(prior["target"].to_numpy(), targets) & (group >= 0)
            row = np.searchsorted(targets, prior["target"].to_numpy()[wanted])
            weights[row, group[wanted]] = np.abs(prior["weight"].to_numpy()[wanted])
        return weights

    def _score(self, targets: np.ndarray, dataset: int) -> pa.Table:
        lags, problem = len(self._lags), self.regressions(dataset, targets, self._lags)
        fitted, prior = plain_ridge.fit(problem, self._penalty), self._prior(targets)
        if self._prior_scale:
            centre = np.repeat(self._prior_scale * prior, lags, axis=1)
            fitted = plain_ridge.fit(problem, self._penalty, centre * np.sign(fitted[:, : centre.shape[1]]))
        coefficients = self.by_regulator(fitted, lags)
        lag = np.abs(coefficients).argmax(axis=2)
        strongest = at_lag(coefficients, lag)
        columns: dict[str, Any] = {"lag": lag + 1, "coefficient": strongest}
        if dataset == 0 and self.study.data.prior is not None:
            columns["prior"] = self.by_regulator(prior, 1)[:, :, 0]
        if dataset == 0 and self.settings.monte_carlo:
            observed = np.abs(fitted[:, :-lags]).reshape(len(targets), -1, lags).max(axis=2)
            columns["p_value"] = self.by_regulator(self._monte_carlo(problem, observed), 1)[:, :, 0]
        return best_scores(self.study, dataset, targets, np.abs(strongest), **columns)

    def _monte_carlo(self, problem: Regressions, observed: np.ndarray) -> np.ndarray:
        course, draws = self.study.course, self.settings.monte_carlo
        is_regulator = problem.hidden[:, 0] >= 0
        reached = np.zeros(observed.shape)
        for start in range(0, draws, DRAWS_AT_ONCE):
            random = np.random.default_rng([self.settings.seed, start])
            series = random.normal(size=(len(self.values(0)), min(DRAWS_AT_ONCE, draws - start)))
            noise = lagged(course.with_stacked(series).z_scored(), len(self._lags)).T.copy()
            count = partial(plain_ridge.monte_carlo, penalty=self._penalty, noise=noise)
            reached[is_regulator] += count(
                problem.shared, problem.responses[:, is_regulator], observed=observed[is_regulator]
            )
            for target in np.flatnonzero(~is_regulator):  # its own past is not among the shared columns
                columns = np.hstack([problem.shared, problem.own[:, :, target]])
                reached[[target]] += count(
                    columns, problem.responses[:, [target]], observed=observed[[target]]
                )
        return (1 + reached) / (1 + draws)
