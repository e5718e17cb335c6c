"""The sliding windows: which time points each one predicts."""

import numpy as np

from bets_cli.data.timecourse import TimeCourse
from bets_cli.errors import InputError
from bets_cli.methods.swing.settings import SwingSettings

LEAST_ROWS = 3


def window_width(course: TimeCourse, settings: SwingSettings) -> int:
    longest = max(len(series.times) for series in course.series)
    return settings.window or min(max(longest // 2, LEAST_ROWS), longest - settings.lag)


def response_windows(course: TimeCourse, settings: SwingSettings) -> list[np.ndarray]:
    """Rows of `course.stacked()`, for each window that has every lag. A short series gives what it has."""
    if settings.min_lag > settings.lag:
        raise InputError(f"--min-lag {settings.min_lag} is above --lag {settings.lag}. Lower --min-lag.")
    position = np.concatenate([np.arange(len(series.times)) for series in course.series])
    longest, width = position.max() + 1, window_width(course, settings)
    if not 0 < width <= longest - settings.lag:
        raise InputError(
            f"A window of {max(width, 1)} time points after a lag of {settings.lag} does not fit in series "
            f"of {longest}. Lower --window or --lag."
        )
    starts = range(settings.lag, longest - width + 1)
    windows = [np.flatnonzero((position >= start) & (position < start + width)) for start in starts]
    if len(windows[-1]) < LEAST_ROWS:
        raise InputError(
            f"A window holds only {len(windows[-1])} samples, and needs {LEAST_ROWS}. "
            "Raise --window, or lower --lag."
        )
    return windows
