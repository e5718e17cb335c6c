"""The files of an eQTL study, matched to a network: its samples, and which variant to test on which gene."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.analysis.genes import Genes
from bets_cli.analysis.loci import Loci
from bets_cli.data.lists import read_matrix
from bets_cli.errors import InputError

logger = logging.getLogger(__name__)

MAX_TESTS = 20_000_000
MAX_DOSAGE = 2.001  # imputed dosages are rounded


@dataclass(frozen=True)
class EqtlStudy:
    """The files, and the rules that choose among their variants."""

    genotypes: Path
    expression: Path
    covariates: Path | None
    cis: Path | None
    variant_positions: Path | None
    gene_positions: Path | None
    window: int
    trans_distance: int
    min_maf: float


@dataclass(frozen=True)
class Cohort:
    tests: pd.DataFrame  # regulator, target, variant
    dosages: pd.DataFrame  # these three have the same columns, a sample each
    expression: pd.DataFrame
    covariates: pd.DataFrame


def read_cohort(study: EqtlStudy, edges: pd.DataFrame, genes: Genes) -> Cohort:
    if bool(study.variant_positions) != bool(study.gene_positions) or not (study.cis or study.gene_positions):
        raise InputError(
            "Name the regulators' variants: give --cis, or --variant-positions and --gene-positions."
        )
    dosages, expression, covariates = _shared_samples(study)
    rows = genes.find_rows(expression.index, study.expression)
    rows = rows[rows.index.isin(edges["target"])]
    _require_complete(expression.iloc[rows], study.expression)
    expression = expression.iloc[rows].set_axis(rows.index)

    loci = Loci(genes, dosages.index, study.cis, study.variant_positions, study.gene_positions)
    cis = loci.cis_variants(edges["regulator"], study.window).rename(columns={"gene": "regulator"})
    dosages = _usable_dosages(dosages[dosages.index.isin(cis["variant"])], study)
    cis = cis[cis["variant"].isin(dosages.index)]
    measured = edges.loc[edges["target"].isin(expression.index), ["regulator", "target"]]
    count = measured["regulator"].map(cis["regulator"].value_counts()).sum()
    if count > MAX_TESTS:
        raise InputError(
            f"That makes {count:,.0f} tests; the limit is {MAX_TESTS:,}. Give --top, or fewer variants."
        )
    tests = measured.merge(cis, on="regulator")
    local = loci.is_local(tests["target"], tests["variant"], study.trans_distance)
    if local.any():
        logger.info(f"Left out {local.sum():,} tests of a variant near the target (see --trans-distance).")
    if local.all():
        raise InputError(
            f"No edge has both its target in {study.expression} and a usable variant of its regulator in "
            f"{study.genotypes}. Check the names of chromosomes, --window, --trans-distance and --min-maf."
        )
    return Cohort(tests[~local], dosages, expression, covariates)


def _shared_samples(study: EqtlStudy) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The three matrices on the samples that all have. One with samples in its rows is turned."""
    dosages, expression = read_matrix(study.genotypes), read_matrix(study.expression)
    dosages = _with_columns(dosages, expression.columns.append(expression.index))
    samples = dosages.columns

    def aligned(table: pd.DataFrame, path: Path) -> pd.DataFrame:
        table = _with_columns(table, samples)
        if not table.columns.isin(samples).any():
            raise InputError(
                f"{path} and {study.genotypes} have no sample in common: one has '{table.columns[0]}', "
                f"the other '{samples[0]}'. Name the samples alike."
            )
        return table

    expression = aligned(expression, study.expression)
    covariates = pd.DataFrame(columns=samples, dtype=np.float64)
    if study.covariates:
        covariates = aligned(read_matrix(study.covariates), study.covariates)
    shared = samples.intersection(expression.columns).intersection(covariates.columns).sort_values()
    if len(shared) < 3:
        raise InputError(
            f"Only {len(shared)} samples of {study.genotypes} are in every file. Name them alike."
        )
    if len(shared) < max(len(samples), expression.shape[1]):
        logger.info(f"Using the {len(shared):,} samples that are in every file.")
    if study.covariates:
        _require_complete(covariates[shared], study.covariates)
    return dosages[shared], expression[shared], covariates[shared]


def _with_columns(table: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    return table.T if table.index.isin(samples).sum() > table.columns.isin(samples).sum() else table


def _require_complete(table: pd.DataFrame, path: Path) -> None:
    missing = ~np.isfinite(table.to_numpy())
    if missing.any():
        raise InputError(f"{path} has no value for {_first(table, missing)}. Fill it in, or drop the sample.")


def _first(table: pd.DataFrame, cells: np.ndarray) -> str:
    row, column = np.unravel_index(cells.argmax(), cells.shape)
    return f"{table.index[row]} in {table.columns[column]}"


def _usable_dosages(dosages: pd.DataFrame, study: EqtlStudy) -> pd.DataFrame:
    """The variants that are common enough, with a missing dosage set to its variant's mean."""
    values = dosages.to_numpy(dtype=np.float64)
    wrong = (values < 0) | (values > MAX_DOSAGE)
    if wrong.any():
        raise InputError(
            f"{study.genotypes} has {values[wrong][0]:g} for {_first(dosages, wrong)}. "
            "A dosage is from 0 to 2; write a missing one as NA."
        )
    mean = dosages.mean(axis=1).to_numpy()
    common = np.minimum(mean, 2 - mean) / 2 >= study.min_maf
    if not common.all():
        logger.info(f"Left out {np.sum(~common):,} variants that are rarer than --min-maf {study.min_maf:g}.")
    filled = np.where(np.isnan(values), mean[:, None], values)
    return pd.DataFrame(filled, dosages.index, dosages.columns)[common]
