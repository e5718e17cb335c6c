"""What a method's tasks read: the run's data, its surrogates, and the shards of earlier stages."""

import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa

from bets_cli.data import store
from bets_cli.data.surrogates import Surrogates, choose_surrogates
from bets_cli.data.timecourse import Prepared, TimeCourse
from bets_cli.methods.settings import Settings
from bets_cli.run.folder import RunFolder
from bets_cli.run.pipeline import Stage
from bets_cli.run.shards import read_shard

# Enough tasks to share among cores, few enough for a shared file system.
MIN_TASKS = 8
MAX_TASKS = 2000


class Study:
    def __init__(self, folder: RunFolder, settings: Settings, data: Prepared | None = None) -> None:
        self.folder = folder
        self.settings = settings
        self.data = data or store.load(folder.path)
        self.course = self.data.course
        self.regulators = self.data.regulators
        self.targets = self.data.targets

    @cached_property
    def surrogates(self) -> Surrogates:
        settings = self.settings
        return choose_surrogates(self.data, settings.surrogate_kind, settings.surrogates, settings.seed)

    @property
    def datasets(self) -> range:
        """0 for the real data, then one number a surrogate."""
        return range(1 + self.surrogates.count)

    def dataset(self, number: int) -> TimeCourse:
        """Where the regulators come from. Targets, their own past and the stimulus are always `course`."""
        if number == 0:
            return self.course
        values = self.shard("permute", f"surrogate{number}")["value"].to_numpy()
        return self.course.with_stacked(values.reshape(-1, len(self.course.genes)))

    def permute_stage(self) -> Stage:
        def task(number: int) -> Any:
            return lambda: pa.table({"value": self.surrogates.make(number).stacked().ravel()})

        def facts() -> dict[str, Any]:
            return {"surrogates": self.surrogates.count, "null_model": self.surrogates.description}

        return Stage("permute", {f"surrogate{k}": task(k) for k in self.datasets[1:]}, facts)

    def shard(self, stage: str, task: str) -> pa.Table:
        return read_shard(self.folder.shard(stage, task))

    def shards(self, stage: str) -> Iterator[pa.Table]:
        return (self.shard(stage, task) for task in self.folder.tasks(stage))

    def facts(self, stage: str) -> dict[str, Any]:
        return self.folder.record(stage)["facts"]

    @cached_property
    def gene_keys(self) -> np.ndarray:
        """A number for each gene that depends on its name alone, so that gene order decides nothing."""
        return np.array([zlib.crc32(gene.encode()) for gene in self.course.genes], dtype=np.uint64)

    def target_blocks(self, size: int, at_least: int = MIN_TASKS) -> dict[str, np.ndarray]:
        """The targets in even blocks of about `size`, under the keys of their tasks."""
        count = min(max(ceil(len(self.targets) / size), at_least), MAX_TASKS, len(self.targets))
        return {f"genes{index:04d}": block for index, block in enumerate(np.array_split(self.targets, count))}

    def bootstrap_blocks(self, size: int, at_most: int = MAX_TASKS) -> dict[str, range]:
        """The bootstraps in blocks of `size`, or more if they are many. Raising their number adds blocks."""
        blocks = []
        for begin, end in pairwise([0, *self.folder.manifest["bootstrap_totals"]]):
            step = max(size, ceil((end - begin) / at_most))
            blocks += [range(start, min(start + step, end)) for start in range(begin, end, step)]
        return {f"boot{block.start:04d}-{block.stop - 1:04d}": block for block in blocks}

    def bootstrap_counts(self, bootstraps: range, rows: int) -> np.ndarray:
        """(bootstraps, rows): how often each row is drawn. Seed 0 draws what the original BETS draws."""
        seed = self.settings.seed
        draws = (np.random.RandomState([seed, b] if seed else b).choice(rows, rows) for b in bootstraps)
        return np.array([np.bincount(draw, minlength=rows) for draw in draws])
