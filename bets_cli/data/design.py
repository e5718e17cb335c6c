"""Lagged rows of a time course. A row never crosses from one series to the next."""

import numpy as np

from bets_cli.data.timecourse import TimeCourse


def row_count(course: TimeCourse, lag: int) -> int:
    return sum(max(len(series.times) - lag, 0) for series in course.series)


def response_points(course: TimeCourse, lag: int) -> np.ndarray:
    """The rows of `course.stacked()` that have `lag` earlier points in their own series."""
    position = np.concatenate([np.arange(len(series.times)) for series in course.series])
    return np.flatnonzero(position >= lag)


def responses(course: TimeCourse, lag: int) -> np.ndarray:
    """(rows, genes): every gene at each time that has `lag` earlier points, series by series."""
    return course.stacked()[response_points(course, lag)]


def lagged(course: TimeCourse, lag: int) -> np.ndarray:
    """(rows, lag, genes): entry [r, k] is the data k + 1 steps before row r of `responses`."""
    return course.stacked()[response_points(course, lag)[:, None] - np.arange(1, lag + 1)]
