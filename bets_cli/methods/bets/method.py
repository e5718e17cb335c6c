"""The single fit (`enet`) and its bootstrapped form (`bets`)."""

from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import ClassVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from bets_cli.errors import InputError
from bets_cli.methods.base import Method
from bets_cli.methods.bets.regressions import Design
from bets_cli.methods.bets.settings import PAPER, BetsSettings, EnetSettings
from bets_cli.methods.bets.tallies import Tallies, add_shards, tally_shard
from bets_cli.methods.bets.tuning import Tuning
from bets_cli.methods.scores import best_scores
from bets_cli.methods.settings import Settings
from bets_cli.methods.study import MAX_TASKS, Study
from bets_cli.run.pipeline import Stage

TARGETS_A_TASK = 200  # they share each bootstrap's set-up
BOOTSTRAPS_A_TASK = 125
MAX_CELLS_A_TASK = 12_000_000  # tallies are dense while a task runs


class Enet(Method[EnetSettings]):
    settings_model: ClassVar[type[Settings]] = EnetSettings
    paper = PAPER
    citations = (
        "Lu et al. (2021). Causal network inference from gene transcriptional time-series response to "
        "glucocorticoids. PLOS Computational Biology.",
    )

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.design = Design(study, self.settings)
        self.tuning = Tuning(self.design)
        cells_a_target = len(study.datasets) * self.settings.lag * len(study.regulators)
        size = min(TARGETS_A_TASK, ceil(MAX_CELLS_A_TASK / cells_a_target))
        self.blocks = study.target_blocks(size, at_least=1)

    @property
    def null_datasets(self) -> range:
        return self.study.datasets[-(len(self.design.contests) - 1) :]

    def stages(self) -> list[Stage]:
        if len(self.design.contests) < 2:
            raise InputError("BETS needs two shuffled copies of the data. Give --surrogates 2 or more.")
        tasks = {key: partial(self._fit_once, targets) for key, targets in self.blocks.items()}
        return [self.tuning.stage(), Stage("fit-gene", tasks)]

    def scores(self) -> Iterator[pa.Table]:
        for key, targets in self.blocks.items():
            shards = partial(self._shards, "fit-gene", [key])
            for dataset, sums in add_shards(self.design, targets, shards).items():
                lag, weight = _strongest_lag(sums.total)
                columns = {
                    "regulator": sums.regulators,
                    "lag": lag + 1,
                    "coefficient": weight * self.design.units(targets, sums.regulators),
                    "selected": weight != 0,
                }
                if self.settings.q_value_rule == "paper":  # the paper reports all that pass the edge FDR
                    columns["q_value"] = np.full(weight.shape, self.settings.edge_fdr)
                yield best_scores(
                    self.study, dataset, targets, np.abs(weight), present=weight != 0, **columns
                )

    def regulators_of(self, gene: int) -> pd.DataFrame:
        """The coefficients of one gene's fit that pass the edge FDR, strongest first."""
        targets, genes = np.array([gene]), self.study.course.genes
        shard = self._fit_once(targets)
        sums = add_shards(self.design, targets, lambda: [shard])[0]
        weights = sums.total[0]
        lags, places = np.unravel_index(np.argsort(-np.abs(weights), axis=None), weights.shape)
        edges = {
            "regulator": [genes[regulator] for regulator in sums.regulators[0, places]],
            "target": genes[gene],
            "lag": lags + 1,
            "coefficient": (weights * self.design.units(targets, sums.regulators))[lags, places],
        }
        return pd.DataFrame(edges).head(np.count_nonzero(weights))

    def describe(self) -> str:
        tuned, settings = self.study.facts("tune"), self.settings
        penalty = {"enet": "elastic-net", "lasso": "lasso", "ridge": "ridge"}[settings.penalty]
        origin = "chosen by leave-one-out cross-validation" if len(self.tuning.grid) > 1 else "fixed"
        return (
            f"Each gene was regressed on its regulators at up to {settings.lag} earlier time points, with "
            f"the {penalty} penalty (alpha {tuned['alpha']:g}, l1 ratio {tuned['l1_ratio']:g}; {origin}). "
            f"Coefficients were kept at an edge FDR of {settings.edge_fdr:g} against a fit to surrogate "
            "regulators."
        )

    def _shards(self, stage: str, tasks: list[str]) -> Iterator[pa.Table]:
        return (self.study.shard(stage, task) for task in tasks)

    def _fit_once(self, targets: np.ndarray) -> pa.Table:
        return tally_shard(
            self.design, self.tuning.chosen(), targets, np.ones((1, self.design.rows), np.int64)
        )


class Bets(Enet):
    settings_model = BetsSettings

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        settings = cast(BetsSettings, self.settings)
        self.bootstraps, self.weighted = settings.bootstraps, settings.stability == "weighted"
        # Few genes make few blocks of targets, so the bootstraps are cut finer; many genes, coarser.
        blocks = len(self.blocks)
        size = min(BOOTSTRAPS_A_TASK, ceil(BOOTSTRAPS_A_TASK * blocks / 5))
        self.batches = study.bootstrap_blocks(size, at_most=max(MAX_TASKS // blocks, 1))

    def stages(self) -> list[Stage]:
        tasks = {
            f"{block}-{batch}": partial(self._fit_bootstraps, targets, bootstraps)
            for block, targets in self.blocks.items()
            for batch, bootstraps in self.batches.items()
        }
        return [*super().stages(), Stage("bootstrap", tasks)]

    def scores(self) -> Iterator[pa.Table]:
        for block, targets in self.blocks.items():
            shards = partial(self._shards, "bootstrap", [f"{block}-{batch}" for batch in self.batches])
            for dataset, sums in add_shards(self.design, targets, shards).items():
                yield self._frequencies(sums, dataset, targets)

    def describe(self) -> str:
        return (
            f"{super().describe()} This was repeated on {self.bootstraps:,} bootstrap samples of the rows, "
            "and edges were ranked by how often they were kept"
            + ", weighted by their share of the target's regulation" * self.weighted
            + " (BETS)."
        )

    def _fit_bootstraps(self, targets: np.ndarray, bootstraps: range) -> pa.Table:
        counts = self.study.bootstrap_counts(bootstraps, self.design.rows)
        return tally_shard(self.design, self.tuning.chosen(), targets, counts)

    def _frequencies(self, sums: Tallies, dataset: int, targets: np.ndarray) -> pa.Table:
        kept, mean = sums.kept, sums.total / self.bootstraps
        lag, weight = _strongest_lag(mean)
        size = np.abs(weight)
        if self.weighted:
            # A stand-in for a shrunken true regulator is kept as often as it is, but with a small share.
            frequency = sums.kept_any / self.bootstraps
            penalty = self.tuning.chosen()
            whole = np.linalg.norm(size, axis=1, keepdims=True) + (penalty.l1 or penalty.l2)
            score = statistic = frequency * size / whole
        else:
            frequency = statistic = np.take_along_axis(kept, lag[:, None], axis=1)[:, 0] / self.bootstraps
            # The size of the effect breaks ties, by less than one bootstrap's worth.
            score = frequency + size / (1 + size) / (10 * self.bootstraps)
        columns = {"regulator": sums.regulators, "statistic": statistic}
        if dataset == 0:
            units = self.design.units(targets, sums.regulators)
            columns |= {"lag": lag + 1, "coefficient": weight * units, "frequency": frequency}
            variance = (sums.squares - self.bootstraps * mean**2) / max(self.bootstraps - 1, 1)
            for k in range(self.settings.lag):
                columns[f"detail_mean_{k + 1}"] = mean[:, k] * units
                columns[f"detail_sd_{k + 1}"] = np.sqrt(variance[:, k].clip(min=0)) * units
                columns[f"detail_frequency_{k + 1}"] = kept[:, k] / self.bootstraps
        return best_scores(self.study, dataset, targets, score, present=frequency > 0, **columns)


def _strongest_lag(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of (targets, lags, places): each pair's lag, from 0, with the largest weight, and that weight."""
    lag = np.abs(weights).argmax(axis=1)
    return lag, np.take_along_axis(weights, lag[:, None], axis=1)[:, 0]
