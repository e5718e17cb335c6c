"""What was measured, and small pictures of one gene's course."""

from collections import Counter
from itertools import zip_longest
from typing import Any

import numpy as np

from bets_cli.analysis.report.chart import Axis, points
from bets_cli.analysis.results import Results
from bets_cli.data.timecourse import TimeCourse

CONDITIONS_LISTED = 12
TIMES_LISTED = 14
PROFILE_SIZE = (170, 30)
PROFILE_SERIES = 12
PROFILE_POINTS = 110
COLOURS = 6  # as many as the style sheet has


def describe_samples(results: Results) -> dict[str, Any]:
    course = results.data.course
    replicates = Counter(series.condition for series in course.series)
    conditions = [
        {"name": name, "series": count, "times": _times(course, name), "colour": index % COLOURS}
        for index, (name, count) in enumerate(list(replicates.items())[:CONDITIONS_LISTED])
    ]
    return {
        "genes": len(course.genes),
        "regulators": len(results.regulators),
        "targets": len(results.targets),
        "series": len(course.series),
        "samples": sum(len(series.times) for series in course.series),
        "conditions": conditions,
        "condition_count": len(replicates),
        "time_unit": course.time_unit,
        "account": results.data.account,
        "profile_size": PROFILE_SIZE,
    }


def _times(course: TimeCourse, condition: str) -> str:
    times = np.unique(np.concatenate([one.times for one in course.series if one.condition == condition]))
    shown = [f"{time:g}" for time in times]
    if len(shown) > TIMES_LISTED:
        return f"{', '.join(shown[:4])}, … {shown[-1]} ({len(shown):,} points)"
    return ", ".join(shown)


def profile(course: TimeCourse, gene: int) -> list[tuple[str, int]]:
    """A line, and its condition's colour, for each of a few series drawn from all conditions in turn."""
    conditions = course.conditions[:PROFILE_SERIES]
    groups = [[one for one in course.series if one.condition == name] for name in conditions]
    shown = [one for turn in zip_longest(*groups) for one in turn if one][:PROFILE_SERIES]
    times = np.concatenate([one.times for one in shown])
    values = np.concatenate([one.values[:, gene] for one in shown])
    across, up = Axis("", times.min(), times.max()), Axis("", values.min(), values.max())
    width, height = PROFILE_SIZE
    lines = []
    for one in shown:
        step = 1 + len(one.times) // PROFILE_POINTS
        x, y = (
            across.place(one.times[::step], 1, width - 1),
            up.place(one.values[::step, gene], height - 1, 1),
        )
        lines.append((points(x, y), conditions.index(one.condition) % COLOURS))
    return lines
