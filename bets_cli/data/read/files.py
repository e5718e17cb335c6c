"""Any supported file, or a data frame, as a grid."""

import datetime
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bets_cli.data.names import examples, match_names
from bets_cli.data.read.delimited import read_delimited
from bets_cli.data.read.grid import Grid, grid_of_rows
from bets_cli.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
OTHER_FORMATS = (".xls", ".ods", ".rds", ".rdata", ".zip", ".bz2", ".xz")


def read_grid(
    path: Path, suitability: Callable[[Grid], float] = lambda grid: 0, worksheet: str | None = None
) -> Grid:
    """Of a workbook, the named sheet, or else the first of the most suitable."""
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files are not read. Save the table as CSV, TSV or xlsx.")
    try:
        if suffix in WORKBOOKS:
            grid = _read_workbook(path, suitability, worksheet)
        elif suffix in PARQUET:
            grid = _read_parquet(path)
        else:
            grid = read_delimited(path)
    except (BadZipFile, ParseError, KeyError, pa.ArrowException):
        raise InputError(f"{path} is cut off, or is not a {suffix} file. Save or copy it again.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the file.") from None
    if not grid.header:
        raise InputError(f"{path} is empty. Check that it was saved or copied in full.")
    return grid


def grid_of_frame(frame: pd.DataFrame, source: str) -> Grid:
    """The index becomes the first columns, unless it only numbers the rows."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{source} has several header rows. Give it one name a sample, and a sample sheet.")
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    header = ["" if str(name).startswith("Unnamed: ") else str(name).strip() for name in frame.columns]
    columns = [_arrow_column(column) for _, column in frame.items()]
    return Grid(source, header, columns, np.arange(len(frame)) + 1).tidied()


def _arrow_column(column: pd.Series) -> pa.ChunkedArray:
    if pd.api.types.is_numeric_dtype(column):
        return pa.chunked_array([pa.array(column)])
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    texts = pa.array([_cell_text(cell) for cell in distinct], pa.string())
    return pa.chunked_array([texts.take(codes)])


def _cell_text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds() / 3600}h"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)


def _read_parquet(path: Path) -> Grid:
    names = pq.read_schema(path).names
    with pq.ParquetFile(path, read_dictionary=names) as file:
        return grid_of_frame(file.read().to_pandas(), str(path))


def _read_workbook(path: Path, suitability: Callable[[Grid], float], worksheet: str | None) -> Grid:
    import openpyxl

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # about styles, which are unused
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        titles = [sheet.title for sheet in sheets]
        if worksheet is not None:
            (position,) = match_names([worksheet], titles)
            if position < 0:
                raise InputError(f"{path} has no sheet '{worksheet}'. Give one of {examples(titles, 10)}.")
            sheets = [sheets[position]]
        grids = {}
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record them wrongly
            rows = [["" if cell is None else _cell_text(cell) for cell in row] for row in sheet.values]
            width = max(map(len, rows), default=0)
            source = f"{path} (sheet {sheet.title})" if len(titles) > 1 else str(path)
            grids[sheet.title] = grid_of_rows(source, [row + [""] * (width - len(row)) for row in rows])
    best = max(grids, key=lambda title: (bool(grids[title].header), suitability(grids[title])))
    others = examples(title for title in grids if title != best)
    notes = [f"Read the sheet {best} of {path.name}, and not {others}."] if others else []
    return replace(grids[best], notes=[*notes, *grids[best].notes])
