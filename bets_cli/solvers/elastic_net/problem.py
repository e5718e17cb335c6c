"""What is solved, and the form in which every algorithm takes it and answers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.rows import dot
from bets_cli.solvers.elastic_net.simd import LANES, entry, inlined, inner, item, load, padded, splat, store

# A column is a combination of others if they leave less than this share of its sum of squares unexplained.
COLLINEAR = 1e-11


@dataclass(frozen=True)
class Regressions:
    """One regression a target, each with a free intercept."""

    shared: np.ndarray  # (rows, P): columns that every target may use
    responses: np.ndarray  # (rows, T)
    own: np.ndarray  # (rows, L, T): each target's private columns
    hidden: np.ndarray  # (T, H): shared columns that a target may not use; -1 for none
    free_own: bool  # whether the own columns are unpenalised


@dataclass(frozen=True)
class Penalty:
    """The objective is |y - Xb|^2 / 2N + l1 |b|_1 + l2 |b|^2 / 2, over N rows."""

    l1: float
    l2: float

    def __post_init__(self) -> None:
        if not (self.l1 >= 0 and self.l2 >= 0 and 0 < self.l1 + self.l2 < np.inf):
            raise ValueError(f"{self} is not a positive, finite penalty")


class Batch(NamedTuple):
    """`Regressions` as kernels take them, one variable a row."""

    shared: np.ndarray  # (P, rows)
    private: np.ndarray  # (T, L + 1, rows): the own columns, then the response
    hidden: np.ndarray
    free_own: bool
    variance: float  # the largest among the shared columns

    @classmethod
    def of(cls, problem: Regressions) -> "Batch":
        private = np.concatenate([problem.own, problem.responses[:, None]], axis=1)
        shared, private = (np.array(part.T, np.float64, order="C") for part in (problem.shared, private))
        if not (np.isfinite(shared).all() and np.isfinite(private).all()):
            raise ValueError("regressions need finite values")
        hidden = np.array(problem.hidden, np.int64, order="C")
        if (
            len(hidden) != len(private)
            or shared.shape[1] != private.shape[2]
            or (hidden >= len(shared)).any()
        ):
            raise ValueError("the parts of the regressions do not fit together")
        return cls(
            shared, private, hidden, bool(problem.free_own), float(shared.var(axis=1).max(initial=0.0))
        )

    @property
    def gram_pays(self) -> bool:
        """Whether the products of all pairs of shared columns are worth their time and memory."""
        columns, rows = self.shared.shape
        return columns <= max(512, min(4 * rows, 4096))

    @property
    def variables(self) -> int:
        return len(self.shared) + self.private.shape[1] - 1


class Sample(NamedTuple):
    """The distinct rows of a bootstrap, with weights such that the loss is sum(weight * residual^2) / 2."""

    rows: np.ndarray
    shares: np.ndarray  # the weights, scaled to sum to one; padded
    roots: np.ndarray  # the square roots of the weights; padded

    @classmethod
    def of(cls, counts: np.ndarray, left_out: int = 0) -> "Sample":
        rows = counts.nonzero()[0]
        counts = counts[rows]
        size = counts.sum()
        shares, roots = padded(2, len(rows))
        shares[: len(rows)], roots[: len(rows)] = counts / size, np.sqrt(counts / (size - left_out))
        return cls(rows, shares, roots)


class Fits(NamedTuple):
    """Each target's non-zero coefficients, packed so that the room for dense fits is mostly never touched."""

    spans: np.ndarray  # (T, 2): where a target's entries start and end
    used: np.ndarray  # one integer
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def empty(cls, batch: Batch) -> "Fits":
        targets = len(batch.private)
        room = targets * batch.variables
        return cls(
            np.zeros((targets, 2), np.int64), np.zeros(1, np.int64), np.empty(room, np.int32), np.empty(room)
        )


@inlined
def claim(fits: Fits, target: int, count: int) -> None:
    """Make the `count` entries written from `fits.used` on this target's."""
    fits.spans[target, 0], fits.spans[target, 1] = fits.used[0], fits.used[0] + count
    fits.used[0] += count


class Folds(NamedTuple):
    """Sums over the leave-one-out folds, each (penalties, T)."""

    squared_errors: np.ndarray
    sizes: np.ndarray


def weighted(variables: np.ndarray, sample: Sample, spare: int = 0) -> np.ndarray:
    """Variables (one a row) centred and scaled so that the weights and the intercept drop out; padded."""
    out = padded(len(variables) + spare, len(sample.rows), zeroed=False)
    out[len(variables) :] = 0.0
    weigh_all(variables, sample, out)
    return out


@entry
def weigh_all(variables: np.ndarray, sample: Sample, out: np.ndarray) -> None:
    for j in range(len(variables)):
        weigh(variables[j], sample, out[j])


@inner
def weigh(variable: np.ndarray, sample: Sample, out: np.ndarray) -> None:
    rows, shares, roots = sample
    store(out, len(shares) - LANES, splat(0.0))
    origin = item(variable, rows[0])  # so that a constant comes out as exact zeros
    for i in range(len(rows)):
        out[i] = item(variable, item(rows, i)) - origin
    mean = splat(dot(out, shares, len(rows)))
    for i in range(0, len(rows), LANES):
        store(out, i, (load(out, i) - mean) * load(roots, i))


@inner
def weigh_indicator(row: int, sample: Sample, out: np.ndarray) -> None:
    """The variable that is one in `row` only. Fitted freely, it absorbs that row, and so leaves it out.

    Its coefficient is then the error with which the other rows predict that one.
    """
    for i in range(len(sample.rows)):
        out[i] = ((i == row) - sample.shares[row]) * sample.roots[i]
