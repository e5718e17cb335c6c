"""Scores of a ranking, and of the network cut from it, against a known network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bets_cli.analysis.pairs import Pairs
from bets_cli.errors import InputError

COLUMNS = ("regulator", "target", "score", "sign", "significant")
RESAMPLES = 2000
INTERVAL = (0.025, 0.975)


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, Any]
    curve: pd.DataFrame  # pairs, true, precision, recall, false_positive_rate: the corners of both curves


def evaluate(
    edges: pd.DataFrame,
    gold: pd.DataFrame,
    regulators: Sequence[str] | pd.Index,
    targets: Sequence[str] | pd.Index | None = None,
    *,
    directed: bool = True,
) -> dict[str, Any]:
    """Score `edges` over all pairs of distinct `regulators` and `targets` (by default the same genes).

    `edges` has regulator, target, score, and optionally sign and significant; a pair that it lacks ranks
    last. `gold` has a row for each true edge: regulator, target, and optionally sign.
    """
    pairs = Pairs(regulators, regulators if targets is None else targets, directed)
    defaults = {name: value for name, value in [("sign", 0), ("significant", False)] if name not in edges}
    ranked = edges.assign(**defaults).sort_values("score", ascending=False, kind="stable")
    return evaluate_ranking([ranked.drop_duplicates(["regulator", "target"])], gold, pairs).scores


def evaluate_ranking(
    batches: Iterable[pa.Table | pd.DataFrame], gold: pd.DataFrame, pairs: Pairs
) -> Evaluation:
    """The same, for a ranking that arrives best first, a row a pair, in batches with `COLUMNS`."""
    truth, true_sign = _truth(gold, pairs)
    score, true_score, found_sign, called = _follow(batches, truth, pairs)
    curve = _curve(score, true_score, pairs.count)
    chance = len(truth) / pairs.count
    early = float(np.interp(len(truth), np.r_[0, curve.pairs], np.r_[0, curve.true])) / len(truth)
    roc = np.trapezoid(np.r_[0, curve.recall], np.r_[0, curve.false_positive_rate])
    signed = (
        np.isin(truth, called, assume_unique=True) & (true_sign != 0) & (found_sign != 0) & pairs.directed
    )
    scores = {
        "aupr": float(np.diff(curve.recall, prepend=0) @ curve.precision),
        "aupr_chance": chance,
        "auroc": float(roc) if len(truth) < pairs.count else None,
        "auroc_chance": 0.5,
        "early_precision": early,
        "early_precision_ratio": early / chance,
        **_at_cutoff(called, truth, pairs),
        "sign_accuracy": float(np.mean(true_sign[signed] == found_sign[signed])) if signed.any() else None,
        "signs_compared": int(signed.sum()),
        "gold_edges": len(truth),
        "pairs": pairs.count,
        "directed": pairs.directed,
    }
    return Evaluation(scores, curve)


def _truth(gold: pd.DataFrame, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The true pairs, ascending, and their signs: 0 where unknown, or where rows disagree."""
    number = pairs.numbers(gold)
    truth, pair = np.unique(number[number >= 0], return_inverse=True)
    if not len(truth):
        raise InputError(
            "No edge of the known network joins one of these regulators to one of these targets."
        )
    sign = (gold["sign"].to_numpy() if "sign" in gold else np.zeros(len(gold)))[number >= 0]
    return truth, np.sign(np.bincount(pair, sign > 0)) - np.sign(np.bincount(pair, sign < 0))


def _follow(
    batches: Iterable[pa.Table | pd.DataFrame], truth: np.ndarray, pairs: Pairs
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Every listed pair's score, best first; the true pairs' scores and signs; the significant pairs."""
    seen = np.zeros(0 if pairs.directed else len(pairs.genes) ** 2 // 8 + 1, dtype=np.uint8)
    true_score, found_sign, lookup = np.full(len(truth), -np.inf), np.zeros(len(truth)), pd.Index(truth)
    scores, called = [], []
    for batch in batches:
        number = pairs.numbers(batch)
        score, sign, significant = (batch[name].to_numpy() for name in COLUMNS[2:])
        rows = np.flatnonzero(number >= 0)
        called.append(number[rows[significant[rows]]])
        if not pairs.directed:  # a pair counts once, with its better direction
            rows = rows[_is_new(number[rows], seen)]
        scores.append(score[rows])
        place = lookup.get_indexer(number[rows])
        place, hits = place[place >= 0], rows[place >= 0]
        true_score[place], found_sign[place] = score[hits], sign[hits]
    return np.concatenate(scores), true_score, found_sign, pd.unique(np.concatenate(called))


def _is_new(numbers: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Which numbers come for the first time. `seen` has a bit for each number, and is brought up to date."""
    byte, bit = numbers >> 3, (1 << (numbers & 7)).astype(np.uint8)
    new = (seen[byte] & bit == 0) & ~pd.Index(numbers).duplicated()
    np.bitwise_or.at(seen, byte, bit)
    return new


def _curve(score: np.ndarray, true_score: np.ndarray, total: int) -> pd.DataFrame:
    """The counts just before and just after each group of equal scores that holds a true pair."""
    levels, counts = np.unique(-true_score, return_counts=True)
    descending = np.negative(score)
    before, after = (np.searchsorted(descending, levels, side) for side in ("left", "right"))
    after[np.isposinf(levels)] = total
    found = np.cumsum(counts)
    corners = np.column_stack([before, found - counts, after, found]).reshape(-1, 2)
    curve = pd.DataFrame(np.vstack([corners, [total, len(true_score)]]), columns=["pairs", "true"])
    curve = curve[curve.pairs > 0].drop_duplicates(ignore_index=True)
    return curve.assign(
        precision=curve.true / curve.pairs,
        recall=curve.true / len(true_score),
        false_positive_rate=(curve.pairs - curve.true) / max(total - len(true_score), 1),
    )


def _at_cutoff(called: np.ndarray, truth: np.ndarray, pairs: Pairs) -> dict[str, Any]:
    """Precision, recall and F1. Each target is a regression of its own, so intervals resample targets."""
    groups = (np.intersect1d(called, truth, assume_unique=True), called, truth)
    by_gene = np.column_stack([_edges_a_gene(group, pairs) for group in groups])
    units = by_gene[(pairs.is_target | (pairs.is_regulator & (not pairs.directed)))[:-1]]
    kinds, counts = np.unique(units, axis=0, return_counts=True)  # so that gene order decides nothing
    draws = np.random.default_rng(0).multinomial(len(units), counts / len(units), size=RESAMPLES)
    right, reported, true = np.vstack([[len(group) for group in groups], draws @ kinds]).T
    scores: dict[str, Any] = {"edges": len(called), "true_positives": len(groups[0])}
    ratios = {"precision": (right, reported), "recall": (right, true), "f1": (2 * right, reported + true)}
    for name, (above, below) in ratios.items():
        values = above[below > 0] / below[below > 0]
        scores[name] = float(values[0]) if below[0] else None
        scores[f"{name}_interval"] = np.quantile(values[1:], INTERVAL).tolist() if len(called) else None
    return scores


def _edges_a_gene(numbers: np.ndarray, pairs: Pairs) -> np.ndarray:
    first, second = pairs.ends(numbers)
    if not pairs.directed:  # dealt evenly to one end; counting both would make the intervals too narrow
        second = np.where((first + second) % 2, first, second)
    return np.bincount(second, minlength=len(pairs.genes))
