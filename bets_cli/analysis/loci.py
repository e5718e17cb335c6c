"""Which variants lie beside which genes: from a list of the pairs, or from positions."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.analysis.genes import Finder, Genes, best_column, read_keyed_table
from bets_cli.data.names import examples
from bets_cli.errors import InputError

# What the headings of a table of positions may look like.
CHROMOSOME = r"^(?!.*(start|end|pos))(chr|seqname|contig)"
START = r"^(pos|position|bp|s1|left)$|start"
END = r"^(s2|right|stop)$|(^|[^a-z]|gene|chrom|tx)end"


class Loci:
    """The list says which variants are a gene's own. Positions do so if there is no list."""

    def __init__(
        self,
        genes: Genes,
        variants: pd.Index,
        cis: Path | None,
        variant_positions: Path | None,
        gene_positions: Path | None,
    ) -> None:
        self.listed = _read_pairs(cis, genes, variants) if cis else None
        self.genes = _read_places(gene_positions, genes.names, genes.find)
        self.variants = _read_places(variant_positions, variants, variants.get_indexer)

    def cis_variants(self, genes: pd.Series, window: int) -> pd.DataFrame:
        """Columns gene and variant."""
        if self.listed is not None:
            return self.listed[self.listed["gene"].isin(genes)]
        parts = [pd.DataFrame({"gene": [], "variant": []}, dtype=object)]
        wanted = self.genes[self.genes.index.isin(genes)]
        for chromosome, here in self.variants.sort_values("start", kind="stable").groupby("chromosome"):
            spans = wanted[wanted["chromosome"] == chromosome]
            first = np.searchsorted(here["start"], spans["start"] - window, side="left")
            counts = np.searchsorted(here["start"], spans["end"] + window, side="right") - first
            rows = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
            parts.append(pd.DataFrame({"gene": spans.index.repeat(counts), "variant": here.index[rows]}))
        return pd.concat(parts)

    def is_local(self, genes: pd.Series, variants: pd.Series, distance: int) -> np.ndarray:
        """Whether each variant is listed for its gene, or lies within `distance` bases of it."""
        gene, variant = self.genes.reindex(genes).to_records(), self.variants.reindex(variants).to_records()
        gap = np.maximum(gene["start"] - variant["start"], variant["start"] - gene["end"])
        local = (gap <= distance) & (gene["chromosome"] == variant["chromosome"])
        if self.listed is not None:
            local |= pd.MultiIndex.from_arrays([genes, variants]).isin(pd.MultiIndex.from_frame(self.listed))
        return local


def _read_pairs(path: Path, genes: Genes, variants: pd.Index) -> pd.DataFrame:
    table, key = read_keyed_table(path, variants.get_indexer)
    table = table[table[key].isin(variants)]
    if table.empty or table.shape[1] < 2:
        raise InputError(f"{path} needs a column of genes and one of variants, such as {variants[0]}.")
    found = genes.find(table[best_column(table.drop(columns=key), genes.find)])
    if (found < 0).all():
        raise genes.not_in(path)
    return pd.DataFrame({"gene": genes.names[found], "variant": table[key].to_numpy()})[
        found >= 0
    ].drop_duplicates()


def _read_places(path: Path | None, names: pd.Index, find: Finder) -> pd.DataFrame:
    """Chromosome, start and end of those `names` that the file has. A gene's several rows make one span."""
    if path is None:
        return pd.DataFrame(columns=["chromosome", "start", "end"], dtype=np.float64)
    table, key = read_keyed_table(path, find)
    chromosome, start, end = (
        next((name for name in table if re.search(pattern, name, re.IGNORECASE)), None)
        for pattern in (CHROMOSOME, START, END)
    )
    if not (chromosome and start):
        raise InputError(f"{path} needs a header with 'chr', and 'pos' or 'start' and 'end'. Add one.")
    found = find(table[key])
    if (found < 0).all():
        raise InputError(f"{path} has none of {examples(names, 3)}. Use the same names in every file.")
    table = table[found >= 0]
    bounds = np.column_stack([_bases(table[name], table[key], path) for name in (start, end or start)])
    places = pd.DataFrame(
        {
            "name": names[found[found >= 0]],
            "chromosome": table[chromosome].str.upper().str.removeprefix("CHR").to_numpy(),
            "start": bounds.min(axis=1),
            "end": bounds.max(axis=1),
        }
    )
    # A gene on several chromosomes (X and Y, or patches) stays on the one with the plainest name.
    spans = places.groupby(["name", "chromosome"]).agg({"start": "min", "end": "max"}).reset_index(level=1)
    spans = spans.sort_values("chromosome", key=lambda column: column.str.len(), kind="stable")
    return spans[~spans.index.duplicated()]


def _bases(cells: pd.Series, names: pd.Series, path: Path) -> np.ndarray:
    grouped = cells.str.fullmatch(r"\d{1,3}([.,' \u00a0\u202f]\d{3})+")
    numbers = pd.to_numeric(
        cells.mask(grouped, cells[grouped].str.replace(r"\D", "", regex=True)), errors="coerce"
    )
    wrong = numbers % 1 != 0
    if wrong.any():
        raise InputError(
            f"{path} has '{cells[wrong].iloc[0]}' as the position of {names[wrong].iloc[0]}. "
            "Give a whole number."
        )
    return numbers.to_numpy(dtype=np.float64)
