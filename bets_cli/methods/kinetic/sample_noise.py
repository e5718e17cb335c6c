"""Noise that many genes of one sample share, from its culture, its library or its batch.

Such noise makes genes predict each other within a sample, and no surrogate has it. Where it is found, a
regulator's level at the end of a step must not be read from the sample in which its target is measured.
"""

from collections import defaultdict

import numpy as np

from bets_cli.data.design import response_points
from bets_cli.data.timecourse import TimeCourse

MOST_GENES = 1000
COMPONENTS = 3
CLEARLY_SHARED = 1.1  # times the largest singular value of independent noise
# From one step to the next, changes correlate at -0.5 in white noise, and positively under regulation.
WHITE_ENOUGH = -0.15


def shares_sample_noise(course: TimeCourse) -> bool:
    """Whether the changes that many genes make together are mostly undone in the next step."""
    genes = np.argsort(course.genes)[:: max(len(course.genes) // MOST_GENES, 1)]
    values = course.stacked()[:, genes]
    samples = _replicate_samples(course)
    distinct = 1 - len(samples) / len(values)  # the share of the samples' freedom that lies within replicates
    if distinct > 0.25:
        for points in samples:
            values[points] -= values[points].mean(axis=0)
    else:
        distinct = 1
    ends = response_points(course, 1)
    changes = values[ends] - values[ends - 1]
    changes = changes[:, changes.std(axis=0) > 0]
    changes = (changes - changes.mean(axis=0)) / changes.std(axis=0)
    patterns, strengths, _ = np.linalg.svd(changes, full_matrices=False)
    by_chance = np.sqrt(len(ends)) + np.sqrt(changes.shape[1] / distinct)
    count = min(np.count_nonzero(strengths > CLEARLY_SHARED * by_chance), COMPONENTS)
    shared = patterns[:, :count] * strengths[:count]
    follows = np.flatnonzero(np.diff(ends) == 1)
    return bool(
        (shared[follows] * shared[follows + 1]).sum() < WHITE_ENOUGH * np.square(shared[follows]).sum()
    )


def from_other_replicates(course: TimeCourse, levels: np.ndarray) -> np.ndarray:
    """For each step: its starting level, plus the mean change of the other replicates over that step."""
    ends = response_points(course, 1)
    change, result = np.zeros_like(levels), np.roll(levels, 1, axis=0)
    change[ends] = levels[ends] - levels[ends - 1]
    for points in _replicate_samples(course):
        if len(points) > 1:
            result[points] += (change[points].sum(axis=0) - change[points]) / (len(points) - 1)
    return result[ends]


def _replicate_samples(course: TimeCourse) -> list[list[int]]:
    """The points of `course.stacked()`, grouped by condition and time."""
    groups = defaultdict(list)
    keys = ((series.condition, time) for series in course.series for time in series.times)
    for point, key in enumerate(keys):
        groups[key].append(point)
    return list(groups.values())
