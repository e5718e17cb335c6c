"""The rounds of learning: each samples every target, and then pools what they showed."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from bets_cli.methods.kinetic.beliefs import RATE_LEVELS, Beliefs, Lesson
from bets_cli.methods.kinetic.model import Model, TargetFit
from bets_cli.methods.kinetic.rivals import discount_testimony
from bets_cli.methods.kinetic.sample_noise import shares_sample_noise
from bets_cli.methods.kinetic.settings import KineticSettings
from bets_cli.methods.kinetic.terms import Regulators, Targets
from bets_cli.methods.study import Study
from bets_cli.run.pipeline import Facts, Stage
from bets_cli.run.shards import read_shard, write_table

TARGETS_A_TASK = 128

Record = TypeVar("Record", Lesson, Beliefs)


class Rounds:
    """Rounds count from 1. Every dataset learns for itself, so that chance hubs arise in surrogates too."""

    def __init__(self, study: Study, settings: KineticSettings) -> None:
        self.study, self.settings = study, settings
        self.blocks = study.target_blocks(TARGETS_A_TASK)

    @cached_property
    def regulators(self) -> np.ndarray:
        """In the order of their names, so that the order of the input decides nothing."""
        names = np.array(self.study.course.genes)[self.study.regulators]
        return self.study.regulators[np.argsort(names)]

    @cached_property
    def sample_noise(self) -> bool:
        return shares_sample_noise(self.study.course)

    def stages(self) -> list[Stage]:
        return [
            Stage(
                f"round{number}",
                {block: partial(self._learn, number, block) for block in self.blocks},
                partial(self._pool, number),
                outputs=(str(_beliefs_file(number)),),
            )
            for number in range(1, self.settings.rounds + 1)
        ]

    def fits(self, number: int, block: str) -> Iterator[list[TargetFit]]:
        """For each target of a block, its regression on every dataset, given the rounds before `number`."""
        beliefs = self.beliefs(number - 1)
        lessons = self._lessons(number - 1, block) if number > 1 else None
        for row, gene in enumerate(self.blocks[block]):
            earlier = lessons[row] if lessons else [None] * len(beliefs)
            log_odds = np.array([own.edge_log_odds(last) for own, last in zip(beliefs, earlier, strict=True)])
            if number > self.settings.rounds:
                # A true hub's high prior also lifts its false edges, so the surrogates get it as well.
                log_odds = np.maximum(log_odds, log_odds[0])
            favoured, bonus = self._prior_edges.get(gene, ([], 0))
            log_odds[:, favoured] += bonus
            log_odds[:, self.regulators == gene] = -np.inf
            yield [
                TargetFit(model, gene, odds, own, last)
                for model, odds, own, last in zip(self._models, log_odds, beliefs, earlier, strict=True)
            ]

    def random(self, number: int, dataset: int, gene: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, dataset, number, int(self.study.gene_keys[gene])])

    def beliefs(self, number: int) -> list[Beliefs]:
        """Each dataset's, after round `number`."""
        if number == 0:
            return [Beliefs.pool([], len(self.regulators))] * len(self.study.datasets)
        rows = _rows(read_shard(self.study.folder.path / _beliefs_file(number)))
        return [Beliefs(hubs.reshape(-1, RATE_LEVELS), *rest) for hubs, *rest in rows]

    @cached_property
    def _models(self) -> list[Model]:
        study, settings = self.study, self.settings
        targets, models = Targets(study.course), []
        for dataset in map(study.dataset, study.datasets):
            regulators = Regulators(dataset, self.regulators, settings.smoothing, self.sample_noise)
            models.append(Model(targets, regulators, settings.candidates))
        return models

    @cached_property
    def _prior_edges(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each target: where its regulators of `--prior` stand, and what they add to the log odds."""
        prior = self.study.data.prior
        if prior is None or not prior["weight"].any():
            return {}
        position = np.full(len(self.study.course.genes), -1)
        position[self.regulators] = np.arange(len(self.regulators))
        weight = prior["weight"].abs()
        edges = prior.assign(
            position=position[prior["regulator"]],
            bonus=np.log1p((self.settings.prior_odds - 1) * weight / weight.max()),
        )
        return {
            target: (own["position"].to_numpy(), own["bonus"].to_numpy())
            for target, own in edges[edges["position"] >= 0].groupby("target")
        }

    def _learn(self, number: int, block: str) -> pa.Table:
        return _table([lesson for fits in self.fits(number, block) for lesson in self._teach(number, fits)])

    def _teach(self, number: int, fits: list[TargetFit]) -> list[Lesson]:
        """One target's lesson from each dataset."""
        lessons = [fit.learn(self.random(number, dataset, fit.gene)) for dataset, fit in enumerate(fits)]
        testimony = discount_testimony(
            [lesson.evidence for lesson in lessons],
            [lesson.evidence + fit.prior for lesson, fit in zip(lessons, fits, strict=True)],
        )
        return [replace(lesson, evidence=told) for lesson, told in zip(lessons, testimony, strict=True)]

    def _lessons(self, number: int, block: str) -> list[list[Lesson]]:
        """By target, then by dataset."""
        lessons = [Lesson(*row) for row in _rows(self.study.shard(f"round{number}", block))]
        count = len(self.study.datasets)
        return [lessons[start : start + count] for start in range(0, len(lessons), count)]

    def _pool(self, number: int) -> Facts:
        by_target = [lessons for block in self.blocks for lessons in self._lessons(number, block)]
        beliefs = [Beliefs.pool(lessons, len(self.regulators)) for lessons in zip(*by_target, strict=True)]
        write_table(self.study.folder.path / _beliefs_file(number), _table(beliefs))
        return {}


def _beliefs_file(number: int) -> Path:
    return Path("beliefs", f"round{number}.parquet")


def _table(records: list[Record]) -> pa.Table:
    """A row a record, with each of its arrays as a list."""
    names = [field.name for field in fields(records[0])]
    return pa.table({name: [getattr(record, name).ravel() for record in records] for name in names})


def _rows(table: pa.Table) -> Iterator[tuple[np.ndarray, ...]]:
    return zip(*(column.to_numpy() for column in table.columns), strict=True)
