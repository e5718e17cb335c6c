"""The network, or the top of the ranking, streamed into the formats that other programs read."""

from collections.abc import Callable, Iterator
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
from bets_cli.delimited import Column, as_strings, lines, quoted, spreadsheet_lines
from bets_cli.run.atomic import atomic_text
from bets_cli.run.ranking import EFFECTS

ENDS = ["regulator", "target"]
INTERACTIONS = pa.array(EFFECTS.values())  # by sign + 1
GRAPHML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


@dataclass
class Export:
    results: Results
    labels: pd.Index
    top: int | None
    out: Path
    edges: int = 0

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
    with atomic_text(out) as file:
        file.writelines(FORMATS[kind](job))
    return job.edges


def _tsv(job: Export) -> Iterator[str]:
    names, genes = pa.array(job.labels), pa.array(job.results.genes)
    ids = {f"{end}_id": end for end in ENDS if not job.labels.equals(job.results.genes)}
    yield "\t".join([*job.results.schema.names, *ids]) + "\n"
    for batch in job.batches():
        columns = {
            name: names.take(batch[name]) if name in ENDS else batch[name] for name in batch.column_names
        }
        yield spreadsheet_lines(
            pa.table(columns | {name: genes.take(batch[end]) for name, end in ids.items()})
        )


def _ranked(job: Export, header: list[str], separator: str = "\t") -> Iterator[str]:
    names = quoted(job.labels, separator)
    if header:
        yield separator.join(header) + "\n"
    for batch in job.batches([*ENDS, "score"]):
        yield lines([names.take(batch["regulator"]), names.take(batch["target"]), batch["score"]], separator)


def _scenic(job: Export) -> Iterator[str]:
    # pySCENIC takes the separator from the file's suffix.
    return _ranked(job, ["TF", "target", "importance"], "," if job.out.suffix.lower() == ".csv" else "\t")


def _sif(job: Export) -> Iterator[str]:
    names = pa.array(job.labels.str.replace(r"\s", " ", regex=True))  # SIF has no quoting
    for batch in job.batches([*ENDS, "sign"]):
        interaction = INTERACTIONS.take(pc.add(batch["sign"], 1))
        yield lines([names.take(batch["regulator"]), interaction, names.take(batch["target"])])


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
    yield lines(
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
        yield lines([*ends, interaction, *(_data(name, batch[name]) for name in empty), "</edge>"], "")
    yield "</graph>\n</graphml>\n"


def _data(key: str, values: Column) -> Column:
    """A GraphML attribute for each value that is not missing."""
    return pc.binary_join_element_wise(f'<data key="{key}">', as_strings(values), "</data>", "")


def _original_bets(job: Export) -> Iterator[str]:
    columns = OriginalColumns(job.results, job.batches(ENDS))
    plain, names = pa.array(job.labels.str.replace(r'[\s"]', " ", regex=True)), quoted(job.labels)
    yield "\t".join(["Cause-Effect", "Cause", "Effect", *columns.names]) + "\n"
    for batch in job.batches():
        pair = pc.binary_join_element_wise(*(plain.take(batch[end]) for end in ENDS), "-")
        yield lines([pair, *(names.take(batch[end]) for end in ENDS), *columns.of(batch)])


FORMATS: dict[str, Callable[[Export], Iterator[str]]] = {
    "tsv": _tsv,
    "graphml": _graphml,
    "sif": _sif,
    "dream": lambda job: _ranked(job, []),
    "beeline": lambda job: _ranked(job, ["Gene1", "Gene2", "EdgeWeight"]),
    "scenic": _scenic,
    "original-bets": _original_bets,
}
