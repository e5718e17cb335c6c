"""Tables about genes: their symbols, and the classes that they belong to."""

import logging
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.lists import read_text_table
from bets_cli.errors import InputError

logger = logging.getLogger(__name__)

SYMBOL_HEADINGS = (r"symbol", r"gene.?name", r"^(gene|name)$")  # the likeliest first
NO_VALUE = ("", "na", "nan", "n/a", "#n/a", "-", ".")
YES, NO = ("1", "1.0", "true", "yes", "y", "x"), ("0", "0.0", "false", "no", "n")
OTHER = "other"
MAX_CLASSES = 500


def match_names(names: Sequence[str] | pd.Series, genes: pd.Index) -> np.ndarray:
    return genes.get_indexer(names)


def find_genes(names: Sequence[str] | pd.Series, genes: pd.Index, labels: pd.Index) -> np.ndarray:
    """The position of each name among the genes or, failing that, their labels; -1 if it is in neither."""
    found = match_names(names, genes)
    return found if labels is genes else np.where(found >= 0, found, match_names(names, labels))


def find_gene(name: str, genes: pd.Index, labels: pd.Index) -> int:
    [found] = find_genes([name], genes, labels)
    if found < 0:
        near = get_close_matches(name, [*dict.fromkeys([*labels, *genes])], n=3)
        hint = f"Did you mean {' or '.join(near)}?" if near else f"It has {', '.join(genes[:3])}, ..."
        raise InputError(f"The run has no gene '{name}'. {hint} To use symbols, give a table with --symbols.")
    return found


def with_labels(table: pd.DataFrame, genes: pd.Index, labels: pd.Index) -> pd.DataFrame:
    """`table` with its regulators and targets under their labels."""
    ends = table.columns.intersection(["regulator", "target"])
    return table.assign(**{end: labels[genes.get_indexer(table[end])] for end in ends})


def _rows_by_gene(path: Path, genes: pd.Index, labels: pd.Index) -> pd.DataFrame:
    """The table's other columns, indexed by position in `genes`, from the column that names most of them."""
    table = read_text_table(path)
    matches = {name: find_genes(table[name], genes, labels) for name in table}
    known = {name: len(np.unique(found[found >= 0])) for name, found in matches.items()}
    key = max(known, key=known.__getitem__)
    if not known[key]:
        raise InputError(
            f"No column of {path} names the run's genes ({', '.join(genes[:3])}, ...). Add one that does."
        )
    if known[key] < len(genes):
        logger.info(f"{path} has {known[key]:,} of the run's {len(genes):,} genes.")
    return table.drop(columns=key).set_axis(matches[key])[matches[key] >= 0]


def gene_labels(genes: pd.Index, path: Path | None, column: str | None = None) -> pd.Index:
    """Each gene's symbol, or its own name if it has none. A shared symbol gets the gene's name added."""
    if path is None:
        return genes
    rows = _rows_by_gene(path, genes, genes)
    symbols = rows[_column(rows, column, path) if column else _symbol_column(rows, path)]
    symbols = symbols[~symbols.str.lower().isin(NO_VALUE)]
    names = pd.Series(genes)
    labels = symbols[~symbols.index.duplicated()].reindex(names.index).fillna(names)
    while (shared := labels.duplicated(keep=False) & (labels != names)).any():
        labels = labels.mask(shared, labels + "_" + names)
    return pd.Index(labels)


def _symbol_column(rows: pd.DataFrame, path: Path) -> str:
    for pattern in (*SYMBOL_HEADINGS, ""):
        fitting = [name for name in rows if re.search(pattern, name, re.IGNORECASE)]
        if len(fitting) == 1:
            return fitting[0]
    if rows.columns.empty:
        raise InputError(f"{path} has only one column. Add one with each gene's symbol.")
    raise InputError(f"Which column of {path} has the symbols: {', '.join(rows)}? Give --symbol-column.")


def _column(rows: pd.DataFrame, wanted: str, path: Path) -> str:
    for name in sorted(rows, key=lambda name: name != wanted):
        if name.casefold() == wanted.casefold():
            return name
    raise InputError(f"{path} has no column '{wanted}' beside the genes. Choose from: {', '.join(rows)}.")


def read_classes(path: Path, genes: pd.Index, labels: pd.Index, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Whether each gene is in each class. Genes in none, or not in the table, make the class `other`."""
    rows = _rows_by_gene(path, genes, labels)
    classes: dict[str, pd.Index] = {}
    for column in [_column(rows, name, path) for name in columns] or list(rows):
        found = _classes_of(rows[column])
        if not columns and not _is_grouping(found):
            logger.info(f"Column '{column}' of {path} holds names or numbers, not classes, and is left out.")
            continue
        classes |= {f"{column}: {name}" if name in classes else name: found[name] for name in found}
    if not classes:
        raise InputError(
            f"{path} has no gene classes. Add a 0/1 column, or a column that names each gene's class."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{path} has {len(classes):,} classes; the limit is {MAX_CLASSES}. Give fewer with --column."
        )
    everyone = pd.RangeIndex(len(genes))
    member = pd.DataFrame({name: everyone.isin(members) for name, members in classes.items()}, index=genes)
    rest = ~member.any(axis=1)
    return member.assign(**{OTHER: rest}) if rest.any() and OTHER not in member else member


def _classes_of(cells: pd.Series) -> dict[str, pd.Index]:
    """A yes/no column is one class. In any other, each cell lists its gene's classes."""
    folded = cells.str.casefold()
    if folded.isin([*YES, *NO, *NO_VALUE]).all():
        return {str(cells.name): cells.index[folded.isin(YES)]}
    names = cells.str.split(r"[;,|]").explode().str.strip()
    names = names[~names.str.casefold().isin([*NO_VALUE, OTHER, "none"])]
    groups = {key: group for key, group in names.groupby(names.str.casefold().to_numpy())}
    both = groups.pop("both").index if "both" in groups and len(groups) == 3 else names.index[:0]
    return {min(group): group.index.append(both) for group in groups.values()}


def _is_grouping(classes: dict[str, pd.Index]) -> bool:
    """Identifiers and descriptions put most genes in a class of their own."""
    sizes = np.array([len(members) for members in classes.values()])
    numbers = pd.to_numeric(pd.Series(list(classes)), errors="coerce").notna().all()
    return 2 * np.sum(sizes == 1) <= sizes.sum() and not (numbers and len(sizes) > 30)
