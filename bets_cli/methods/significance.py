"""q-values from real and surrogate statistics, for every method."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

CURVE_POINTS = 600


@dataclass(frozen=True)
class FdrCurve:
    """At each distinct real statistic, ascending: what is at or above it, and the FDR of cutting there."""

    thresholds: np.ndarray
    real: np.ndarray
    null: np.ndarray  # summed over the surrogates
    q_values: np.ndarray
    surrogates: int

    def q_value(self, statistic: np.ndarray) -> np.ndarray:
        return self.q_values[np.searchsorted(self.thresholds, statistic)]

    def sketch(self) -> pa.Table:
        """Few enough points to draw, dense at the top of the ranking, with the null as a mean."""
        size = len(self.thresholds)
        from_top = np.geomspace(1, max(size, 1), CURVE_POINTS).round().astype(int)
        points = np.unique(size - from_top) if size > CURVE_POINTS else np.arange(size)
        return pa.table(
            {
                "threshold": self.thresholds[points],
                "real": self.real[points],
                "null": self.null[points] / self.surrogates,
                "q_value": self.q_values[points],
            }
        )


def fdr_curve(real: np.ndarray, null: Iterable[np.ndarray], surrogates: int, rule: str) -> FdrCurve:
    """Compare `real` with the statistics of all `surrogates`, which arrive in any number of blocks."""
    thresholds, first = _distinct(real)
    real_above = (len(real) - first).astype(np.uint32)
    del real, first  # at 20 million pairs, each array counts
    passed = np.zeros(len(thresholds) + 1, dtype=np.int64)
    for block in null:
        np.add.at(passed, np.searchsorted(thresholds, np.sort(block), side="right"), 1)
    null_above = np.cumsum(passed[::-1], out=passed[::-1])[::-1][1:]
    if rule == "paper":
        estimate = null_above / (null_above + surrogates * real_above.astype(np.int64))
    else:
        # Without the 1, pure noise would yield an edge whenever its best score happened to be a real one.
        estimate = np.add(null_above, 1.0)
        estimate /= real_above
        estimate /= surrogates
    np.minimum.accumulate(estimate, out=estimate)
    # Rounded, so that 3 / 15 is 0.2 however it was computed.
    q_values = estimate.clip(max=1, out=estimate).round(12, out=estimate)
    return FdrCurve(thresholds, real_above, null_above, q_values, surrogates)


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, ascending, and how many values lie below each."""
    ordered = np.sort(values)
    first = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(ordered)])
    return ordered[first], first
