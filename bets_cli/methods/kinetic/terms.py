"""The columns of the model. A row is a step from one sample of a series to the next."""

from collections.abc import Iterator

import numpy as np

from bets_cli.data.design import response_points
from bets_cli.data.protein import protein_levels, typical_step
from bets_cli.data.stimulus import stimulus_columns
from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.methods.kinetic.sample_noise import from_other_replicates

BEND = 0.7
SHAPES = 4  # of a response: see `_responses`
SLOW_HALF_LIFE = 3.0  # of the target's own history, in steps
START_POOLING = 0.8


class Targets:
    """What all datasets share: the steps, the stimuli, and each target's own standardised levels."""

    def __init__(self, course: TimeCourse) -> None:
        self.scale = course.stacked().std(axis=0, ddof=1)
        ends = response_points(course, 1)
        self.rows = len(ends)
        self.opens = ~np.isin(ends - 1, ends)
        self.steps = np.concatenate([np.diff(series.times) for series in course.series]) / typical_step(
            course
        )
        self.stimuli = stimulus_columns(course, 1)
        standard = course.z_scored()
        self._points = np.stack([ends - 1, ends], axis=1)
        self._values = standard.stacked()
        self._history = protein_levels(standard, SLOW_HALF_LIFE).stacked()

    def levels(self, gene: int) -> np.ndarray:
        """(rows, 2): at the start and the end of each step."""
        return self._values[self._points, gene]

    def history(self, gene: int) -> np.ndarray:
        """The gene's smoothed past. Without it, other genes are credited for remembering that past."""
        return self._history[self._points[:, 0], gene]


class Regulators:
    """One dataset's regulators, as the mean response to each one's protein over each step."""

    def __init__(self, course: TimeCourse, genes: np.ndarray, half_life: float, sample_noise: bool) -> None:
        course = course.with_stacked(course.stacked()[:, genes])
        ends = response_points(course, 1)
        step_variance = np.square(np.diff(course.stacked(), axis=0)[ends - 1]).mean(axis=0)
        protein = protein_levels(_with_pooled_start(course, step_variance / 2), half_life).stacked()
        before, after = (
            protein[ends - 1],
            from_other_replicates(course, protein) if sample_noise else protein[ends],
        )
        level = (before + after) / 2
        # A gene that only jitters says less about its protein than one that moves smoothly.
        smoothness = _divide(protein[ends].std(axis=0), np.sqrt(step_variance))
        weight = _divide(smoothness, np.median(smoothness)).clip(0.25, 4)
        self.drives = np.empty((len(genes), SHAPES, len(ends)), dtype=np.float32)
        # What turns the coefficient of a drive into a slope per unit of the regulator.
        self.slopes = np.empty((len(genes), SHAPES))
        for shape, response in enumerate(_responses(before, after)):
            drive = weight * _standardised(response)
            self.drives[:, shape] = drive.T
            self.slopes[:, shape] = _divide((drive * _standardised(level)).mean(axis=0), level.std(axis=0))


def _responses(before: np.ndarray, after: np.ndarray) -> Iterator[np.ndarray]:
    """Straight; bent either way, like the foot and the shoulder of a Hill curve; and straight but late."""
    yield before + after
    both = _standardised(np.concatenate([before, after])).clip(-3, 3).reshape(2, *before.shape)
    for bend in (BEND, -BEND):
        yield np.exp(bend * both).sum(axis=0) / bend
    yield before


def _with_pooled_start(course: TimeCourse, noise: np.ndarray) -> TimeCourse:
    """First points drawn together as far as only noise parts them, since each seeds a whole protein curve."""
    starts = np.array([series.values[0] for series in course.series])
    pooling = START_POOLING * _divide(noise, np.maximum(starts.var(axis=0), noise))
    centre = starts.mean(axis=0)

    def pool(series: Series) -> np.ndarray:
        return np.vstack([series.values[0] + pooling * (centre - series.values[0]), series.values[1:]])

    return course.map_series(pool)


def _standardised(columns: np.ndarray) -> np.ndarray:
    spread = columns.std(axis=0)
    varies = spread > 1e-12 * np.abs(columns).max(axis=0)
    return _divide(columns - columns.mean(axis=0), spread * varies)


def _divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """0 where a constant gene makes the denominator 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
