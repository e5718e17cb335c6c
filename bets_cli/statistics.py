"""The small pieces of statistics that filters and analyses share."""

import numpy as np
from numpy.typing import ArrayLike


def t_test(t: ArrayLike, freedom: ArrayLike) -> np.ndarray:
    """Two-sided p-values."""
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -np.abs(t))


def benjamini_hochberg(p_values: ArrayLike) -> np.ndarray:
    """Adjusted p-values; a test that could not be made (NaN) is not counted. Spares importing scipy.stats."""
    p_values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
