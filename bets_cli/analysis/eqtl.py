"""A network's edges as trans-eQTLs: does a variant beside the regulator move the target's expression?"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.analysis.figures import ACCENT, GREY, INK, figure
from bets_cli.errors import InputError
from bets_cli.methods.significance import fdr_curve
from bets_cli.statistics import benjamini_hochberg, t_test

QQ_POINTS = 400
EXPLAINED = 1e-10  # a row that keeps less than this share of its variance beside the covariates


@dataclass(frozen=True)
class TransEqtls:
    tests: pd.DataFrame  # regulator, target, variant, slope, t, p_value, p_adjusted, q_value; best first
    quantiles: pd.DataFrame  # p-values at the same ranks: expected, observed, and null_low, null, null_high


class Adjustment:
    """Takes an intercept and the covariates out of rows of measurements."""

    def __init__(self, covariates: np.ndarray) -> None:
        centred = covariates - covariates.mean(axis=1, keepdims=True)
        centred = centred[np.ptp(covariates, axis=1) > 0]
        columns = np.vstack([np.ones(covariates.shape[1]), centred / centred.std(axis=1, keepdims=True)]).T
        # By rank, as a full set of batch indicators repeats the intercept.
        self.basis = np.linalg.svd(columns, full_matrices=False)[0][:, : np.linalg.matrix_rank(columns)]
        self.freedom = len(self.basis) - self.basis.shape[1] - 1
        if self.freedom < 1:
            raise InputError(
                f"{len(self.basis)} samples are too few for {len(covariates)} covariates and a variant. "
                "Give more samples or fewer covariates."
            )

    def unit_residuals(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is left of each row, at length 1, and its length before; 0 if nothing is left."""
        left = rows - rows[:, :1]  # a constant row becomes exactly 0
        before = np.einsum("ij,ij->i", left, left)
        left -= left @ self.basis @ self.basis.T
        squares = np.einsum("ij,ij->i", left, left)
        length = np.sqrt(np.where(squares > EXPLAINED * before, squares, 0))
        left /= np.where(length > 0, length, np.inf)[:, None]
        return left, length


def trans_eqtls(
    tests: pd.DataFrame,
    dosages: pd.DataFrame,
    expression: pd.DataFrame,
    covariates: pd.DataFrame,
    *,
    permutations: int = 100,
    seed: int = 0,
) -> TransEqtls:
    """For each row of `tests` (regulator, target, variant), fit  target ~ dosage + covariates.

    The three matrices have a column for each sample, in the same order, and no missing value. The null
    permutes the samples of the adjusted expression, all genes alike, which keeps both linkage and
    co-expression.
    """
    adjustment = Adjustment(covariates.to_numpy(dtype=np.float64))
    variant, variants = pd.factorize(tests["variant"])
    gene, genes = pd.factorize(tests["target"])
    genotypes, genotype_length = adjustment.unit_residuals(dosages.loc[variants].to_numpy(dtype=np.float64))
    levels, level_length = adjustment.unit_residuals(expression.loc[genes].to_numpy(dtype=np.float64))
    usable = (genotype_length[variant] > 0) & (level_length[gene] > 0)
    if not usable.any():
        raise InputError("No variant and target both vary once the covariates are taken out.")
    tests, variant, gene = tests[usable], variant[usable], gene[usable]
    products = Products(pd.factorize(tests["regulator"])[0], variant, gene, genotypes)
    r = products.with_genes(levels).clip(-1, 1)

    ranks = np.unique(np.geomspace(1, len(r), QQ_POINTS).round().astype(int))
    null_quantiles = []

    def null() -> Iterator[np.ndarray]:
        random = np.random.default_rng(seed)
        for _ in range(permutations):
            shuffled, _ = adjustment.unit_residuals(levels[:, random.permutation(levels.shape[1])])
            strength = np.sort(np.abs(products.with_genes(shuffled)))
            null_quantiles.append(strength[-ranks])
            yield strength

    def t_of(correlation: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return correlation * np.sqrt(adjustment.freedom / (1 - correlation**2).clip(min=0))

    q_value = fdr_curve(np.abs(r), null(), permutations, "strict").q_value(np.abs(r))
    p_value = t_test(t_of(r), adjustment.freedom)
    table = tests[["regulator", "target", "variant"]].assign(
        slope=r * level_length[gene] / genotype_length[variant],
        t=t_of(r),
        p_value=p_value,
        p_adjusted=benjamini_hochberg(p_value),
        q_value=q_value,
    )
    order = np.argsort(-np.abs(r), kind="stable")
    band = t_test(t_of(np.quantile(null_quantiles, [0.975, 0.5, 0.025], axis=0)), adjustment.freedom)
    quantiles = {"expected": (ranks - 0.5) / len(r), "observed": p_value[order[ranks - 1]]}
    quantiles |= dict(zip(("null_low", "null", "null_high"), band, strict=True))
    return TransEqtls(table.iloc[order].reset_index(drop=True), pd.DataFrame(quantiles))


class Products:
    """The inner product of each test's variant and gene, by one matrix product for each regulator."""

    def __init__(
        self, regulator: np.ndarray, variant: np.ndarray, gene: np.ndarray, genotypes: np.ndarray
    ) -> None:
        self.blocks = []
        self.places = np.empty(len(regulator), dtype=np.int64)
        start = 0
        for rows in np.split(np.argsort(regulator, kind="stable"), np.cumsum(np.bincount(regulator))[:-1]):
            (row, variants), (column, genes) = pd.factorize(variant[rows]), pd.factorize(gene[rows])
            self.blocks.append((genotypes[variants], genes))
            self.places[rows] = start + row * len(genes) + column
            start += len(variants) * len(genes)

    def with_genes(self, levels: np.ndarray) -> np.ndarray:
        return np.concatenate([(block @ levels[genes].T).ravel() for block, genes in self.blocks])[
            self.places
        ]


def plot_quantiles(found: TransEqtls, path: Path) -> None:
    logs = -np.log10(found.quantiles.clip(lower=np.finfo(float).tiny))
    expected = logs["expected"]
    with figure(path, (4.8, 4.4)) as drawn:
        axes = drawn.subplots()
        axes.fill_between(expected, logs["null_high"], logs["null_low"], color=GREY, alpha=0.3, linewidth=0)
        axes.plot(expected, logs["null"], color=GREY, label="permuted samples: median, 95% range")
        axes.plot(expected, expected, color=INK, linestyle=":", linewidth=1, label="uniform")
        axes.scatter(expected, logs["observed"], s=10, color=ACCENT, zorder=3, label="the network's edges")
        axes.set(
            xlabel="Expected -log10 p",
            ylabel="Observed -log10 p",
            title=f"{len(found.tests):,} trans-eQTL tests",
        )
        axes.legend(loc="upper left")
