"""The files of an eQTL study, matched to a network: its samples, and which variant to test on which gene."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.analysis.annotation import find_genes
from bets_cli.data.lists import read_matrix, read_text_table
from bets_cli.errors import InputError

logger = logging.getLogger(__name__)

MAX_TESTS = 20_000_000
CHROMOSOME = r"chr|seqname|contig"
START, END = r"^(pos|position|bp|s1|left)$|start", r"^(s2|right|stop)$|(^|[^a-z])end|(gene|chrom|tx)end"


@dataclass(frozen=True)
class CohortFiles:
    genotypes: Path
    expression: Path
    covariates: Path | None = None
    cis: Path | None = None
    variant_positions: Path | None = None
    gene_positions: Path | None = None


@dataclass(frozen=True)
class Cohort:
    tests: pd.DataFrame  # regulator, target, variant
    dosages: pd.DataFrame  # these three have the same columns, a sample each
    expression: pd.DataFrame
    covariates: pd.DataFrame


def read_cohort(
    files: CohortFiles,
    edges: pd.DataFrame,
    genes: pd.Index,
    labels: pd.Index,
    *,
    window: int,
    trans_distance: int,
    min_maf: float,
) -> Cohort:
    positioned = [path for path in (files.variant_positions, files.gene_positions) if path]
    if len(positioned) == 1 or not (files.cis or positioned):
        raise InputError(
            "Name the regulators' variants: give --cis, or --variant-positions and --gene-positions."
        )

    def by_gene(table: pd.DataFrame, path: Path) -> pd.DataFrame:
        found = find_genes(table.index.to_series(), genes, labels)
        if (found < 0).all():
            raise InputError(
                f"{path} names none of the run's genes ({', '.join(genes[:3])}, ...). "
                "If it names genes another way, give a mapping table with --symbols."
            )
        return table[found >= 0].set_axis(genes[found[found >= 0]])

    dosages, expression, covariates = _shared_samples(files)
    expression = _once_each(by_gene(expression, files.expression), files.expression)
    _require_complete(expression := expression[expression.index.isin(edges["target"])], files.expression)
    if files.variant_positions and files.gene_positions:
        variants = _once_each(_read_places(files.variant_positions), files.variant_positions)
        variants = variants[variants.index.isin(dosages.index)]
        places = by_gene(_read_places(files.gene_positions), files.gene_positions)
    if files.cis:
        cis = by_gene(_read_cis(files.cis, genes, labels, dosages.index), files.cis)["variant"]
    else:
        cis = _within(window, places[places.index.isin(edges["regulator"])], variants)
    dosages = _usable_dosages(dosages[dosages.index.isin(cis)], min_maf, files.genotypes)
    cis_pairs = (
        cis[cis.isin(dosages.index)].rename_axis("regulator").reset_index(name="variant").drop_duplicates()
    )

    measured = edges.loc[edges["target"].isin(expression.index), ["regulator", "target"]]
    count = measured["regulator"].map(cis_pairs["regulator"].value_counts()).sum()
    if count > MAX_TESTS:
        raise InputError(
            f"That makes {count:,.0f} tests; the limit is {MAX_TESTS:,}. Give --top, or fewer variants."
        )
    tests = measured.merge(cis_pairs, on="regulator")
    if positioned:
        local = _within(
            trans_distance,
            places[places.index.isin(tests["target"])],
            variants[variants.index.isin(dosages.index)],
        )
        cis_pairs = pd.concat([cis_pairs, local.rename_axis("regulator").reset_index(name="variant")])
    beside = pd.MultiIndex.from_frame(tests[["target", "variant"]]).isin(pd.MultiIndex.from_frame(cis_pairs))
    if beside.any():
        logger.info(
            f"Left out {beside.sum():,} tests of a variant that is cis to the target too (see --trans-distance)."
        )
    if beside.all():
        raise InputError(
            f"No edge has both its target in {files.expression} and a usable variant of its regulator in "
            f"{files.genotypes}. Check the names of variants and chromosomes, --window and --min-maf."
        )
    return Cohort(tests[~beside], dosages, expression, covariates)


def _shared_samples(files: CohortFiles) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The three matrices on the samples that all have. One with samples in its rows is turned."""
    dosages, expression = read_matrix(files.genotypes), read_matrix(files.expression)
    if dosages.index.isin(expression.columns).sum() > dosages.columns.isin(expression.columns).sum():
        dosages = dosages.T
    samples = dosages.columns

    def aligned(table: pd.DataFrame, path: Path) -> pd.DataFrame:
        table = table.T if table.index.isin(samples).sum() > table.columns.isin(samples).sum() else table
        if not table.columns.isin(samples).any():
            raise InputError(
                f"{path} and {files.genotypes} have no sample in common: one has '{table.columns[0]}', "
                f"the other '{samples[0]}'. Name the samples alike."
            )
        return _once_each(table.T, path).T

    _once_each(dosages.T, files.genotypes)
    expression = aligned(expression, files.expression)
    covariates = pd.DataFrame(columns=samples, dtype=np.float64)
    if files.covariates:
        covariates = aligned(read_matrix(files.covariates), files.covariates)
    shared = samples.intersection(expression.columns).intersection(covariates.columns).sort_values()
    if len(shared) < max(len(samples), expression.shape[1]):
        logger.info(f"Using the {len(shared):,} samples that are in every file.")
    if files.covariates:
        _require_complete(covariates[shared], files.covariates)
    return dosages[shared], expression[shared], covariates[shared]


def _once_each(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if table.index.has_duplicates:
        raise InputError(f"{path} has '{table.index[table.index.duplicated()][0]}' twice. Keep one of them.")
    return table


def _require_complete(table: pd.DataFrame, path: Path) -> None:
    for row, column in np.argwhere(~np.isfinite(table.to_numpy()))[:1]:
        raise InputError(
            f"{path} has no value for {table.index[row]} in {table.columns[column]}. Fill it in, or drop the sample."
        )


def _usable_dosages(dosages: pd.DataFrame, min_maf: float, path: Path) -> pd.DataFrame:
    """The variants that are common enough, with a missing dosage set to its variant's mean."""
    values = _once_each(dosages, path).to_numpy(dtype=np.float64)
    for row, column in np.argwhere((values < 0) | (values > 2.001))[:1]:
        raise InputError(
            f"{path} has {values[row, column]:g} for {dosages.index[row]} in {dosages.columns[column]}. "
            "A dosage is from 0 to 2; write a missing one as NA."
        )
    mean = dosages.mean(axis=1).to_numpy()
    common = np.minimum(mean, 2 - mean) / 2 >= min_maf
    if not common.all():
        logger.info(f"Left out {np.sum(~common):,} variants with a minor allele frequency under {min_maf:g}.")
    filled = np.where(np.isnan(values), mean[:, None], values)
    return pd.DataFrame(filled, dosages.index, dosages.columns)[common]


def _read_cis(path: Path, genes: pd.Index, labels: pd.Index, variants: pd.Index) -> pd.DataFrame:
    """Variants, indexed by gene, from the two columns that name most of each."""
    table = read_text_table(path)
    variant = max(table, key=lambda name: table[name].isin(variants).sum())
    if not table[variant].isin(variants).any() or table.shape[1] < 2:
        raise InputError(f"{path} needs a column of genes and one of variants, such as '{variants[0]}'.")
    gene = max(
        table.drop(columns=variant), key=lambda name: np.sum(find_genes(table[name], genes, labels) >= 0)
    )
    return table[[variant]].set_axis(["variant"], axis=1).set_axis(table[gene])


def _read_places(path: Path) -> pd.DataFrame:
    """Chromosome, start and end, indexed by the first other column. One position is both start and end."""
    table = read_text_table(path)
    chromosome, start, end = (
        next((name for name in table if re.search(pattern, name, re.IGNORECASE)), None)
        for pattern in (CHROMOSOME, START, END)
    )
    names = [name for name in table if name not in (chromosome, start, end)]
    if not (chromosome and start and names):
        raise InputError(f"{path} needs a header with a name column, 'chr', and 'pos' or 'start' and 'end'.")
    text = table[[start, end or start]].replace(r"[,\s]", "", regex=True)
    bounds = np.column_stack([pd.to_numeric(column, errors="coerce") for _, column in text.items()])
    for row in np.flatnonzero((bounds % 1 != 0).any(axis=1))[:1]:
        raise InputError(
            f"{path} has no whole-number position for {table[names[0]].iloc[row]}. Fix or drop that row."
        )
    chromosomes = table[chromosome].str.upper().str.removeprefix("CHR").to_numpy()
    places = {"chromosome": chromosomes, "start": bounds.min(axis=1), "end": bounds.max(axis=1)}
    return pd.DataFrame(places, index=table[names[0]])


def _within(distance: int, genes: pd.DataFrame, variants: pd.DataFrame) -> pd.Series:
    """The variants in each gene or up to `distance` bases from it, indexed by gene."""
    parts = [pd.Series([], dtype=object)]
    for chromosome, here in variants.sort_values("start", kind="stable").groupby("chromosome"):
        spans = genes[genes["chromosome"] == chromosome]
        first = np.searchsorted(here["start"], spans["start"] - distance, side="left")
        counts = np.searchsorted(here["start"], spans["end"] + distance, side="right") - first
        rows = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        parts.append(pd.Series(here.index[rows], index=spans.index.repeat(counts)))
    return pd.concat(parts)
