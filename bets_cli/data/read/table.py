"""Expression values with the names of their genes and samples, as read."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bets_cli.data.names import counted, examples, match_names, repeated
from bets_cli.errors import InputError


@dataclass(frozen=True, eq=False)
class Sheet:
    """Text about samples, a row each, indexed by its line in the file, or else by its sample."""

    source: str
    cells: pd.DataFrame
    separator: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    genes: list[str]
    values: np.ndarray  # (samples, genes), NaN where missing
    samples: pd.DataFrame  # name; title, a second name that GEO gives; file, a number
    sheet: Sheet | None = None  # what the table itself says of its samples, row for row
    is_stacked: bool = False  # series lie one under another, as in DREAM


def name_samples(names: list[str], titles: list[str] | None = None) -> pd.DataFrame:
    return pd.DataFrame({"name": names, "title": titles or names, "file": 0}, dtype=object)


def merged(values: np.ndarray, groups: np.ndarray, how: str) -> np.ndarray:
    """One row for each group, in order of first appearance. A missing value does not count as 0."""
    grouped = pd.DataFrame(values).groupby(groups, sort=False)
    means = grouped.mean()
    if how == "mean":
        return means.to_numpy()
    is_whole = grouped.count().eq(grouped.size(), axis=0)
    return grouped.sum().where(is_whole, means.mul(grouped.size(), axis=0)).to_numpy()


def with_distinct_genes(table: Table, how: str | None, account: list[str]) -> Table:
    twice = repeated(table.genes)
    if not twice:
        return table
    if how is None:
        raise InputError(
            f"{table.source} has duplicate genes: {examples(twice)}. Give --merge-genes sum or mean, "
            "or keep one of each."
        )
    account.append(f"Merged the duplicates of {counted(len(twice), 'gene')} by {how}: {examples(twice)}.")
    values = merged(table.values.T, np.array(table.genes, dtype=object), how).T
    return replace(table, genes=list(dict.fromkeys(table.genes)), values=values)


def gene_positions(table: Table, genes: list[str], other: str) -> np.ndarray:
    """Where `genes`, which are those of `other`, stand in a table that must have just the same."""
    found = match_names(genes, table.genes)
    lacking = [gene for gene, position in zip(genes, found, strict=True) if position < 0]
    extra = np.delete(np.array(table.genes, dtype=object), found[found >= 0]).tolist()
    if lacking or extra:
        difference = f"lacks {examples(lacking)}" if lacking else f"also has {examples(extra)}"
        raise InputError(f"{table.source} must have the same genes as {other}, but {difference}.")
    return found


def joined(tables: list[Table]) -> Table:
    """The samples of several files."""
    first = tables[0]
    if len(tables) == 1:
        return first
    sheets = [table.sheet for table in tables if table.sheet]
    sheet = None
    if sheets:
        if len(sheets) < len(tables) or len({tuple(own.cells.columns) for own in sheets}) > 1:
            sources = examples(table.source for table in tables)
            raise InputError(f"The tables {sources} differ in layout. Save them all in the same one.")
        sheet = replace(sheets[0], cells=pd.concat([own.cells for own in sheets]))
    return Table(
        f"{first.source} and {counted(len(tables) - 1, 'other table')}",
        first.genes,
        np.concatenate(
            [table.values[:, gene_positions(table, first.genes, first.source)] for table in tables]
        ),
        pd.concat([table.samples.assign(file=file) for file, table in enumerate(tables)], ignore_index=True),
        sheet,
        first.is_stacked,
    )
