"""A stand-in for each gene's protein, which is what regulates and which follows its mRNA with a delay."""

import numpy as np

from bets_cli.data.timecourse import Series, TimeCourse


def typical_step(course: TimeCourse) -> float:
    """The median time from one sample to the next."""
    return float(np.median(np.concatenate([np.diff(series.times) for series in course.series])))


def protein_levels(course: TimeCourse, half_life: float = 1.0) -> TimeCourse:
    """Each gene smoothed over its own past, from a steady state at the first point.

    `half_life` is counted in typical steps, so the unit of time does not matter; 0 leaves the values as
    they are. A point depends only on the points up to it.
    """
    if half_life == 0:
        return course
    half_time = half_life * typical_step(course)

    def smooth(series: Series) -> np.ndarray:
        protein = series.values.copy()
        for point, kept in enumerate(0.5 ** (np.diff(series.times) / half_time), start=1):
            protein[point] += kept * (protein[point - 1] - protein[point])
        return protein

    return course.map_series(smooth)
