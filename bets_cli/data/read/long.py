"""Tables with a row for each gene in each sample."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bets_cli.data.names import examples, label_key, plain
from bets_cli.data.read import headings
from bets_cli.data.read.grid import Grid, as_text
from bets_cli.data.read.limits import check_size
from bets_cli.data.read.numbers import holds_text
from bets_cli.data.read.table import Sheet, Table, name_samples
from bets_cli.errors import InputError

MOST_COLUMNS = 40


def read_long(grid: Grid, time: int | None, label_columns: list[str]) -> Table | None:
    """None if the grid has another layout."""
    sample = grid.find(headings.SAMPLE)
    if len(grid.header) > MOST_COLUMNS or (time is None and sample is None):
        return None
    roles = {*headings.CONDITION, *headings.LOOSE_CONDITION, *headings.REPLICATE, *headings.STIMULUS}
    roles |= {*map(plain, label_columns), "unit", "timeunit", "batch"}
    labels = [i for i, name in enumerate(grid.header) if i in (time, sample) or plain(name) in roles]
    rest = [column for column, name in enumerate(grid.header) if name and column not in labels]
    texts = [column for column in rest if holds_text(grid.columns[column])]
    gene, value = grid.find(headings.GENE), grid.find(headings.VALUE)
    if gene is None and value is not None and texts:
        gene = texts[0]
    if gene is None:
        return None
    if value is None:
        numeric = [column for column in rest if column not in (*texts, gene)]
        if len(numeric) != 1:
            raise InputError(
                f"{grid.source} looks like a long table, but which of {examples(grid.header, 10)} holds the "
                "expression is unclear. Call that column `value`."
            )
        value = numeric[0]
    return _pivot(
        grid, gene, value, labels, [column for column in texts if column not in (gene, value)], time
    )


def _pivot(grid: Grid, gene: int, value: int, labels: list[int], texts: list[int], time: int | None) -> Table:
    genes = _codes(grid, gene)
    labels = labels + [column for column in texts if not _describes_genes(_codes(grid, column), genes)]
    for key in (label_key, str.strip):  # WT is wt, unless that would give a gene two values
        samples = reduce(_paired, (_codes(grid, column, key) for column in labels))
        check_size(grid.source, genes.max() + 1, samples.max() + 1)
        cells = samples * (genes.max() + 1) + genes
        if np.bincount(cells).max() == 1:
            break
    else:
        repeat = pd.Series(cells).groupby(cells).cumcount().to_numpy()
        has_identity = grid.find((*headings.SAMPLE, *headings.REPLICATE)) is not None
        if has_identity or len(np.unique(genes[repeat > 0])) <= genes.max():
            genes = _paired(genes, repeat)  # duplicate genes, to be merged or refused
        else:
            samples = _paired(samples, repeat)  # unlabelled replicates
        check_size(grid.source, genes.max() + 1, samples.max() + 1)
    values = np.full((samples.max() + 1, genes.max() + 1), np.nan)
    values[samples, genes] = grid.numbers([value])[0]
    by_gene, by_sample = grid.take(_first_rows(genes)), grid.take(_first_rows(samples))
    names = by_gene.text(gene)
    if "" in names:
        raise InputError(f"{grid.source}, line {by_gene.lines[names.index('')]}: no gene name. Add one.")
    sample = grid.find(headings.SAMPLE)
    return Table(
        grid.source,
        names,
        values,
        name_samples(
            [f"line {line}" for line in by_sample.lines] if sample is None else by_sample.text(sample)
        ),
        None if time is None else Sheet(grid.source, by_sample.frame(labels), grid.separator),
    )


def _codes(grid: Grid, column: int, key: Callable[[str], str] = str.strip) -> np.ndarray:
    """A column's cells, numbered in order of first appearance."""
    encoded = pc.dictionary_encode(grid.columns[column], null_encoding="encode").combine_chunks()
    keys = pd.Index(map(key, as_text(encoded.dictionary).to_pylist()))
    return pd.factorize(keys)[0][encoded.indices.to_numpy()]


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * (second.max() + 1) + second)[0]


def _describes_genes(codes: np.ndarray, genes: np.ndarray) -> bool:
    return _paired(genes, codes).max() == genes.max()


def _first_rows(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
