"""Changes to the times of a course: holes, an even grid, averaged replicates, and series too short to use."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bets_cli.data.names import counted, examples
from bets_cli.data.read.limits import check_size
from bets_cli.data.read.times import in_unit, parse_time
from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.errors import InputError

LEAST_SMOOTHED_POINTS = 5


def treat_holes(course: TimeCourse, how: str, account: list[str]) -> TimeCourse:
    """A hole is a time within a series' span that others of its condition have, and it lacks."""
    usual = {name: np.unique(np.concatenate([s.times for s in own])) for name, own in _by_condition(course)}
    series: list[Series] = []
    found = []
    for own in course.series:
        times = usual[own.condition]
        times = times[(times >= own.times[0]) & (times <= own.times[-1])]
        holes = np.setdiff1d(times, own.times)
        if holes.size:
            found.append(f"{own.name} lacks {examples(f'{time:g}' for time in holes)}")
        if not holes.size or how == "bridge":
            series.append(own)
        elif how == "fill":
            series.append(_at(own, times, "linear"))
        else:
            series += _split(own, np.unique(np.searchsorted(own.times, holes)))
    if found:
        done = {
            "bridge": "Lagged rows bridge these holes (see --holes)",
            "fill": "Filled these holes by linear interpolation",
            "split": "Split series at these holes",
        }
        account.append(f"{done[how]}: {'; '.join(found[:10])}{'; and more' * (len(found) > 10)}.")
    return replace(course, series=tuple(series))


def resampled(course: TimeCourse, setting: str, curve: str, account: list[str]) -> TimeCourse:
    """On one grid for all series, and never beyond a series' own first and last times."""
    parsed = parse_time(setting)
    step = in_unit(*parsed, course.time_unit) if parsed else 0
    if parsed is None or step <= 0:
        raise InputError(f"--resample {setting}: give a step above 0, such as 2 or 30min.")
    if parsed[1] and not course.time_unit:
        raise InputError(f"--resample {setting}: the data's times have no unit. Give the step without one.")
    origin = min(series.times[0] for series in course.series)
    spans = [(series.times[[0, -1]] - origin) / step for series in course.series]
    check_size(
        f"--resample {setting}", len(course.genes), int(sum(last - first + 1 for first, last in spans))
    )
    grids = [origin + step * np.arange(np.ceil(first - 1e-6), last + 1e-6) for first, last in spans]
    series = [_at(own, grid.round(8), curve) for own, grid in zip(course.series, grids, strict=True)]
    account.append(f"Resampled to steps of {step:g} by {curve} interpolation.")
    if sum(map(len, grids)) > sum(len(own.times) for own in course.series):
        account.append("The new points add no evidence, yet count as rows, so q-values may be too small.")
    return replace(course, series=tuple(series))


def averaged(course: TimeCourse, account: list[str]) -> TimeCourse:
    def average(condition: str, replicates: list[Series]) -> Series:
        times = np.concatenate([series.times for series in replicates])

        def mean(parts: list[np.ndarray]) -> np.ndarray:
            return np.ascontiguousarray(pd.DataFrame(np.concatenate(parts)).groupby(times).mean())

        levels = [series.stimulus for series in replicates if series.stimulus is not None]
        values = mean([series.values for series in replicates])
        return Series(condition, condition, np.unique(times), values, mean(levels)[:, 0] if levels else None)

    account.append("Averaged each condition's replicates.")
    return replace(course, series=tuple(average(*group) for group in _by_condition(course)))


def long_enough(course: TimeCourse, lag: int, source: str, account: list[str]) -> TimeCourse:
    longest = max(len(series.times) for series in course.series)
    if longest <= lag:
        remedy = f"Give --lag {longest - 1}" if longest > 1 else "Check the times, replicates and conditions"
        raise InputError(
            f"{source}: the longest series has {counted(longest, 'time point')}, too few for lag {lag}, "
            f"which needs {lag + 1}. {remedy}."
        )
    if short := [series.name for series in course.series if len(series.times) <= lag]:
        account.append(f"Dropped {len(short)} series too short for lag {lag}: {examples(short)}.")
    return replace(course, series=tuple(series for series in course.series if len(series.times) > lag))


def _by_condition(course: TimeCourse) -> list[tuple[str, list[Series]]]:
    groups: dict[str, list[Series]] = {}
    for series in course.series:
        groups.setdefault(series.condition, []).append(series)
    return list(groups.items())


def _split(series: Series, cuts: np.ndarray) -> list[Series]:
    return [
        Series(
            series.condition,
            f"{series.name} part {number}",
            series.times[rows],
            series.values[rows],
            None if series.stimulus is None else series.stimulus[rows],
        )
        for number, rows in enumerate(np.split(np.arange(len(series.times)), cuts), start=1)
    ]


def _at(series: Series, times: np.ndarray, curve: str) -> Series:
    from scipy.interpolate import CubicSpline, make_interp_spline

    known, values = series.times, series.values
    if len(known) < 2:
        return series
    if curve == "linear":
        spline = make_interp_spline(known, values, k=1)
    else:
        values = _smoothed(known, values) if curve == "smoothing" else values
        spline = CubicSpline(known, values, bc_type="natural")
    latest = np.searchsorted(known, times + 1e-8) - 1
    stimulus = None if series.stimulus is None else series.stimulus[latest]
    return replace(series, times=times, values=spline(times), stimulus=stimulus)


def _smoothed(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each gene's cubic smoothing spline at its own times, with the penalty that GCV picks.

    One eigendecomposition of the roughness matrix (Green and Silverman 1994) serves every gene and penalty,
    where SciPy would search gene by gene.
    """
    if len(times) < LEAST_SMOOTHED_POINTS:
        return values
    steps = np.diff(times)
    bends = np.diff(np.diff(np.eye(len(times)), axis=0) / steps[:, None], axis=0)
    overlap = np.diag((steps[:-1] + steps[1:]) / 3) + (np.diag(steps[1:-1], 1) + np.diag(steps[1:-1], -1)) / 6
    roughness, basis = np.linalg.eigh(bends.T @ np.linalg.solve(overlap, bends))
    roughness[:2] = 0  # straight lines
    stiffness = np.geomspace(0.1 / roughness[-1], 100 / roughness[2], 60)[:, None] * roughness
    removed = stiffness / (1 + stiffness)
    parts = basis.T @ values
    best = (removed**2 @ parts**2 / removed.sum(axis=1, keepdims=True) ** 2).argmin(axis=0)
    return basis @ ((1 - removed[best].T) * parts)
