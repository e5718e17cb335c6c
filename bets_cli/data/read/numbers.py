"""Cells to numbers, with decimal points or commas."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bets_cli.errors import InputError

MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "nd", "n.d.", "-", "--", ".", "?")
SAMPLED_CELLS = 20_000
BLOCK_CELLS = 2**20
MOST_THREADS = 4  # this runs on login nodes
_GROUPING = " '\u2019\u00a0\u202f"
_NUMBER = re.compile(rf"[-+\u2212]?[.,]?\d[\d.,{_GROUPING}]*(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def holds_text(column: pa.ChunkedArray) -> bool:
    """Whether a column is one of labels, and not one of numbers with a slip in it."""
    if not pa.types.is_string(column.type):
        return False
    first = column[0].as_py() if len(column) else None
    if first and is_number(first) and is_number(column[-1].as_py() or ""):
        return False
    cells = [cell for cell in column[:1000].to_pylist() if cell and not is_missing(cell)]
    return sum(map(is_number, cells)) < len(cells) / 2


def to_numbers(
    columns: Sequence[pa.ChunkedArray], separator: str, place: Callable[[int, int], str]
) -> np.ndarray:
    """(columns, rows), NaN where missing. `place(column, row)` names a cell for a message."""
    rows = len(columns[0])
    values = np.empty((len(columns), rows))
    texts = [index for index, column in enumerate(columns) if pa.types.is_string(column.type)]
    for index in set(range(len(columns))).difference(texts):
        values[index] = columns[index].cast(pa.float64(), safe=False).to_numpy()
    mark = _decimal_mark(columns, texts, separator, place)
    step = max(BLOCK_CELLS // max(rows, 1), 1)

    def fill(start: int) -> None:
        block = texts[start : start + step]
        cells = pa.chunked_array([chunk for index in block for chunk in columns[index].chunks], pa.string())
        numbers, bad = _convert(cells, mark)
        if bad is not None:
            cell, where = cells[bad].as_py(), place(block[bad // rows], bad % rows)
            if cell is None:
                raise InputError(f"{where}: the row ends early. If the file is cut off, copy it again.")
            raise InputError(f"{where}: '{cell[:40]}' is not a number. Correct it, or write NA.")
        values[block] = numbers.reshape(len(block), rows)

    with ThreadPoolExecutor(min(pa.cpu_count(), MOST_THREADS)) as threads:
        list(threads.map(fill, range(0, len(texts), step)))
    if np.isinf(values).any():
        column, row = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{place(column, row)}: the value is infinite. If it is a log of 0, give the unlogged table; "
            "or write NA."
        )
    return values


def _convert(cells: pa.ChunkedArray, mark: str | None) -> tuple[np.ndarray, int | None]:
    """The numbers, or the position of the first cell that is none. No `mark` means plain spelling."""
    if cells.null_count:
        return np.empty(0), pc.index(cells.is_null(), True).as_py()
    if mark is None:
        try:
            return cells.cast(pa.float64()).to_numpy(), None
        except pa.ArrowInvalid:
            mark = "."
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING)), None, cells)
    grouping = f"[{_GROUPING}{',' if mark == '.' else '.'}]"
    grouped = pc.match_substring_regex(
        cells, rf"^[-+\x{{2212}}]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark}]\d*)?$"
    )
    if pc.any(grouped).as_py():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
    cells = pc.replace_substring(pc.replace_substring(cells, "\u2212", "-"), mark, ".")
    try:
        return cells.cast(pa.float64()).to_numpy(), None
    except pa.ArrowInvalid:
        return np.empty(0), pc.index(pc.match_substring_regex(cells, _PLAIN_NUMBER), False).as_py()


def _decimal_mark(
    columns: Sequence[pa.ChunkedArray], texts: list[int], separator: str, place: Callable[[int, int], str]
) -> str | None:
    """Judged from the whole table, since 1,234 alone may be either a thousand or about one."""
    chosen = texts[:: len(texts) // 100 + 1]
    rows = np.arange(0, len(columns[0]), len(columns[0]) * len(chosen) // SAMPLED_CELLS + 1)
    cells = {
        cell.strip().lstrip("+-\u2212"): (index, int(row))
        for index in chosen
        for row, cell in zip(rows, columns[index].take(rows).to_pylist(), strict=True)
        if cell and is_number(cell)
    }
    last_marks = {cell: max(".,", key=cell.rfind) for cell in cells if "." in cell or "," in cell}
    if not last_marks:
        return None
    thousands = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
    proven = [mark for cell, mark in last_marks.items() if not thousands.fullmatch(cell)]
    if proven:
        return "," if proven.count(",") > len(proven) / 2 else None
    example, mark = next(iter(last_marks.items()))
    as_decimal, as_thousands = (None, ",") if mark == "." else (",", ".")
    whole = [cell for cell in cells if cell not in last_marks and cell != "0"]
    if any(cell.count(mark) > 1 for cell in last_marks) or min(len(whole), len(last_marks)) >= 30:
        return as_thousands
    if not whole or max(map(len, whole)) > 3:
        return as_decimal
    if any(cell.endswith("0") for cell in last_marks):  # what writes 50 without decimals does not write 1.000
        return as_thousands
    if mark == "." and separator != ";":
        return as_decimal
    raise InputError(
        f"{place(*cells[example])}: in '{example}', '{mark}' may mark decimals or thousands. "
        "Save the file with decimal points and no thousands separators."
    )
