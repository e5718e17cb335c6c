"""A finished run folder, as every analysis reads it. The ranking is streamed: it may have 20 million rows."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bets_cli.data import store
from bets_cli.data.timecourse import Prepared
from bets_cli.errors import InputError
from bets_cli.run.folder import CONFIG, EDGES, MANIFEST, NETWORK, SUMMARY, RunFolder, is_whole
from bets_cli.run.ranking import BATCH_ROWS
from bets_cli.run.status import run_status


class Results:
    """Needs the manifest, the data, the ranking and the summary. Shards may have been left behind."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = RunFolder.open(path)
        self.settings = self.folder.settings
        if not (is_whole(path / EDGES) and (path / SUMMARY).exists()):
            command = run_status(self.folder)["next"]
            remedy = f"Run `{command}` first." if command else "Make it again."
            raise InputError(f"{path} has no finished network. {remedy}")
        self.summary: dict[str, Any] = json.loads((path / SUMMARY).read_bytes())

    @cached_property
    def data(self) -> Prepared:
        return store.load(self.path)

    @cached_property
    def genes(self) -> pd.Index:
        return pd.Index(self.data.course.genes)

    @property
    def regulators(self) -> pd.Index:
        """The genes that the run allowed as regulators."""
        return self.genes[self.data.regulators]

    @property
    def targets(self) -> pd.Index:
        return self.genes[self.data.targets]

    @property
    def inputs(self) -> list[Path]:
        return [Path(source["path"]) for source in self.folder.manifest.get("inputs", [])]

    @cached_property
    def schema(self) -> pa.Schema:
        return pq.read_schema(self.path / EDGES)

    def ranking(self, columns: Sequence[str] | None = None, top: int | None = None) -> Iterator[pa.Table]:
        """The ranking, or its `top` rows, best first, in batches; at least one, which may be empty."""
        with pq.ParquetFile(self.path / EDGES, pre_buffer=False) as file:
            left = file.metadata.num_rows if top is None else min(top, file.metadata.num_rows)
            if left == 0:
                yield self.schema.empty_table().select(columns or self.schema.names)
                return
            for batch in file.iter_batches(min(left, BATCH_ROWS), columns=columns, use_threads=False):
                yield pa.Table.from_batches([batch.slice(0, left)])
                left -= len(batch)
                if left <= 0:
                    return

    def significant(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The network's edges, likewise."""
        wanted, left = list(columns or self.schema.names), self.summary["edges"]
        for batch in self.ranking(list(dict.fromkeys([*wanted, "significant"]))):
            edges = batch.filter(batch["significant"]).select(wanted)
            yield edges
            left -= len(edges)
            if left <= 0:
                return

    def chosen(self, columns: Sequence[str] | None = None, top: int | None = None) -> Iterator[pa.Table]:
        """The network, or with `top` that many rows of the ranking, significant or not."""
        return self.significant(columns) if top is None else self.ranking(columns, top)

    def edges(self, columns: Sequence[str] | None = None, top: int | None = None) -> pd.DataFrame:
        """What `chosen` gives, as one frame."""
        return pa.concat_tables(self.chosen(columns, top)).to_pandas()

    def edges_to_test(self, top: int | None) -> pd.DataFrame:
        """The regulator, target and sign of the chosen edges, of which there must be some."""
        edges = self.edges(["regulator", "target", "sign"], top)
        if edges.empty:
            remedy = "Its ranking is empty too." if top else "Give --top N to test the N best pairs."
            raise InputError(f"{self.path} has no significant edge. {remedy}")
        return edges

    def protect(self, out: Path | None, *inputs: Path | None) -> None:
        """Refuse to write over a file that the run, or this command, reads."""
        if out is None or not out.exists():
            return
        own = [MANIFEST, CONFIG, NETWORK, SUMMARY, *(path.name for path in self.path.glob("*.parquet"))]
        for path in [*(self.path / name for name in own), *self.inputs, *filter(None, inputs)]:
            if path.exists() and out.samefile(path):
                raise InputError(f"{out} is an input or a part of the run. Write to another file.")

    def optional_table(self, name: str) -> pd.DataFrame | None:
        """A small table that only some runs have, such as the tuning surface."""
        path = self.path / name
        return pq.read_table(path).to_pandas() if path.exists() else None
