"""The expression files that the user names, as one table."""

from pathlib import Path

import numpy as np

from bets_cli.data.names import counted, examples, repeated
from bets_cli.data.read.files import PARQUET, WORKBOOKS, grid_of_frame, read_grid
from bets_cli.data.read.grid import Grid
from bets_cli.data.read.layouts import Hints, read_layout
from bets_cli.data.read.limits import check_size
from bets_cli.data.read.numbers import holds_text
from bets_cli.data.read.table import Sheet, Table, joined, name_samples, with_distinct_genes
from bets_cli.data.read.text import read_text
from bets_cli.data.settings import DataSettings
from bets_cli.errors import InputError

LIST_BYTES = 2**20
TABLE_SUFFIXES = (".txt", ".tsv", ".csv", ".tab", ".gz", ".h5ad", *WORKBOOKS, *PARQUET)


def table_paths(paths: list[Path]) -> list[Path]:
    """The tables themselves, where `paths` is one file that lists them."""
    if len(paths) > 1 or paths[0].suffix.lower() in (".h5ad", ".xls", *WORKBOOKS, *PARQUET):
        return paths
    (path,) = paths
    if not path.is_file() or path.stat().st_size > LIST_BYTES:
        return paths
    lines = [line.strip(' \t",;').replace("\\", "/") for line in read_text(path).splitlines()]
    names = [line for line in lines if line and not line.startswith("#")]
    if not names or not all(name.lower().endswith(TABLE_SUFFIXES) for name in names):
        return paths
    tables = []
    for name in names:
        # The original program's lists are relative to a folder further up.
        places = [path.parent / name, *(folder / name for folder in path.resolve().parents[1:3])]
        found = next((place for place in places if place.is_file()), None)
        if found is None:
            raise InputError(f"{path} lists {name}, which is not there. Write paths relative to the list.")
        tables.append(found)
    return tables


def read_tables(paths: list[Path], settings: DataSettings, hints: Hints, account: list[str]) -> Table:
    if twice := repeated(str(path.resolve()) for path in paths):
        raise InputError(f"{examples(twice)} is given twice. Name each table once.")
    tables: list[Table] = []
    for path in paths:
        if path.suffix.lower() == ".h5ad":
            table = _read_anndata(path)
        else:
            grid = read_grid(path, _numbers_held, settings.worksheet)
            account += grid.notes
            table = read_layout(grid, hints, account)
        tables.append(with_distinct_genes(table, settings.merge_genes, account))
        check_size(str(path), len(table.genes), sum(len(each.samples) for each in tables))
    return joined(tables)


def _numbers_held(grid: Grid) -> int:
    return len(grid.lines) * sum(not holds_text(column) for column in grid.columns)


def _read_anndata(path: Path) -> Table:
    try:
        import anndata
    except ImportError:
        raise InputError(f"{path}: reading it needs `pip install 'bets-cli[anndata]'`.") from None
    try:
        data = anndata.read_h5ad(path, backed="r")
    except (OSError, KeyError, TypeError):
        raise InputError(f"{path} is missing, cut off, or not an AnnData file. Check it.") from None
    check_size(str(path), data.n_vars, data.n_obs)
    matrix = data.to_memory().X
    if matrix is None:
        raise InputError(f"{path} has no matrix X. Put the expression values there.")
    values = np.array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float, order="C")
    if infinite := data.var_names[np.isinf(values).any(axis=0)].tolist():
        count = counted(len(infinite), "gene")
        raise InputError(f"{path}: values are infinite in {count} ({examples(infinite)}). Set them to NaN.")
    sheet = Sheet(f"{path} (obs)", grid_of_frame(data.obs.rename_axis("sample"), str(path)).frame())
    return Table(str(path), list(data.var_names), values, name_samples(list(data.obs_names)), sheet)
