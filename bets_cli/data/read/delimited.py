"""Text with tabs, commas, semicolons, bars or spaces between its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from bets_cli.data.read.grid import (
    HEAD_ROWS,
    Grid,
    columns_of_rows,
    filled,
    grid_of_rows,
    grid_under_header,
    header_position,
    is_comment,
)
from bets_cli.data.read.limits import check_width
from bets_cli.data.read.text import read_text
from bets_cli.errors import InputError

SEPARATORS = "\t;,| "  # in order of preference: cells often hold the later ones
GEO_END = b"!series_matrix_table_end"
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_HEAD_BYTES = 2**17
_TAIL_LINES = 10


def read_delimited(path: Path) -> Grid:
    data = read_text(path).encode()
    head = _head(data)
    lines = [line.decode().rstrip("\r\n") for line in head]
    end = len(data)
    if "!series_matrix_table_begin" in lines and (end := data.rfind(GEO_END)) < 0:
        raise InputError(f"{path} is cut off: it lacks the line {GEO_END.decode()}. Download it again.")
    try:
        separator = _separator(lines)
        rows = _split(lines, separator)
        start = header_position(rows)
        width = max(map(len, rows[start:]), default=0)
        check_width(str(path), width)
        is_aligned = separator == " " and any("  " in line or line[:1] == " " for line in lines[start + 1 :])
        has_spaced_quotes = any(f'{separator} "' in line for line in lines)
        body = memoryview(data)[sum(map(len, head[: start + 1])) : end]
        if not (is_aligned or has_spaced_quotes) and (columns := _columns(body, separator, width)):
            return grid_under_header(str(path), rows[: start + 1], columns, separator)
        every_line = io.StringIO(data[:end].decode(), newline=None)
        return grid_of_rows(str(path), list(_reader(every_line, separator)), separator)
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Look for a quote that is not closed.") from None


def _head(data: bytes) -> list[bytes]:
    """The first lines: enough to get past any preamble, and few if they are very long."""
    lines: list[bytes] = []
    size = rows = 0
    for match in islice(_LINE.finditer(data), 10 * HEAD_ROWS):
        lines.append(match[0])
        if match[0].strip()[:1] not in b"!#":
            size, rows = size + len(match[0]), rows + 1
        if rows >= HEAD_ROWS or (size > _HEAD_BYTES and rows > 20):
            break
    return lines


def _reader(lines: list[str] | io.StringIO, separator: str) -> Iterator[list[str]]:
    source = (line.strip() for line in lines) if separator == " " else lines
    return csv.reader(source, delimiter=separator, skipinitialspace=True)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [next(_reader([line], separator), []) for line in lines]


def _separator(lines: list[str]) -> str:
    """The first that splits most rows alike, or failing that, splits most rows at all."""
    lines = [line for line in lines if line.strip() and not is_comment([line], 1)]
    shares = {}
    for separator in SEPARATORS:
        if sum(separator in line for line in lines) <= len(lines) / 2:
            continue
        rows = _split(lines, separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # Decimal commas split every row of numbers alike, but not the header.
        if widths and (separator != "," or filled(rows[0]) > 1 or not _spaces_fit(lines)):
            shares[separator] = max(widths.values()) / len(lines)
            if shares[separator] > 0.5:
                return separator
    return max(shares, key=shares.__getitem__, default="\t")


def _spaces_fit(lines: list[str]) -> bool:
    first, *_, last = _split([lines[0], lines[-1]], " ")
    return len(last) > 2 and len(last) - len(first) in (0, 1)


def _columns(body: memoryview, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """A note or a cut-off row at the end need not cost a large table the fast parser."""
    if columns := _even_columns(body, separator, width):
        return columns
    last_lines = _LINE.findall(body[-_HEAD_BYTES:])[1:][-_TAIL_LINES:]
    rows = _split([line.decode().rstrip("\r\n") for line in last_lines], separator)
    if len(body) < _HEAD_BYTES or not rows or max(map(len, rows)) > width:
        return None
    if not (columns := _even_columns(body[: -sum(map(len, last_lines))], separator, width)):
        return None
    parts = zip(columns, columns_of_rows(rows, width), strict=True)
    return [pa.chunked_array([*bulk.chunks, *tail.chunks]) for bulk, tail in parts]


def _even_columns(body: memoryview, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """Arrow's parser is the fast one, but takes only rows of one length."""
    names = [str(index) for index in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(body),
            arrow_csv.ReadOptions(column_names=names, block_size=max(2**22, 2**10 * width)),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
