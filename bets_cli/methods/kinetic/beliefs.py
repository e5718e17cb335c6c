"""What the targets of one dataset teach each other between rounds: hubs, effect sizes and kinetics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

EXPECTED_REGULATORS = 2  # of a target, before the data are seen
LARGEST_BASE_RATE = 0.3
RATE_LEVELS = 14
HUB_TAIL = 0.3  # the prior of a hub rate falls as this power of it
HUB_TEMPERING = 0.6  # targets of one regulator resemble each other, so they are not independent witnesses
# Variances of a regulator's and a stimulus's coefficient, in units of the noise variance.
FIRST_SLABS = np.array([0.3, 9.0])
# Retention over a typical step, and measurement noise's share of all noise.
KINETICS = np.array(list(product([0.1, 0.3, 0.5, 0.7, 0.85], [0.0, 0.3, 0.6, 0.85])))
FIRST_KINETICS = np.array([0.5, 0.4])


@dataclass(frozen=True)
class Lesson:
    """What one round leaves of one target. Regulators are positions in the model's list of them."""

    regulators: np.ndarray  # the candidates, ascending
    evidence: np.ndarray  # their log Bayes factors
    shapes: np.ndarray  # in the chain's last draw: each candidate's shape and then 0 for each stimulus, or -1
    kinetics: np.ndarray  # likelihood of each row of KINETICS, summing to 1
    effects: np.ndarray  # expected number of regulators and of stimuli, then their summed squared effects


@dataclass(frozen=True)
class Beliefs:
    hub_evidence: np.ndarray  # (regulators, RATE_LEVELS): log likelihood of each share of targets regulated
    kinetics: np.ndarray  # how many targets favour each row of KINETICS
    slabs: np.ndarray

    @classmethod
    def pool(cls, lessons: Iterable[Lesson], regulators: int) -> "Beliefs":
        """The beliefs after a round, or before any if there are no lessons."""
        rates = _rates(regulators)
        hub_evidence = np.zeros((regulators, RATE_LEVELS))
        kinetics = np.full(len(KINETICS), 1 / len(KINETICS))
        effects = 2 * np.r_[1, 1, FIRST_SLABS]
        targets = 0
        for lesson in lessons:
            hub_evidence[lesson.regulators] += _testimony(lesson.evidence, rates)
            kinetics += lesson.kinetics
            effects += lesson.effects
            targets += 1
        hub_evidence += HUB_TEMPERING * targets * np.log1p(-rates)
        return cls(hub_evidence, kinetics, effects[2:] / effects[:2])

    def edge_log_odds(self, lesson: Lesson | None) -> np.ndarray:
        """Each regulator's prior log odds for a target, which leave out that target's own testimony."""
        regulators = len(self.hub_evidence)
        if lesson is None:
            return np.full(regulators, _logit(_base_rate(regulators)))
        log_odds = self._log_odds.copy()
        others = self.hub_evidence[lesson.regulators] - _testimony(lesson.evidence, _rates(regulators))
        log_odds[lesson.regulators] = self._expected_log_odds(others)
        return log_odds

    def kinetics_of(self, lesson: Lesson | None) -> np.ndarray:
        """A target's retention and measurement share, drawn towards those of the other targets."""
        if lesson is None:
            return FIRST_KINETICS
        weights = lesson.kinetics * self.kinetics
        return weights @ KINETICS / weights.sum()

    @cached_property
    def _log_odds(self) -> np.ndarray:
        return self._expected_log_odds(self.hub_evidence)

    @cached_property
    def _rate_prior(self) -> np.ndarray:
        """A heavy tail of hubs, and at least as many genes that regulate nothing."""
        regulators = len(self.hub_evidence)
        rates = _rates(regulators)
        weights = rates**-HUB_TAIL
        weights[0] = max(weights.sum(), weights @ rates / _base_rate(regulators))
        return weights

    def _expected_log_odds(self, evidence: np.ndarray) -> np.ndarray:
        regulators = len(self.hub_evidence)
        weights = self._rate_prior * np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return _logit(weights @ _rates(regulators) / weights.sum(axis=1))


def _base_rate(regulators: int) -> float:
    return min(EXPECTED_REGULATORS / regulators, LARGEST_BASE_RATE)


def _rates(regulators: int) -> np.ndarray:
    lowest = _base_rate(regulators) / 100
    return lowest * (0.5 / lowest) ** (np.arange(RATE_LEVELS) / (RATE_LEVELS - 1))


def _testimony(evidence: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """(candidates, rates): what one target adds, beyond what it would for a regulator that it rules out."""
    return HUB_TEMPERING * np.log1p(np.exp(evidence.astype(float))[:, None] * rates / (1 - rates))


def _logit(probability: np.ndarray | float) -> np.ndarray:
    return np.log(probability / (1 - probability))
