"""A run's genes as other files name them: by the run's own names, or by symbols from a mapping table."""

import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.lists import read_text_table
from bets_cli.data.names import examples, match_names
from bets_cli.errors import InputError

logger = logging.getLogger(__name__)

SYMBOL_HEADINGS = (r"symbol", r"gene.?name", r"^(gene|name)$", r"")  # the likeliest first
NO_VALUE = ("", "na", "nan", "n/a", "#n/a", "-", "---", ".")
ROWS_COMPARED = 200_000

Finder = Callable[[Iterable[str]], np.ndarray]


@dataclass(frozen=True, eq=False)
class Genes:
    names: pd.Index  # as the run has them
    labels: pd.Index  # as people read them; distinct too

    @classmethod
    def read(cls, names: pd.Index, symbols: Path | None = None, column: str | None = None) -> "Genes":
        """A gene with no symbol keeps its name, and a symbol that genes share has each one's name added."""
        genes = cls(names, names)
        if symbols is None:
            return genes
        rows = genes.read_table(symbols)
        given = rows[named_column(rows, column, symbols) if column else _symbol_column(rows, symbols)]
        given = given[~given.str.lower().isin(NO_VALUE)]
        own = pd.Series(names)
        labels = given[~given.index.duplicated()].reindex(own.index).fillna(own)
        while (shared := labels.duplicated(keep=False) & (labels != own)).any():
            labels = labels.mask(shared, labels + "_" + own)
        return cls(names, pd.Index(labels))

    def find(self, names: Iterable[str]) -> np.ndarray:
        """Each name's position, or -1. Letter case and Ensembl versions may differ."""
        codes, distinct = pd.factorize(pd.Index(names, dtype=object))
        found = match_names(distinct, self.names)
        if self.labels is not self.names:
            found[found < 0] = match_names(distinct[found < 0], self.labels)
        return found[codes]

    def find_one(self, name: str) -> int:
        [found] = self.find([name])
        if found < 0:
            near = get_close_matches(name, [*dict.fromkeys([*self.labels, *self.names])], n=3)
            hint = f"Did you mean {' or '.join(near)}?" if near else f"It has {examples(self.names, 3)}."
            raise InputError(
                f"The run has no gene '{name}'. {hint} For symbols, give a table with --symbols."
            )
        return int(found)

    def find_rows(self, names: Iterable[str], source: Path) -> pd.Series:
        """For each gene that a matrix has, by name: its row there. An exact spelling comes first."""
        spelled = pd.Index(names)
        order = np.argsort(~spelled.isin(self.names), kind="stable")
        found = self.find(spelled[order])
        if (found < 0).all():
            raise self.not_in(source)
        rows = pd.Series(order[found >= 0], index=self.names[found[found >= 0]])
        return rows[~rows.index.duplicated()]

    def read_table(self, path: Path) -> pd.DataFrame:
        """A table's rows for these genes, indexed by position, without the column that names them."""
        table, key = read_keyed_table(path, self.find)
        found = self.find(table[key])
        count = len(np.unique(found[found >= 0]))
        if not count:
            raise self.not_in(path)
        if count < len(self.names):
            logger.info(f"{path} has {count:,} of the run's {len(self.names):,} genes.")
        return table.drop(columns=key).set_axis(found)[found >= 0]

    def not_in(self, source: Path) -> InputError:
        return InputError(
            f"{source} does not name the run's genes ({examples(self.names, 3)}). "
            "Name them alike, or give --symbols a table that has both kinds of name."
        )

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` with its regulators and targets under their labels."""
        ends = table.columns.intersection(["regulator", "target"])
        return table.assign(**{end: self.labels[self.names.get_indexer(table[end])] for end in ends})


def read_keyed_table(path: Path, find: Finder) -> tuple[pd.DataFrame, str]:
    """A table as text, and its column in which `find` knows most names. It may lack a header."""
    table = read_text_table(path)
    header = list(table.columns)
    numbered = [f"column {place + 1}" for place in range(len(header))]
    table.columns = [
        name if name and header.count(name) == 1 else numbered[i] for i, name in enumerate(header)
    ]
    key = best_column(table, find)
    place = table.columns.get_loc(key)
    if find([header[place]])[0] < 0 or header[place] == "TF":  # a heading far more often than transferrin
        return table, key
    return pd.DataFrame([header, *table.to_numpy()], columns=numbered), numbered[place]


def best_column(table: pd.DataFrame, find: Finder) -> str:
    sample = table[:: 1 + len(table) // ROWS_COMPARED]
    return max(table.columns, key=lambda name: np.sum(find(sample[name].unique()) >= 0))


def named_column(rows: pd.DataFrame, wanted: str, path: Path) -> str:
    [place] = match_names([wanted], rows.columns)
    if place < 0:
        raise InputError(f"{path} has no column '{wanted}' beside the genes. It has {examples(rows, 12)}.")
    return rows.columns[place]


def _symbol_column(rows: pd.DataFrame, path: Path) -> str:
    for pattern in SYMBOL_HEADINGS:
        fitting = [name for name in rows if re.search(pattern, name, re.IGNORECASE)]
        if len(fitting) == 1:
            return fitting[0]
    if rows.columns.empty:
        raise InputError(f"{path} has only one column. Add one with each gene's symbol.")
    raise InputError(f"Which column of {path} has the symbols: {examples(rows, 12)}? Give --symbol-column.")
