"""A scratch copy of a run that has only a few of its tasks, each of the real size.

A task shares work among its targets and bootstraps, so timing a smaller one would mislead.
"""

from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from bets_cli.methods.registry import method_of, pipeline_of
from bets_cli.methods.study import Study
from bets_cli.run.folder import RunFolder
from bets_cli.run.pipeline import Pipeline

ENOUGH_TARGETS = 16  # to average out how much genes differ in cost
LARGEST_SHARE = 1 / 16  # of a stage's blocks, though never less than one


class Survey(Study):
    """The real study, which notes how its method cuts up the work."""

    sample_targets = 0
    sample_batches: tuple[range, ...] = ()

    def target_blocks(self, *arguments: Any, **options: Any) -> dict[str, np.ndarray]:
        blocks = super().target_blocks(*arguments, **options)
        size = round(len(self.targets) / len(blocks))
        count = max(min(ENOUGH_TARGETS // size, int(len(blocks) * LARGEST_SHARE)), 1)
        self.sample_targets = max(self.sample_targets, size * count)
        return blocks

    def bootstrap_blocks(self, *arguments: Any, **options: Any) -> dict[str, range]:
        blocks = super().bootstrap_blocks(*arguments, **options)
        size = round(sum(map(len, blocks.values())) / len(blocks))
        count = ceil(len(blocks) * LARGEST_SHARE)
        self.sample_batches = tuple(range(index * size, (index + 1) * size) for index in range(count))
        return blocks


class Sample(Study):
    """Targets spread evenly over the real ones, since files list their genes in meaningful orders."""

    def __init__(self, survey: Survey, path: Path, targets: int, batches: tuple[range, ...]) -> None:
        settings = survey.settings.model_copy(update={"bootstraps": batches[-1].stop} if batches else {})
        folder = RunFolder(path, survey.folder.manifest | {"settings": settings.model_dump(mode="json")})
        super().__init__(folder, settings, replace(survey.data, targets=_spread(survey.targets, targets)))
        self.survey = survey
        self.batches = batches

    def target_blocks(self, *arguments: Any, **options: Any) -> dict[str, np.ndarray]:
        """As many whole blocks as the sample fills: what tuning picks on too few genes is not typical."""
        real = self.survey.target_blocks(*arguments, **options)
        size = round(len(self.survey.targets) / len(real))
        count = max(len(self.targets) // size, 1)
        return dict(zip(real, np.array_split(_spread(self.targets, count * size), count), strict=False))

    def bootstrap_blocks(self, *arguments: Any, **options: Any) -> dict[str, range]:
        return {f"boot{batch.start}": batch for batch in self.batches}

    def pipeline(self) -> Pipeline:
        pipeline = pipeline_of(method_of(self.folder)(self))
        self.folder.manifest["stages"] = pipeline.plan()
        return pipeline


def survey_run(folder: RunFolder) -> Survey:
    method = method_of(folder)
    survey = Survey(folder, method.settings_model.model_validate(folder.settings))
    method(survey).stages()
    return survey


def _spread(values: np.ndarray, count: int) -> np.ndarray:
    count = min(count, len(values))
    return values[((np.arange(count) + 0.5) * len(values) / count).astype(int)]
