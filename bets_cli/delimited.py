"""Columns to lines of text, in bulk. A name is quoted or guarded once, however many rows have it."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"

Column: TypeAlias = pa.Array | pa.ChunkedArray


def lines(cells: Iterable[str | Column], separator: str = "\t") -> str:
    """A line for each row of these columns. A missing number is an empty cell."""
    texts = (cell if isinstance(cell, str) else as_strings(cell) for cell in cells)
    rows = pc.binary_join_element_wise(*texts, separator, null_handling="replace")
    return "\n".join([*rows.to_pylist(), ""])


def as_strings(column: Column) -> Column:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string())


def quoted(names: Iterable[str], separator: str = "\t") -> pa.Array:
    special = re.compile(f'["\r\n{separator}]')
    cells = ['"' + name.replace('"', '""') + '"' if special.search(name) else name for name in names]
    return pa.array(cells, pa.string())


def spreadsheet_lines(table: pa.Table) -> str:
    """Tab-separated rows, with an apostrophe before any text that a spreadsheet would evaluate."""
    return lines(map(_spreadsheet_cells, table.columns))


def _spreadsheet_cells(column: pa.ChunkedArray) -> Column:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    coded, formula = column.cast(pa.string()).combine_chunks().dictionary_encode(), re.compile(FORMULA_START)
    return quoted(formula.sub("'", name) for name in coded.dictionary.to_pylist()).take(coded.indices)
