"""When a stimulus acts: as the user says, or as the data show. The methods find the genes that it hits."""

from dataclasses import replace

import numpy as np

from bets_cli.data.design import response_points
from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.errors import InputError

MOST_GENES = 500  # enough to time a stimulus
HIT_SHARE = 0.2  # of genes that one stimulus acts on, before the data are seen
EFFECT_VARIANCE = 4.0  # of a hit, in units of the noise variance
LEAST_EVIDENCE = 5.0  # log Bayes factor
EVIDENCE_PER_GENE = 0.15  # more, since in a short series chance gives each gene a little


def resolve_stimulus(course: TimeCourse, setting: str) -> tuple[TimeCourse, str]:
    """Set each series' `stimulus` from "auto", "none" or "START:END", and say what was done."""
    if setting == "none":
        return _without_stimulus(course), "No stimulus was modelled, as asked."
    if setting != "auto":
        start, end = _parse_window(setting)
        stimulated = _with_window(course, start, end)
        if not stimulus_columns(stimulated, 1).size:
            times = np.concatenate([series.times for series in course.series])
            raise InputError(
                f"--stimulus {setting} lies outside the data, whose times run from {times.min():g} to "
                f"{times.max():g}. Give START:END in the data's own time unit."
            )
        return stimulated, f"The stimulus was given as acting {_describe(course, start, end)}."
    if any(series.stimulus is not None for series in course.series):
        return course, "The stimulus was given in the sample sheet."
    window = _find_window(course)
    if window is None:
        return course, "A stimulus was looked for in the data, and found absent."
    return _with_window(course, *window), f"A stimulus was found in the data, {_describe(course, *window)}."


def stimulus_columns(course: TimeCourse, lag: int) -> np.ndarray:
    """(rows, stimuli): the level, at most 1, over the step that ends at each row of `design.responses`.

    With several conditions, the replicates of each share a column. With one, every series has its own,
    since the series may be different perturbations. Columns that never vary are left out.
    """
    levels = np.concatenate(
        [
            np.zeros(len(series.times)) if series.stimulus is None else series.stimulus
            for series in course.series
        ]
    )
    steps = response_points(course, lag) - 1
    groups = _stimulus_groups(course)[steps]
    columns = levels[steps, None] * (groups[:, None] == np.unique(groups))
    columns = columns[:, (columns != columns[:1]).any(axis=0)]
    return columns / np.abs(columns).max(axis=0, initial=0)


def _stimulus_groups(course: TimeCourse) -> np.ndarray:
    """For each point of `course.stacked()`, the number of the stimulus that its series received."""
    conditions = course.conditions
    groups = [
        conditions.index(series.condition) if len(conditions) > 1 else index
        for index, series in enumerate(course.series)
    ]
    return np.repeat(groups, [len(series.times) for series in course.series])


def _parse_window(setting: str) -> tuple[float, float]:
    try:
        start, end = map(float, setting.split(":"))
    except ValueError:
        raise InputError(f"--stimulus {setting}: write auto, none or START:END, such as 0:60.") from None
    if not start < end:
        raise InputError(f"--stimulus {setting}: START must come before END.")
    return start, end


def _describe(course: TimeCourse, start: float, end: float) -> str:
    return f"from time {start:g} to {end:g}" + (f" {course.time_unit}" if course.time_unit else "")


def _without_stimulus(course: TimeCourse) -> TimeCourse:
    return replace(course, series=tuple(replace(series, stimulus=None) for series in course.series))


def _with_window(course: TimeCourse, start: float, end: float) -> TimeCourse:
    def stimulated(series: Series) -> Series:
        share_of_step = np.diff(np.clip(series.times, start, end)) / np.diff(series.times)
        return replace(series, stimulus=np.append(share_of_step, 0.0))

    return replace(course, series=tuple(map(stimulated, course.series)))


def _find_window(course: TimeCourse) -> tuple[float, float] | None:
    """The start and end that best explain what each gene's own past does not, if any do."""
    evidence = _WindowEvidence(course)
    times = np.unique(np.concatenate([series.times for series in course.series]))
    if evidence.residual.size == 0:
        return None
    end = times[1:][evidence.of(times[:1], times[1:]).argmax()]
    starts = times[times < end]
    by_start = evidence.of(starts, np.array([end]))
    if by_start.max() < LEAST_EVIDENCE + EVIDENCE_PER_GENE * evidence.residual.shape[1]:
        return None
    return float(starts[by_start.argmax()]), float(end)


class _WindowEvidence:
    """Log Bayes factors for a step in some genes' basal rate, against a plain autoregression."""

    def __init__(self, course: TimeCourse) -> None:
        rows = response_points(course, 1)
        times = np.concatenate([series.times for series in course.series])
        self.began, self.ended = times[rows - 1], times[rows]
        self.groups = _stimulus_groups(course)[rows]
        values = course.stacked()[:, _smoothest_genes(course)]
        self.past = _unit_columns(values[rows - 1] - values[rows - 1].mean(axis=0))
        present = _unit_columns(values[rows] - values[rows].mean(axis=0))
        self.residual = _unit_columns(present - self.past * (self.past * present).sum(axis=0))

    def of(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        rows = len(self.groups)
        total = np.zeros(max(len(starts), len(ends)))
        for group in np.unique(self.groups):
            own = self.groups == group
            on = ((self.began[own] >= starts[:, None]) & (self.ended[own] <= ends[:, None])).astype(float)
            length = on.sum(axis=1, keepdims=True)
            spread = 1 + EFFECT_VARIANCE * (length - length**2 / rows - (on @ self.past[own]) ** 2)
            explained = EFFECT_VARIANCE * (on @ self.residual[own]) ** 2 / spread
            log_factor = -0.5 * np.log(spread) - 0.5 * (rows - 2) * np.log1p(-explained)
            total += np.logaddexp(np.log(1 - HIT_SHARE), np.log(HIT_SHARE) + log_factor).sum(axis=1)
        return total


def _smoothest_genes(course: TimeCourse) -> np.ndarray:
    """The genes that change least from step to step for their spread, whatever their order or units."""
    centre = course.series[0].values.mean(axis=0)
    spread, roughness = np.zeros((2, len(course.genes)))
    for series in course.series:
        offsets, steps = series.values - centre, np.diff(series.values, axis=0)
        spread += np.einsum("pg,pg->g", offsets, offsets)
        roughness += np.einsum("pg,pg->g", steps, steps)
    changing = np.flatnonzero(roughness > 0)
    return changing[np.argsort(roughness[changing] / spread[changing])[:MOST_GENES]]


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(lengths > 0, lengths, np.inf)
