"""The edge-FDR rule, and sums of the coefficients that it keeps."""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.problem import Fits
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    beyond,
    entry,
    inner,
    item,
    load,
    lowest_bit,
    padded,
    splat,
)

# Terms are rounded to multiples of 1 / GRID, which makes sums below 2^21 exact, and so the same in any order.
GRID = 2.0**32


class Tally(NamedTuple):
    """Sums over bootstraps, indexed by contest, target, lag and regulator."""

    kept: np.ndarray  # how often the coefficient was kept
    total: np.ndarray  # the sum of the kept coefficients
    squares: np.ndarray  # the sum of their squares
    kept_any: np.ndarray  # how often the regulator was kept at any lag; has no lag axis

    @classmethod
    def zeros(cls, contests: int, targets: int, lags: int, regulators: int) -> "Tally":
        shape = (contests, targets, lags, regulators)
        kept_any = np.zeros((contests, targets, regulators), np.int32)
        return cls(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(shape), kept_any)

    def add(self, contest: int, real: Fits, null: Fits, fdr: float) -> None:
        regulators = self.kept.shape[3]
        _add(self, contest, real, null, fdr, padded(2, regulators + LANES), np.full(regulators, -1))


@entry
def _add(
    tally: Tally, contest: int, real: Fits, null: Fits, fdr: float, scratch: np.ndarray, seen: np.ndarray
) -> None:
    _, targets, lags, regulators = tally.kept.shape
    for target in range(targets):
        for lag in range(lags):
            first = lag * regulators
            reals = _magnitudes(real, target, first, first + regulators, scratch[0])
            nulls = _magnitudes(null, target, first, first + regulators, scratch[1])
            bar = _first_failure(scratch[0, :reals], scratch[1, :nulls], fdr)
            for k in range(real.spans[target, 0], real.spans[target, 1]):
                value, regulator = item(real.values, k), item(real.columns, k) - first
                if abs(value) > bar and 0 <= regulator < regulators:
                    tally.kept[contest, target, lag, regulator] += 1
                    tally.total[contest, target, lag, regulator] += np.rint(value * GRID) / GRID
                    tally.squares[contest, target, lag, regulator] += np.rint(value * value * GRID) / GRID
                    if seen[regulator] != target:
                        seen[regulator] = target
                        tally.kept_any[contest, target, regulator] += 1


@inner
def _magnitudes(fits: Fits, target: int, first: int, end: int, out: np.ndarray) -> int:
    """List those of columns first..end-1, then a vector of zeros. Returns how many there are."""
    count = 0
    for k in range(fits.spans[target, 0], fits.spans[target, 1]):
        out[count] = abs(item(fits.values, k))
        count += (first <= item(fits.columns, k)) & (item(fits.columns, k) < end)
    for k in range(count, count + LANES):
        out[k] = 0.0
    return count


@inner
def _first_failure(reals: np.ndarray, nulls: np.ndarray, fdr: float) -> float:
    """The highest threshold at which null / (null + real) is not under `fdr`, or zero.

    The ratio rises only at a null value, so those are the thresholds to try. Consumes `nulls`.
    """
    if fdr <= 0.0:
        return math.inf
    for null_count in range(1, len(nulls) + 1):
        bar, position = 0.0, 0
        for start in range(0, len(nulls), LANES):
            bits = beyond(load(nulls, start), splat(bar))
            while bits:
                k = start + lowest_bit(bits)
                bits &= bits - 1
                if nulls[k] > bar:
                    bar, position = nulls[k], k
        nulls[position] = 0.0
        real_count = 0
        for k in range(len(reals)):
            real_count += reals[k] >= bar
        if bar == 0.0 or null_count / (null_count + real_count) >= fdr:
            return bar
    return 0.0
