"""Gene classes among a network's regulators, and edges from class to class, by Fisher's exact test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import hypergeom

from bets_cli.analysis.pairs import positions
from bets_cli.statistics import benjamini_hochberg


@dataclass(frozen=True)
class Enrichment:
    regulators: pd.DataFrame  # a row a class
    edges: pd.DataFrame  # a row an ordered pair of classes


def enrich(edges: pd.DataFrame, classes: pd.DataFrame, regulators: pd.Index, targets: pd.Index) -> Enrichment:
    """`classes` says of each gene (its index) whether it is in each class (its columns).

    The background is what the run could have found: its `regulators`, and their pairs with its `targets`.
    """
    genes, member = classes.index, classes.to_numpy(dtype=np.int64)
    sources, sinks = positions(edges["regulator"], genes), positions(edges["target"], genes)
    may_regulate, may_respond = genes.isin(regulators), genes.isin(targets)
    regulating = np.unique(sources)
    candidates, found = member[may_regulate].sum(axis=0), member[regulating].sum(axis=0)
    by_class = {"class": classes.columns, "genes": candidates, "regulators": found}
    by_class |= _fisher(found, candidates, len(regulating), len(regulators))

    network = csr_array((np.ones(len(edges), dtype=np.int64), (sources, sinks)), shape=(len(genes),) * 2)
    leaving = member.T @ network
    found = (leaving @ member).ravel()
    both = member[may_regulate & may_respond]
    pairs = (np.outer(candidates, member[may_respond].sum(axis=0)) - both.T @ both).ravel()  # no self-edges
    by_pair = {
        "from": np.repeat(classes.columns, classes.shape[1]),
        "to": np.tile(classes.columns, classes.shape[1]),
        "pairs": pairs,
        "edges": found,
        **_fisher(found, pairs, len(edges), len(regulators) * len(targets) - len(both)),
        "expected_from_degrees": np.outer(leaving.sum(axis=1), network.sum(axis=0) @ member).ravel()
        / len(edges),
    }
    return Enrichment(pd.DataFrame(by_class), pd.DataFrame(by_pair))


def _fisher(found: np.ndarray, size: np.ndarray, picked: int, total: int) -> dict[str, np.ndarray]:
    """One-sided tests of `found` members of a class of `size` among `picked` of `total`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        odds_ratio = found * (total - size - picked + found + 0.0) / ((size - found + 0.0) * (picked - found))
    p_value = np.where(size > 0, hypergeom.sf(found - 1, total, size, picked), np.nan)
    return {
        "expected": size * (picked / total),
        "odds_ratio": odds_ratio,
        "p_value": p_value,
        "p_adjusted": benjamini_hochberg(p_value),
    }
