"""A table's cells before they have a meaning, whatever file they came from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bets_cli.data.names import plain
from bets_cli.data.read.limits import check_width
from bets_cli.data.read.numbers import is_number, to_numbers

HEAD_ROWS = 200


@dataclass(frozen=True, eq=False)
class Grid:
    source: str  # what messages call it
    header: list[str]
    columns: list[pa.ChunkedArray]  # text as typed, or numbers; null text lies past the end of a short row
    lines: np.ndarray  # where each row stands in the file
    separator: str = ""
    preamble: list[list[str]] = field(default_factory=list)  # the rows above the header
    notes: list[str] = field(default_factory=list)  # for the account

    def text(self, column: int, rows: int | None = None) -> list[str]:
        return as_text(self.columns[column][:rows]).to_numpy().tolist()

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """(columns, rows), NaN where missing."""

        def place(column: int, row: int) -> str:
            label = as_text(self.columns[0][row : row + 1])[0].as_py()[:40]
            heading = self.header[columns[column]] or columns[column] + 1
            return f"{self.source}, line {self.lines[row]} ({label}), column {heading}"

        return to_numbers([self.columns[column] for column in columns], self.separator, place)

    def find(self, names: Collection[str]) -> int | None:
        """The column that has the earliest of these plain names."""
        headings = [plain(heading) for heading in self.header]
        return next((headings.index(name) for name in names if name in headings), None)

    def frame(self, columns: Sequence[int] | None = None) -> pd.DataFrame:
        """Columns as text, indexed by line."""
        chosen = range(len(self.header)) if columns is None else columns
        frame = pd.DataFrame({index: self.text(index) for index in chosen}, index=self.lines, dtype=object)
        return frame.set_axis([self.header[index] for index in chosen], axis=1)

    def take(self, rows: np.ndarray) -> "Grid":
        """The rows at these ascending positions."""
        if len(rows) == len(self.lines):
            return self
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            columns = [column[rows[0] : rows[-1] + 1] for column in self.columns]
        else:
            indices = pa.array(rows, pa.int64())
            columns = [column.take(indices) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def headless(self) -> "Grid":
        """The same cells, with the header as a first row."""
        columns = [
            pa.chunked_array([[heading], *as_text(column).chunks], pa.string())
            for heading, column in zip(self.header, self.columns, strict=True)
        ]
        return replace(self, columns=columns, lines=np.insert(self.lines, 0, len(self.preamble) + 1))

    def tidied(self) -> "Grid":
        """Without empty rows, notes under the table, repeats of the header, and unnamed empty columns."""
        used = [i for i, name in enumerate(self.header) if name or not _blank(self.columns[i]).all()]
        grid = replace(self, header=[self.header[i] for i in used], columns=[self.columns[i] for i in used])
        if not used:
            return grid.take(np.arange(0))
        first = as_text(grid.columns[0])
        bare = grid._rows_where_rest([""] * len(used), np.arange(len(grid.lines)))
        dropped = np.zeros(len(grid.lines), dtype=bool)
        dropped[bare] = pc.match_substring_regex(first.take(bare), "^(#|```|$)").to_numpy()
        notes = list(self.notes)
        if len(used) > 1:
            like_header = np.flatnonzero(pc.equal(first, grid.header[0]).to_numpy())
            dropped[grid._rows_where_rest(grid.header, like_header)] = True
            last = np.setdiff1d(np.arange(len(dropped)), bare, assume_unique=True).max(initial=-1)
            for row in bare[(bare > last) & ~dropped[bare]]:
                if " " in first[row].as_py():
                    dropped[row] = True
                    notes.append(f"Skipped the note on line {grid.lines[row]} of {self.source}.")
            for row in np.flatnonzero(~dropped)[-1:]:
                if plain(first[row].as_py()) in ("total", "totals", "grandtotal", "sum"):
                    dropped[row] = True
                    notes.append(f"Skipped the totals on line {grid.lines[row]} of {self.source}.")
        return replace(grid.take(np.flatnonzero(~dropped)), notes=notes)

    def _rows_where_rest(self, cells: list[str], rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that hold `cells` in all columns but the first."""
        for cell, column in zip(cells[1:], self.columns[1:], strict=True):
            if not rows.size:
                break
            part = column if len(rows) == len(column) else column.take(rows)
            rows = rows[pc.equal(as_text(part), cell).to_numpy() if cell else _blank(part)]
        return rows


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))


def _blank(column: pa.ChunkedArray) -> np.ndarray:
    is_text = pa.types.is_string(column.type)
    return (pc.equal(as_text(column), "") if is_text else column.is_null()).to_numpy()


def filled(row: Sequence[str]) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def is_comment(row: Sequence[str], width: int) -> bool:
    """A header may start with # too, but then it is as wide as the table."""
    start = row[0].lstrip() if row else ""
    is_remark = start.startswith("#") and (filled(row) != width or width == 1)
    return is_remark or start.startswith(("!", "```", "sep="))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = [width for row in rows if (width := filled(row)) and not is_comment(row, 0)]
    return int(np.quantile(widths, 0.6, method="higher")) if widths else 0


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is about as full as the table's rows. Titles and comments above it are not."""
    width = usual_width(rows)
    least = 1 if width == 1 else max(2, min(width - 1, width * 3 // 4 + 1))
    candidates = (i for i, row in enumerate(rows) if filled(row) >= least and not is_comment(row, width))
    full = list(islice(candidates, 3))
    if len(full) > 2 and _is_title([rows[index] for index in full], gap=full[1] - full[0] > 1):
        return full[1]
    return full[0] if full else next((index for index, row in enumerate(rows) if filled(row)), 0)


def _is_title(rows: list[Sequence[str]], gap: bool) -> bool:
    """Whether the first of three fairly full rows stands above the real header."""
    first, second, third = rows
    has_numbers = [any(map(is_number, row)) for row in (second, third)]
    is_shorter = filled(first) < filled(second)
    if has_numbers == [False, True] and (is_shorter or first[0].lstrip().startswith("#")):
        return True
    is_phrase = filled(first) == 1 and " " in "".join(first).strip()
    return gap and (is_shorter or is_phrase) and not has_numbers[0]


def columns_of_rows(rows: Sequence[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    cells = pa.array([cell for row in rows for cell in (*row, *[None] * (width - len(row)))], pa.string())
    return [pa.chunked_array([cells.take(np.arange(index, len(cells), width))]) for index in range(width)]


def grid_of_rows(source: str, rows: Sequence[Sequence[str]], separator: str = "") -> Grid:
    start = header_position(rows[:HEAD_ROWS])
    width = max(map(len, rows[start:]), default=0)
    check_width(source, width, len(rows))
    return grid_under_header(source, rows[: start + 1], columns_of_rows(rows[start + 1 :], width), separator)


def grid_under_header(
    source: str, top: Sequence[Sequence[str]], columns: list[pa.ChunkedArray], separator: str
) -> Grid:
    """`top` holds the file's rows down to the header."""
    if not (columns and filled(top[-1])):
        return Grid(source, [], [], np.arange(0))
    header = [cell.strip() for cell in top[-1]]
    header[0] = header[0].lstrip("# ") if len(columns) > 1 else header[0]
    # R's write.table gives the row names no heading.
    if len(header) < len(columns) and header[0] and _blank(columns[len(header)]).mean() < 0.5:
        header.insert(0, "")
    header += [""] * (len(columns) - len(header))
    lines = np.arange(len(columns[0])) + len(top) + 1
    return Grid(source, header, columns, lines, separator, [list(row) for row in top[:-1]]).tidied()
