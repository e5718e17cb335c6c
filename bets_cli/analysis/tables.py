"""Tables of results, for a file, a terminal or a script."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from bets_cli.delimited import spreadsheet_lines
from bets_cli.run.atomic import atomic_text
from bets_cli.run.ranking import BATCH_ROWS

ROWS_SHOWN = 20


def as_tsv(table: pd.DataFrame) -> Iterator[str]:
    yield "\t".join(table.columns) + "\n"
    for start in range(0, len(table), BATCH_ROWS):
        yield spreadsheet_lines(pa.Table.from_pandas(table[start : start + BATCH_ROWS], preserve_index=False))


def save_table(table: pd.DataFrame, path: Path) -> None:
    with atomic_text(path) as file:
        file.writelines(as_tsv(table))


def as_text(table: pd.DataFrame, rows: int = ROWS_SHOWN) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    more = f"\n... and {len(table) - rows:,} more" if len(table) > rows else ""
    return table.head(rows).to_string(index=False, float_format=number, na_rep="-") + more


def tables_as_json(tables: dict[str, pd.DataFrame]) -> str:
    """A list of rows under each name. A number that is undefined or infinite is null."""
    nulls = dict.fromkeys([np.nan, np.inf, -np.inf])
    return json.dumps({name: table.replace(nulls).to_dict("records") for name, table in tables.items()})
