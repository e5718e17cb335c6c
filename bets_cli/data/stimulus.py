"""When a stimulus acts: as the user says, or as the data show. The methods find the genes that it hits."""

from dataclasses import replace

import numpy as np

from bets_cli.data.design import response_points
from bets_cli.data.protein import protein_levels
from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.errors import InputError

FEWEST_ROWS = 5
MOST_GENES = 500  # enough to time a stimulus
HIT_SHARE = 0.2  # of genes that one stimulus acts on, before the data are seen
EFFECT_VARIANCE = 4.0  # of a hit, in units of the noise variance
LEAST_EVIDENCE = 8.0  # log Bayes factor
# And this much for each gene and stimulus, since a model that is a little wrong gives each a little. Far
# more for one step alone, which any series that starts away from rest would otherwise seem to have.
EVIDENCE_EACH = 0.08
EVIDENCE_EACH_FOR_ONE_STEP = 0.4
REGULATION_VARIANCE = 3.0  # what all other genes may explain of a step, in units of the noise variance
FREE_VARIANCE = 1e4


def resolve_stimulus(course: TimeCourse, setting: str) -> tuple[TimeCourse, str]:
    """Set each series' `stimulus` from "auto", "none" or "START:END", and say what was done."""
    if setting == "none":
        return _without_stimulus(course), "No stimulus was modelled."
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
    """The start and end that best explain what the genes' past does not, if any do."""
    genes = _smoothest_genes(course)
    if len(genes) == 0 or len(response_points(course, 1)) < FEWEST_ROWS:
        return None
    evidence = _WindowEvidence(course.with_stacked(course.stacked()[:, genes]).z_scored())
    times = np.unique(np.concatenate([series.times for series in course.series]))
    end = times[1:][evidence.of(times[:1], times[1:]).argmax()]
    starts = times[times < end]
    by_start = evidence.of(starts, np.array([end]))
    start = starts[by_start.argmax()]
    one_step = all(np.count_nonzero((s.times >= start) & (s.times <= end)) <= 2 for s in course.series)
    each = EVIDENCE_EACH_FOR_ONE_STEP if one_step else EVIDENCE_EACH
    if by_start.max() < LEAST_EVIDENCE + each * len(genes) * len(np.unique(evidence.groups)):
        return None
    return float(start), float(end)


class _WindowEvidence:
    """Log Bayes factors for a step in some genes' basal rate.

    The model without the step gives each gene a free mean, last level and smoothed past, and a ridge
    regression on all genes, so that changes which merely spread through the network do not count.
    """

    def __init__(self, course: TimeCourse) -> None:
        rows = response_points(course, 1)
        times = np.concatenate([series.times for series in course.series])
        self.began, self.ended = times[rows - 1], times[rows]
        self.groups = _stimulus_groups(course)[rows]
        values, history = course.stacked(), protein_levels(course).stacked()[rows - 1]
        # The rows' precision matrix is I - shared @ shared.T.
        scale = np.sqrt(REGULATION_VARIANCE / history.var(axis=0).sum().clip(min=1e-12))
        regressors = np.column_stack([scale * history, np.full(len(rows), np.sqrt(FREE_VARIANCE))])
        axes, lengths, _ = np.linalg.svd(regressors, full_matrices=False)
        self.shared = axes * lengths / np.sqrt(1 + lengths**2)
        # Gram-Schmidt under that precision, for all genes at once; the last entry is the residual.
        units: list[tuple[np.ndarray, np.ndarray]] = []
        for term in (values[rows - 1], history, values[rows]):
            for unit, weighted in units:
                term = term - unit * (weighted * term).sum(axis=0)
            weighted = term - self.shared @ (self.shared.T @ term)
            length = np.sqrt(np.abs((term * weighted).sum(axis=0)) + 1e-9)
            units.append((term / length, weighted / length))
        self.weighted = np.array([weighted for _, weighted in units])

    def of(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        rows = len(self.groups)
        total = np.zeros(max(len(starts), len(ends)))
        inside = (self.began >= starts[:, None]) & (self.ended <= ends[:, None])
        for group in np.unique(self.groups):
            own = self.groups == group
            windows, which = np.unique(inside[:, own], axis=0, return_inverse=True)
            on = windows.astype(float)
            *own_past, residual = on @ self.weighted[:, own]
            length = on.sum(axis=1) - np.square(on @ self.shared[own]).sum(axis=1)
            spread = 1 + EFFECT_VARIANCE * (length[:, None] - np.square(own_past).sum(axis=0))
            explained = EFFECT_VARIANCE * residual**2 / spread
            log_factor = -0.5 * (np.log(spread) + (rows - 3) * np.log1p(-explained))
            total += np.logaddexp(np.log(1 - HIT_SHARE), np.log(HIT_SHARE) + log_factor).sum(axis=1)[which]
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
