"""Less weight for a target's evidence where another dataset explains that target too.

There, chance findings come easily, or true regulators would have crowded them out. The data and the
surrogates are treated alike, which keeps them comparable when there are no edges.
"""

import numpy as np

SCORE_DISCOUNT = 0.3
LEARNING_DISCOUNT = 3.0


def discount_scores(log_odds: list[np.ndarray]) -> list[np.ndarray]:
    """One target's final log odds, an array for each dataset."""
    _, rival = _strongest(log_odds)
    return _shrink(log_odds, SCORE_DISCOUNT * _softplus(rival))


def discount_testimony(evidence: list[np.ndarray], log_odds: list[np.ndarray]) -> list[np.ndarray]:
    """What one target tells the others about hubs. Only a rival that outdoes a dataset counts against it.

    Otherwise a surrogate of a true hub becomes a hub itself when there are few series, and hides true edges.
    """
    own, rival = _strongest(log_odds)
    return _shrink(evidence, LEARNING_DISCOUNT * _softplus(rival - _softplus(own)))


def _strongest(log_odds: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each dataset: its best log odds, and the best of any other."""
    own = np.array([values.max(initial=-np.inf) for values in log_odds])
    return own, np.array([np.delete(own, dataset).max() for dataset in range(len(own))])


def _shrink(values: list[np.ndarray], discounts: np.ndarray) -> list[np.ndarray]:
    return [np.minimum(own, own / (1 + float(by))) for own, by in zip(values, discounts, strict=True)]


def _softplus(log_odds: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, log_odds)
