"""The network, or the top of the ranking, in the formats that other programs read.

Rows are streamed, and each gene's name is quoted or escaped once, however many edges it has.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bets_cli.analysis.original_format import OriginalColumns
from bets_cli.analysis.pairs import positions
from bets_cli.analysis.results import Results
from bets_cli.run.atomic import atomic_path
from bets_cli.spreadsheet import FORMULA_START

ENDS = ["regulator", "target"]
INTERACTIONS = pa.array(["represses", "regulates", "activates"])  # by sign
GRAPHML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"

Text = str | pa.Array | pa.ChunkedArray


@dataclass
class Export:
    results: Results
    labels: pd.Index
    top: int | None
    out: Path
    edges: int = 0

    @property
    def relabelled(self) -> bool:
        return not self.labels.equals(self.results.genes)

    def batches(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """The chosen edges, with genes as positions."""
        self.edges = 0
        for batch in self.results.chosen(columns, self.top):
            self.edges += len(batch)
            for end in ENDS:
                place = batch.schema.get_field_index(end)
                batch = batch.set_column(place, end, [positions(batch[end], self.results.genes)])
            yield batch


def write_edges(results: Results, kind: str, out: Path, labels: pd.Index, top: int | None = None) -> int:
    """Write the significant edges, or the `top` rows of the ranking, and return how many they are."""
    job = Export(results, labels, top, out)
    with atomic_path(out) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(FORMATS[kind](job))
    return job.edges


def _lines(cells: Iterable[Text], separator: str = "\t") -> str:
    """A line for each row of these columns. A missing number is an empty cell."""
    texts = (cell if isinstance(cell, str) else _text(cell) for cell in cells)
    rows = pc.binary_join_element_wise(*texts, separator, null_handling="replace")
    return "\n".join([*rows.to_pylist(), ""])


def _text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string())


def _quoted(names: Iterable[str], separator: str = "\t") -> pa.Array:
    special = re.compile(f'["\r\n{separator}]')
    return pa.array(['"' + name.replace('"', '""') + '"' if special.search(name) else name for name in names])


def _tsv(job: Export) -> Iterator[str]:
    names, genes = (
        _quoted(index.str.replace(FORMULA_START, "'", regex=True))
        for index in (job.labels, job.results.genes)
    )
    extra = ENDS if job.relabelled else []
    yield "\t".join([*job.results.schema.names, *(f"{end}_id" for end in extra)]) + "\n"
    for batch in job.batches():
        cells = [
            names.take(column) if name in ENDS else _as_in_network_tsv(column)
            for name, column in zip(batch.column_names, batch.columns, strict=True)
        ]
        yield _lines([*cells, *(genes.take(batch[end]) for end in extra)])


def _as_in_network_tsv(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(column, "True", "False") if pa.types.is_boolean(column.type) else column


def _ranked(job: Export, header: list[str], separator: str = "\t") -> Iterator[str]:
    names = _quoted(job.labels, separator)
    if header:
        yield separator.join(header) + "\n"
    for batch in job.batches([*ENDS, "score"]):
        yield _lines([names.take(batch["regulator"]), names.take(batch["target"]), batch["score"]], separator)


def _scenic(job: Export) -> Iterator[str]:
    # pySCENIC takes the separator from the file's suffix.
    return _ranked(job, ["TF", "target", "importance"], "," if job.out.suffix.lower() == ".csv" else "\t")


def _sif(job: Export) -> Iterator[str]:
    names = pa.array(job.labels.str.replace(r"\s", " ", regex=True))  # SIF has no quoting
    for batch in job.batches([*ENDS, "sign"]):
        interaction = INTERACTIONS.take(pc.add(batch["sign"], 1))
        yield _lines([names.take(batch["regulator"]), interaction, names.take(batch["target"])])


def _graphml(job: Export) -> Iterator[str]:
    names, genes = (
        pa.array(map(escape, index.str.replace(NOT_IN_XML, "\ufffd", regex=True)))
        for index in (job.labels, job.results.genes)
    )
    empty = job.results.schema.empty_table().drop_columns(ENDS).to_pandas()
    keys = {"name": ("node", "string"), "gene_id": ("node", "string"), "interaction": ("edge", "string")}
    keys |= {name: ("edge", GRAPHML_TYPES[empty[name].dtype.kind]) for name in empty}
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for key, (owner, kind) in keys.items():
        yield f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    used = np.zeros(len(names), dtype=bool)
    for batch in job.batches(ENDS):
        used[batch["regulator"].to_numpy()] = used[batch["target"].to_numpy()] = True
    nodes = names.filter(used)
    yield _lines(
        ['<node id="', nodes, '">', _data("name", nodes), _data("gene_id", genes.filter(used)), "</node>"], ""
    )
    for batch in job.batches():
        ends = [
            '<edge source="',
            names.take(batch["regulator"]),
            '" target="',
            names.take(batch["target"]),
            '">',
        ]
        interaction = _data("interaction", INTERACTIONS.take(pc.add(batch["sign"], 1)))
        yield _lines([*ends, interaction, *(_data(name, batch[name]) for name in empty), "</edge>"], "")
    yield "</graph>\n</graphml>\n"


def _data(key: str, values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A GraphML attribute for each value that is not missing."""
    return pc.binary_join_element_wise(f'<data key="{key}">', _text(values), "</data>", "")


def _original_bets(job: Export) -> Iterator[str]:
    columns = OriginalColumns(job.results, job.batches(ENDS))
    plain, names = pa.array(job.labels.str.replace(r'[\s"]', " ", regex=True)), _quoted(job.labels)
    yield "\t".join(["Cause-Effect", "Cause", "Effect", *columns.names]) + "\n"
    for batch in job.batches():
        pair = pc.binary_join_element_wise(*(plain.take(batch[end]) for end in ENDS), "-")
        yield _lines([pair, *(names.take(batch[end]) for end in ENDS), *columns.of(batch)])


FORMATS: dict[str, Callable[[Export], Iterator[str]]] = {
    "tsv": _tsv,
    "graphml": _graphml,
    "sif": _sif,
    "dream": lambda job: _ranked(job, []),
    "beeline": lambda job: _ranked(job, ["Gene1", "Gene2", "EdgeWeight"]),
    "scenic": _scenic,
    "original-bets": _original_bets,
}
