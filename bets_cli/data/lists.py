"""Gene lists, edge lists and other small tables."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.names import examples, plain, repeated
from bets_cli.data.read.files import read_grid
from bets_cli.data.read.grid import Grid
from bets_cli.data.read.headings import GENE
from bets_cli.data.read.numbers import is_missing, is_number
from bets_cli.errors import InputError

LIST_HEADINGS = (*GENE, "regulator", "regulators", "target", "targets", "tfs", "transcriptionfactor")
EDGE_HEADINGS = (
    ("regulator", "target"),
    ("officialsymbolinteractora", "officialsymbolinteractorb"),
    ("sourcegenesymbol", "targetgenesymbol"),
    ("cause", "effect"),
    ("gene1", "gene2"),
    ("genea", "geneb"),
    ("source", "target"),
    ("from", "to"),
    ("tf", "target"),
    ("tf", "gene"),
    ("tf", "targetgene"),
    ("regulator", "targetgene"),
    ("regulatorygene", "targetgene"),
    ("transcriptionfactor", "target"),
    ("node1", "node2"),
    ("protein1", "protein2"),
    ("parent", "child"),
)
WEIGHT_HEADINGS = ("weight", "edgeweight", "confidence", "importance", "combinedscore", "value", "edge")
SIGN_HEADINGS = ("sign", "type", "mor", "mode", "regulation", "interaction", "direction")
SIGNS = {
    **dict.fromkeys(["+", "+1", "1", "1.0", "activation", "activates", "activator", "up", "positive"], 1),
    **dict.fromkeys(["-", "\u2212", "-1", "-1.0", "repression", "represses", "repressor", "down"], -1),
    **dict.fromkeys(["inhibition", "inhibits", "negative"], -1),
}
RELATIONS = (*(word for word in SIGNS if not is_number(word)), "pd", "pp", "regulates", "interacts")
UNSIGNED = ("", "?", "+-", "-+", "+/-", "unknown", "dual", "na")


def read_text_table(path: Path, header: bool = True) -> pd.DataFrame:
    """A table as text. Without a header, its columns are numbered from 0."""
    grid = read_grid(path, _size)
    frame = grid.frame() if header else grid.headless().frame().set_axis(range(len(grid.header)), axis=1)
    return frame.reset_index(drop=True)


def read_matrix(path: Path) -> pd.DataFrame:
    """Numbers, with names in the first column and in the header. Missing values are NaN."""
    grid = read_grid(path, _size)
    names = grid.text(0)
    if len(grid.header) < 2 or not names:
        raise InputError(f"{path} needs a header, names in its first column, and numbers beside them.")
    if twice := repeated(names) or repeated(grid.header[1:]):
        raise InputError(f"{path} names {examples(twice)} more than once. Keep one of each.")
    return pd.DataFrame(grid.numbers(range(1, len(grid.header))).T, index=names, columns=grid.header[1:])


def read_gene_list(path: Path) -> list[str]:
    """Names, one a line or all on one line; of a table, the column of genes, or else the first."""
    grid = read_grid(path, _size)
    column = grid.find(LIST_HEADINGS)
    if column is not None:
        names = grid.text(column)
    elif not len(grid.lines):
        names = grid.header
    else:
        grid = grid.headless()
        labels = [name for name in grid.text(0) if name]
        is_numbered = len(grid.header) > 1 and labels == [str(row + 1) for row in range(len(labels))]  # by R
        names = grid.text(1)[-len(labels) :] if is_numbered else grid.text(0)
    if not any(names):
        raise InputError(f"{path} lists no genes. Write one name a line.")
    return list(dict.fromkeys(_unguarded(pd.Series([name for name in names if name]))))


def read_edge_list(path: Path) -> pd.DataFrame:
    """Columns regulator, target, weight (0: listed as absent) and sign (0: unknown)."""
    grid = read_grid(path, _size)
    if len(grid.header) < 2:
        raise InputError(f"{path} has one column. An edge list needs a regulator and a target on each line.")
    headings = [plain(heading) for heading in grid.header]
    named = next((pair for pair in EDGE_HEADINGS if set(pair) <= set(headings)), None)
    if named:
        ends = [headings.index(heading) for heading in named]
        # BioGRID's score is of many kinds, and mostly absent.
        weights = WEIGHT_HEADINGS if "interactor" in named[0] else (*WEIGHT_HEADINGS, "score")
        weight_column, sign_column = grid.find(weights), grid.find(SIGN_HEADINGS)
        if len(headings) == 3 and ends == [0, 1] and weight_column is None and _is_numeric(grid, 2):
            weight_column = 2
    else:
        grid, ends, weight_column, sign_column = _by_position(grid)
    regulators, targets = (_unguarded(pd.Series(grid.text(end), dtype=object)) for end in ends)
    if (lacking := (regulators == "") | (targets == "")).any():
        line = grid.lines[lacking.argmax()]
        raise InputError(f"{path}, line {line}: an edge needs a regulator and a target. Complete the line.")
    weight = np.ones(len(grid.lines))
    if weight_column is not None and len(weight):
        weight = grid.numbers([weight_column])[0]
        if np.isnan(weight).any():
            line = grid.lines[np.isnan(weight).argmax()]
            raise InputError(f"{path}, line {line}: the weight is missing. Give every edge one, or none.")
    sign = np.sign(weight) if (weight < 0).any() else np.zeros(len(weight))
    if sign_column is not None and sign_column != weight_column:
        sign = np.array([SIGNS.get(cell.lstrip("'").lower(), 0) for cell in grid.text(sign_column)])
    return pd.DataFrame(
        {"regulator": regulators, "target": targets, "weight": np.abs(weight), "sign": sign.astype(np.int8)}
    )


def _by_position(grid: Grid) -> tuple[Grid, list[int], int | None, int | None]:
    """The rows of edges, and the columns of their ends, weights and signs, where no heading tells."""
    if len(grid.header) == 3 and _is_relation(grid.headless().text(1)):
        return grid.headless(), [0, 2], None, 1
    extra = range(2, min(len(grid.header), 4))
    numeric = [column for column in extra if _is_numeric(grid, column)]
    signed = [column for column in extra if column not in numeric and _is_signs(grid.text(column))]
    is_an_edge = not {*grid.text(0), *grid.text(1)}.isdisjoint(grid.header[:2])
    has_header = not is_an_edge and any(_is_heading(grid.header[column]) for column in numeric + signed)
    grid = grid if has_header and len(grid.lines) else grid.headless()
    return grid, [0, 1], next(iter(numeric), None), next(iter(signed + numeric[1:]), None)


def _is_heading(cell: str) -> bool:
    return cell[:1].isalpha() and not (is_missing(cell) or _is_signs([cell]) or cell.lower() == "inf")


def _is_numeric(grid: Grid, column: int) -> bool:
    cells = grid.text(column, 1000) or [grid.header[column]]
    return sum(map(is_number, cells)) > len(cells) / 2


def _is_signs(cells: list[str]) -> bool:
    return all(cell.lstrip("'").lower() in (*SIGNS, *UNSIGNED) for cell in set(cells))


def _is_relation(cells: list[str]) -> bool:
    """Cytoscape's SIF has the kind of edge between its ends."""
    return all(cell.lower() in RELATIONS for cell in set(cells))


def _unguarded(names: pd.Series) -> pd.Series:
    """Without the apostrophe that our own tables put before a name that looks like a formula."""
    return names.str.replace(re.compile(r"^'(?=[=+\-@])"), "", regex=True)


def _size(grid: Grid) -> int:
    return len(grid.lines)
