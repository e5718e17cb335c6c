"""Which genes are modelled."""

from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.data.clean.transform import Transform
from bets_cli.data.lists import read_gene_list
from bets_cli.data.names import counted, examples, match_names
from bets_cli.data.samples.labels import Arranged
from bets_cli.data.settings import DataSettings
from bets_cli.errors import InputError
from bets_cli.statistics import benjamini_hochberg

LEAST_COUNT = 5


def listed_genes(path: Path, genes: np.ndarray, source: str, account: list[str]) -> np.ndarray:
    """Which of `genes` a list names."""
    names = np.array(read_gene_list(path), dtype=object)
    found = match_names(names, genes)
    if (found < 0).all():
        raise InputError(
            f"{path} names none of the genes of {source}: the list has {examples(names)}, and the table has "
            f"{examples(genes)}. Use the same kind of name in both."
        )
    if (found < 0).any():
        unknown = names[found < 0]
        account.append(
            f"{counted(len(unknown), 'name')} in {path.name} matched no gene: {examples(unknown)}."
        )
    return np.isin(np.arange(len(genes)), found)


def choose_genes(
    given: Arranged, values: np.ndarray, transform: Transform, settings: DataSettings, account: list[str]
) -> np.ndarray:
    """Which genes pass. `values` are those of `given`, transformed."""
    genes = given.genes
    kept = np.ones(len(genes), dtype=bool)
    protected = (
        listed_genes(settings.keep_genes, genes, given.source, account) if settings.keep_genes else ~kept
    )

    def keep(passes: np.ndarray, failure: str) -> None:
        dropped = kept & ~passes & ~protected
        if dropped.any():
            account.append(f"Dropped {counted(dropped.sum(), 'gene')} {failure}: {examples(genes[dropped])}.")
        kept[dropped] = False
        if kept.sum() < 2:
            raise InputError(
                f"{given.source}: fewer than two genes are left without those {failure}. Loosen that filter."
            )

    if settings.genes:
        keep(listed_genes(settings.genes, genes, given.source, account), f"not in {settings.genes.name}")
    if settings.filter_genes:
        keep(np.ptp(given.values, axis=0) > 0, "of constant value")
    samples = min(settings.min_samples, len(values))
    if settings.min_level is not None:
        reached = (given.values >= settings.min_level).sum(axis=0)
        keep(reached >= samples, f"reaching {settings.min_level:g} in fewer than {samples} samples")
    elif settings.filter_genes and transform.kind == "counts":
        level = (LEAST_COUNT - 0.5) * (transform.count or 0)
        seen = f"reaching {LEAST_COUNT * transform.count:.3g}" if transform.count else "detected"
        keep((given.values > level).sum(axis=0) >= samples, f"{seen} in fewer than {samples} samples")
    if settings.min_change:
        means = _time_means(given, values).groupby("condition")
        change = (means.max() - means.min()).max().to_numpy()
        keep(change >= settings.min_change, f"changing by less than {settings.min_change:g} over time")
    if settings.change_fdr:
        passes = np.zeros_like(kept)
        passes[kept] = benjamini_hochberg(_change_p_values(given, values[:, kept])) <= settings.change_fdr
        keep(passes, f"with no change over time at FDR {settings.change_fdr:g}")
    if settings.most_variable:
        variance = np.where(kept, values.var(axis=0), -1)
        best = np.lexsort((genes.astype(str), -variance))[: settings.most_variable]
        keep(np.isin(np.arange(len(genes)), best), f"outside the {settings.most_variable:,} most variable")
    return kept


def _time_means(data: Arranged, values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).groupby([data.samples["condition"], data.samples["time"]]).mean()


def _change_p_values(data: Arranged, values: np.ndarray) -> np.ndarray:
    """The F test of a mean for each condition and time against a mean for each condition."""
    from scipy.special import fdtrc

    def fit(*roles: str) -> tuple[np.ndarray, int]:
        groups = pd.DataFrame(values).groupby([data.samples[role] for role in roles])
        return ((values - groups.transform("mean").to_numpy()) ** 2).sum(axis=0), groups.ngroups

    (flat, conditions), (noise, points) = fit("condition"), fit("condition", "time")
    if points == len(values):
        raise InputError(f"--change-fdr needs replicates, and {data.source} has none. Use --min-change.")
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (flat - noise).clip(min=0) / (points - conditions) / (noise / (len(values) - points))
    return np.nan_to_num(fdtrc(points - conditions, len(values) - points, ratio), nan=1)
