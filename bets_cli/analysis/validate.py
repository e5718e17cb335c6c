"""A network's signed edges, tested on an independent time course (Lu et al. 2021, equation 17).

For every regulator r and target g, least squares fits  g[t] = c g[t-1] + d r[t-1].  The coefficients d of
all pairs are then regressed on what the network says of each pair.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bets_cli.analysis.pairs import positions
from bets_cli.data.design import lagged, responses
from bets_cli.data.timecourse import TimeCourse
from bets_cli.errors import InputError
from bets_cli.statistics import benjamini_hochberg, t_test

BLOCK_CELLS = 1_000_000
COLLINEAR = 1e-10  # a regulator keeps less than this share of its variance beside the target's own past
# Each predictor's value for a positive and for a negative edge. It is 0 for any other pair.
PREDICTORS = {"positive": (1, 0), "negative": (0, 1), "sign": (1, -1)}


@dataclass(frozen=True)
class Validation:
    network: pd.DataFrame  # a row a predictor
    regulators: pd.DataFrame  # the regression on sign within each regulator's pairs
    edges: pd.DataFrame  # each edge's own fit


class PairFits:
    """Equation 17 for any block of regulators against all targets, by two matrix products."""

    def __init__(self, course: TimeCourse, targets: np.ndarray, intercepts: bool) -> None:
        course = course.centred()
        self.past, now = lagged(course, 1)[:, 0], responses(course, 1)
        self.freedom = len(now) - 2
        if intercepts:
            lengths = np.array([len(series.times) - 1 for series in course.series])
            series = np.repeat(np.arange(len(lengths)), lengths)
            self.past, now = (
                values - pd.DataFrame(values).groupby(series).transform("mean").to_numpy()
                for values in (self.past, now)
            )
            self.freedom -= int(np.count_nonzero(lengths))
        if self.freedom < 1:
            raise InputError("The time course is too short to test an edge. Give more time points or series.")
        self.squares = np.einsum("ij,ij->j", self.past, self.past)
        self.varies = self.squares > COLLINEAR**2 * self.squares.max()
        self.own = self.past[:, targets] / np.sqrt(np.where(self.varies, self.squares, np.nan)[targets])
        self.rest = now[:, targets] - self.own * np.einsum("ij,ij->j", self.own, now[:, targets])

    def fit(self, regulators: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(regulators, targets): d, NaN where it has no estimate; and the sum of squares behind it."""
        past, squares = self.past[:, regulators].T, self.squares[regulators, None]
        left = squares - np.square(past @ self.own)
        left[~(left > COLLINEAR * squares) | ~self.varies[regulators, None]] = np.nan
        return past @ self.rest / left, left

    def standard_error(self, d: np.ndarray, left: np.ndarray, target: np.ndarray) -> np.ndarray:
        unexplained = np.einsum("ij,ij->j", self.rest, self.rest)[target] - d**2 * left
        return np.sqrt(unexplained.clip(min=0) / self.freedom / left)


def validate(
    edges: pd.DataFrame,
    course: TimeCourse,
    regulators: pd.Index,
    targets: pd.Index,
    *,
    intercepts: bool = True,
    permutations: int = 999,
    seed: int = 0,
) -> Validation:
    """Test `edges` (regulator, target, sign) against all pairs of `regulators` and `targets` in `course`.

    With `intercepts`, each series has its own. Without, genes are only centred, as in the paper.
    """
    genes = pd.Index(course.genes)
    regulators, targets = (names.intersection(genes).sort_values() for names in (regulators, targets))
    fits = PairFits(course, genes.get_indexer(targets), intercepts)
    edges = edges[edges["regulator"].isin(regulators) & edges["target"].isin(targets) & (edges["sign"] != 0)]
    row, column = positions(edges["regulator"], regulators), positions(edges["target"], targets)
    negative = edges["sign"].to_numpy() < 0
    relabelled = _relabellings(len(targets), permutations, seed)

    moments = np.zeros((3, len(regulators)))  # each regulator's pairs: count, sum of d, sum of d squared
    sums = np.zeros((2, len(regulators), 1 + permutations))  # of d over its positive and negative edges
    d_of_edge, left_of_edge = np.empty((2, len(edges)))
    step = max(BLOCK_CELLS // max(len(targets), 1), 1)
    for start in range(0, len(regulators), step):
        block = slice(start, start + step)
        d, left = fits.fit(genes.get_indexer(regulators[block]))
        here = np.flatnonzero((row >= start) & (row < block.stop))
        cells = row[here] - start, column[here]
        d_of_edge[here], left_of_edge[here] = d[cells], left[cells]
        missing = np.isnan(d)
        d[missing] = 0
        moments[:, block] = (~missing).sum(axis=1), d.sum(axis=1), np.einsum("ij,ij->i", d, d)
        # An edge that a relabelling moves to a pair with no estimate finds the regulator's mean there.
        np.copyto(d, (moments[1, block] / moments[0, block].clip(min=1))[:, None], where=missing)
        here = here[~missing[cells]]
        sums[:, block] = _edge_sums(d, row[here] - start, column[here], negative[here], relabelled)

    fitted = ~np.isnan(d_of_edge)
    if not fitted.any():
        raise InputError("No signed edge of the network joins two genes that vary in this time course.")
    counts = np.array(
        [np.bincount(row[fitted & kind], minlength=len(regulators)) for kind in (~negative, negative)]
    )
    totals = moments.sum(axis=1)[:, None], counts.sum(axis=1)[:, None], sums.sum(axis=1)[:, None]
    network = pd.concat([_regress(name, *totals).assign(predictor=name) for name in PREDICTORS])
    active = counts.any(axis=0)
    each = _regress("sign", moments[:, active], counts[:, active], sums[:, active])
    each = each.assign(p_adjusted=benjamini_hochberg(each["p_permutation"]), regulator=regulators[active])
    error = fits.standard_error(d_of_edge, left_of_edge, column)
    return Validation(
        network.set_index("predictor").reset_index(),
        each.set_index("regulator").sort_values(["p_permutation", "p_t_test"]).reset_index(),
        _edge_table(edges[fitted], d_of_edge[fitted], error[fitted], fits.freedom),
    )


def _relabellings(targets: int, permutations: int, seed: int) -> np.ndarray:
    """(targets, 1 + permutations): where each target goes. The first column leaves all in place."""
    places = np.tile(np.arange(targets, dtype=np.int32)[:, None], 1 + permutations)
    np.random.default_rng(seed).permuted(places[:, 1:], axis=0, out=places[:, 1:])
    return places


def _edge_sums(
    d: np.ndarray, row: np.ndarray, column: np.ndarray, negative: np.ndarray, relabelled: np.ndarray
) -> np.ndarray:
    """(2, rows of d, relabellings): the sum of d over each regulator's positive and negative edges."""
    sums = np.zeros((2 * len(d), relabelled.shape[1]))
    step = max(BLOCK_CELLS // relabelled.shape[1], 1)
    for start in range(0, len(row), step):
        part = slice(start, start + step)
        values = d.take(relabelled[column[part]] + row[part, None] * d.shape[1])
        owners = negative[part] * len(d) + row[part], np.arange(len(values))
        sums += csr_array((np.ones(len(values)), owners), shape=(len(sums), len(values))) @ values
    return sums.reshape(2, len(d), -1)


def _regress(predictor: str, moments: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> pd.DataFrame:
    """Simple regressions of d on a predictor, one for each group of pairs, from the groups' sums."""
    value = np.array(PREDICTORS[predictor])
    pairs, total, squares = moments
    sum_x, edges, sum_xd = value @ counts, value**2 @ counts, np.tensordot(value, sums, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = edges - sum_x**2 / pairs
        slope = np.where(spread > 0, (sum_xd[:, 0] - sum_x * total / pairs) / spread, np.nan)
        error = np.sqrt((squares - total**2 / pairs - slope**2 * spread) / (pairs - 2) / spread)
        t = slope / error
    distance = np.abs(sum_xd - sum_xd.mean(axis=1, keepdims=True))
    as_far = np.mean(distance >= distance[:, :1] * (1 - 1e-9), axis=1)
    columns = {"edges": edges, "pairs": pairs.astype(np.int64), "slope": slope, "standard_error": error}
    tests = {"p_t_test": t_test(t, pairs - 2), "p_permutation": np.where(spread > 0, as_far, np.nan)}
    return pd.DataFrame(columns | tests)


def _edge_table(edges: pd.DataFrame, d: np.ndarray, error: np.ndarray, freedom: int) -> pd.DataFrame:
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = t_test(d / error, freedom)
    return (
        edges[["regulator", "target", "sign"]]
        .assign(coefficient=d, standard_error=error, p_value=p_value, p_adjusted=benjamini_hochberg(p_value))
        .assign(agrees=np.sign(d) == edges["sign"])
        .reset_index(drop=True)
    )
