"""Ranks among a pool of values, for its members and for outsiders such as surrogates."""

import numpy as np


class Pool:
    """The largest value has rank 0, and ties share their mean rank. Each member stands for `scale` values."""

    def __init__(self, values: np.ndarray, scale: float) -> None:
        self.levels, counts = np.unique(values, return_counts=True)
        self.ranks = scale * (len(values) - np.cumsum(counts) + (counts - 1) / 2)

    def rank(self, values: np.ndarray) -> np.ndarray:
        """An outsider gets a rank between those of its neighbours."""
        flat = values.ravel()
        order = flat.argsort()  # looking values up in order is several times quicker
        ranks = np.empty(len(flat))
        ranks[order] = np.interp(flat[order], self.levels, self.ranks)
        return ranks.reshape(values.shape)
