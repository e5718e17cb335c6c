"""Which way a grid lies: genes in rows, samples in rows, or a row for each value."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bets_cli.data.names import counted, examples, match_names, plain
from bets_cli.data.read import headings
from bets_cli.data.read.grid import Grid
from bets_cli.data.read.limits import check_size
from bets_cli.data.read.long import read_long
from bets_cli.data.read.numbers import holds_text, is_number
from bets_cli.data.read.table import Sheet, Table, name_samples
from bets_cli.data.read.times import is_time
from bets_cli.errors import InputError

# HTSeq's and STAR's tallies of reads that went to no gene
_SUMMARY_ROW = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")
_CORNER = re.compile("gene|id|name|probe|symbol|time|sample|feature|transcript|locus|^$")


@dataclass(frozen=True)
class Hints:
    """What the user's other files and options tell about the table."""

    samples: list[str]
    genes: list[str]
    time_column: str | None
    label_columns: list[str]


def read_layout(grid: Grid, hints: Hints, account: list[str]) -> Table:
    if len(grid.header) < 2 or not len(grid.lines):
        found = "no rows under its header" if len(grid.header) > 1 else "only one column"
        raise InputError(f"{grid.source} has {found}. It may be cut off, or not be an expression table.")
    time = _time_column(grid, hints)
    if table := read_long(grid, time, hints.label_columns):
        return table
    if time is not None or _is_transposed(grid, hints):
        return _samples_in_rows(grid, time, hints)
    return _genes_in_rows(grid, account)


def _time_column(grid: Grid, hints: Hints) -> int | None:
    named = grid.find([plain(hints.time_column)]) if hints.time_column else None
    if named is not None:
        return named
    ranks = [headings.time_rank(heading) for heading in grid.header]
    best = int(np.argmax(ranks))
    if not ranks[best] or (ranks[best] == 1 and best > 5):
        return None
    # "Time" may also stand in the corner, over the genes, to say what the header holds.
    cells = grid.text(best, 20)
    is_corner = best == 0 and sum(map(is_time, cells)) <= len(cells) / 2 and is_time(grid.header[-1])
    return None if is_corner else best


def _is_transposed(grid: Grid, hints: Hints) -> bool:
    def found(names: list[str], among: list[str]) -> int:
        return int((match_names(set(among), set(names)) >= 0).sum())

    down, across = grid.text(0), grid.header[1:]
    if found(hints.samples, across) > len(set(across)) / 2:
        return False
    if found(hints.samples, down) > len(down) / 2:
        return True
    return found(hints.genes, across) > 0 and not found(hints.genes, down)


def _samples_in_rows(grid: Grid, time: int | None, hints: Hints) -> Table:
    named = {*map(plain, hints.label_columns), *headings.STIMULUS, "sample", "sampleid"}
    usual = {*headings.CONDITION, *headings.LOOSE_CONDITION, *headings.REPLICATE, "batch"}

    def is_label(column: int) -> bool:
        heading = plain(grid.header[column])
        if column == time or heading in named or (column == 0 and (time is None or not heading)):
            return True
        if heading in usual or headings.time_rank(heading) > 2:  # but E. coli has a gene called rep
            cells = grid.text(column)
            return len(set(cells)) <= len(cells) / 2 or holds_text(grid.columns[column])
        return False

    labels = set(filter(is_label, range(len(grid.header))))
    genes = _between_text(grid, [column for column in range(len(grid.header)) if column not in labels])
    check_size(grid.source, len(genes), len(grid.lines))
    others = sorted(set(range(len(grid.header))).difference(genes))
    name = grid.find(("sample", "sampleid", "samplename"))
    if name is None and time != 0 and (time is None or not plain(grid.header[0])):
        name = 0
    names = [f"line {line}" for line in grid.lines] if name is None else grid.text(name)
    return Table(
        grid.source,
        _named(grid, genes),
        np.ascontiguousarray(grid.numbers(genes).T),
        name_samples(names),
        None if time is None else Sheet(grid.source, grid.frame(others), grid.separator),
        is_stacked=time is not None,
    )


def _genes_in_rows(grid: Grid, account: list[str]) -> Table:
    gene = _gene_column(grid)
    others = [column for column in range(len(grid.header)) if column != gene and (column or grid.header[0])]
    samples = _between_text(grid, [i for i in others if plain(grid.header[i]) not in headings.ANNOTATION])
    check_size(grid.source, len(grid.lines), len(samples))
    names, genes = _named(grid, samples), grid.text(gene)
    if all(map(is_number, names)) and _is_gene_name(grid.header[gene], names):
        raise InputError(
            f"{grid.source} seems to have no header: it starts with {examples(grid.header)}. "
            "Add a first line with `gene` and then the samples' names or times."
        )
    if "" in genes:
        raise InputError(f"{grid.source}, line {grid.lines[genes.index('')]}: no gene name. Add one.")
    if all(map(is_number, genes)) and not all(map(str.isdigit, genes)):
        raise InputError(
            f"{grid.source} has no gene names in its first column ({examples(genes)}). Put them there; or "
            "if each row is a time, call the column of times `Time`."
        )
    if skipped := [grid.header[i] for i in sorted(set(others).difference(samples))]:
        account.append(f"Skipped {counted(len(skipped), 'column')} of annotation: {examples(skipped, 6)}.")
    if summaries := [row for row, name in enumerate(genes) if _SUMMARY_ROW.fullmatch(name)]:
        account.append(f"Skipped rows that are not genes: {examples(genes[row] for row in summaries)}.")
        grid = grid.take(np.delete(np.arange(len(genes)), summaries))
    titles, sheet = _geo_labels(grid, names)
    return Table(grid.source, grid.text(gene), grid.numbers(samples), name_samples(names, titles), sheet)


def _gene_column(grid: Grid) -> int:
    """The first, unless that only numbers the rows, as R and pandas do, or is a sample."""
    corner = plain(grid.header[0])
    if holds_text(grid.columns[0]) or (corner and _CORNER.search(corner) and corner.isalpha()):
        return 0
    if not corner and holds_text(grid.columns[1]) and plain(grid.header[1]) not in headings.ANNOTATION:
        return 1
    return grid.find(headings.GENE) or 0


def _geo_labels(grid: Grid, names: list[str]) -> tuple[list[str] | None, Sheet | None]:
    """A series matrix's sample titles, and its characteristics (`time: 2 h`) if they include times."""
    rows = [row for row in grid.preamble if len(row) == len(names) + 1]
    titles = next((row[1:] for row in rows if row[0] == "!Sample_title"), None)
    described = zip(*(row[1:] for row in rows if row[0].startswith("!Sample_characteristics")), strict=True)
    cells = pd.DataFrame([dict(cell.split(": ", 1) for cell in own if ": " in cell) for own in described])
    has_times = any(map(headings.time_rank, cells.columns))
    return titles, Sheet(grid.source, cells.fillna("").set_axis(names), "\t") if has_times else None


def _is_gene_name(corner: str, numbers: list[str]) -> bool:
    """Whether a header of numbers is really the first gene's row."""
    if _CORNER.search(plain(corner)):
        return False
    padded = [number.partition(".")[0].zfill(20) for number in numbers]
    is_orderly = padded == sorted(padded) or len(set(numbers)) <= len(numbers) / 2
    return not is_orderly or any(map(str.isdigit, corner))


def _between_text(grid: Grid, columns: list[int]) -> list[int]:
    """Columns of text before or after the numbers are labels. Among the numbers, they are a fault."""
    numeric = (index for index, column in enumerate(columns) if not holds_text(grid.columns[column]))
    start = next(numeric, None)
    if start is None:
        raise InputError(
            f"{grid.source} has no columns of numbers: line {grid.lines[0]} holds "
            f"{examples(grid.text(column, 1)[0] for column in range(len(grid.header)))}. "
            "Give an expression table with one header row."
        )
    end = next(i for i in reversed(range(len(columns))) if not holds_text(grid.columns[columns[i]]))
    return columns[start : end + 1]


def _named(grid: Grid, columns: list[int]) -> list[str]:
    names = [grid.header[column] for column in columns]
    if "" in names:
        column = columns[names.index("")]
        line = next(line for line, cell in zip(grid.lines, grid.text(column), strict=True) if cell)
        raise InputError(
            f"{grid.source}, line {line}: column {column + 1} has a value but no heading. "
            "Name the column, or remove the extra cell."
        )
    return names
