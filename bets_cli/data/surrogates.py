"""Edge-free stand-ins for the regulators, against which real scores are judged.

A surrogate keeps all that makes unrelated genes predict each other: each gene's trend and
autocorrelation, the response that series share, and the regulators' correlation among themselves.
It loses only their pairing with the target's series.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bets_cli.data.timecourse import Prepared, Series, TimeCourse

MIN_EXCHANGED_CONDITIONS = 3
TREND_COMPONENTS = 6
PROFILED_GENES = 2000  # enough to tell how conditions differ


@dataclass(frozen=True)
class Surrogates:
    count: int
    make: Callable[[int], TimeCourse]  # from 1 to `count`
    description: str
    limits: str  # why few edges may pass against them
    keeps_autocorrelation: bool = True


def choose_surrogates(data: Prepared, kind: str, most: int, seed: int) -> Surrogates:
    """Up to `most` surrogates of the best kind that the design allows."""
    course = data.course
    given = [copy for copy in (data.permuted, data.second_permuted) if copy is not None]
    if given or kind == "shuffle":
        return Surrogates(
            2 if given else most,
            lambda number: given[number - 1] if number <= len(given) else _shuffled(course, seed, number),
            "each gene shuffled over time within each series",
            "Real genes predict each other no better than shuffled ones do.",
            keeps_autocorrelation=False,
        )
    groups = [[series for series in course.series if series.condition == name] for name in course.conditions]
    if kind == "exchange" and _conditions_are_exchangeable(course, groups):
        return Surrogates(
            min(most, len(groups) - 1),
            partial(_exchanged, course, partial(_from_other_conditions, groups), seed),
            "each target paired with the regulators of another condition",
            "An edge is credited only for what differs between conditions, and these differ too little, or "
            "are too few, to single out regulators among this many genes. More conditions would help most.",
        )
    replicates = max(map(len, groups))
    if replicates > 1:
        return Surrogates(
            min(most, replicates - 1),
            partial(_exchanged, course, partial(_from_other_replicates, groups), seed),
            "each target paired with the regulators of another replicate",
            "Genes that merely share a response predict each other, so an edge is credited only for what "
            "differs between replicates. Where each sample is a separate culture, that is mostly noise. "
            "Series under three or more different perturbations would tell regulators apart.",
        )
    return Surrogates(
        most,
        partial(_exchanged, course, lambda series, number: [], seed),
        "each regulator's trend kept and the phases of its faster changes randomised",
        "Without replicates, genes with similar trends cannot be told from regulators and their targets, so "
        "an edge is credited only for faster changes. More series would help.",
    )


def _shuffled(course: TimeCourse, seed: int, number: int) -> TimeCourse:
    random = np.random.default_rng([seed, number])
    by_name = np.argsort(np.argsort(course.genes))  # so that the genes' order does not matter

    def shuffle(series: Series) -> np.ndarray:
        order = random.random(series.values.shape).argsort(axis=0)[:, by_name]
        return np.take_along_axis(series.values, order, axis=0)

    return course.map_series(shuffle)


def _others(members: Sequence, own: int, number: int) -> list:
    """All members but one, starting `number` places after it."""
    others = [*members[own + 1 :], *members[:own]]
    start = (number - 1) % max(len(others), 1)
    return others[start:] + others[:start]


def _locate(groups: list[list[Series]], series: Series) -> tuple[int, int]:
    return next((index, group.index(series)) for index, group in enumerate(groups) if series in group)


def _from_other_replicates(groups: list[list[Series]], series: Series, number: int) -> list[Series]:
    condition, replicate = _locate(groups, series)
    return _others(groups[condition], replicate, number)


def _from_other_conditions(groups: list[list[Series]], series: Series, number: int) -> list[Series]:
    condition, replicate = _locate(groups, series)
    return [group[replicate % len(group)] for group in _others(groups, condition, number)]


def _exchanged(
    course: TimeCourse, donors: Callable[[Series, int], list[Series]], seed: int, number: int
) -> TimeCourse:
    """Each point from the first donor whose series spans its time, and randomised where none does."""
    random = np.random.default_rng([seed, number])

    def exchange(series: Series) -> np.ndarray:
        values = np.empty_like(series.values)
        wanted = np.ones(len(series.times), dtype=bool)
        for donor in donors(series, number):
            spanned = wanted & (series.times >= donor.times[0]) & (series.times <= donor.times[-1])
            values[spanned] = _at(donor, series.times[spanned])
            wanted &= ~spanned
        if wanted.any():
            values[wanted] = _phase_randomised(series.values, random)[wanted]
        return values

    return course.map_series(exchange)


def _at(series: Series, times: np.ndarray) -> np.ndarray:
    position = np.interp(times, series.times, np.arange(len(series.times)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(series.times) - 1)
    return series.values[before] + (position - before)[:, None] * (
        series.values[after] - series.values[before]
    )


def _phase_randomised(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Half of the series' faster patterns over time turned upside down, the same ones in every gene."""
    patterns = _time_patterns(values)
    faster = np.arange(min(len(values) // 3, TREND_COMPONENTS), patterns.shape[1])
    # One of each two neighbours, so that no surrogate is by chance nearly the data.
    turned = faster[np.repeat(random.integers(2, size=len(faster)), 2)[: len(faster)] == faster % 2]
    return values - 2 * patterns[:, turned] @ (patterns[:, turned].T @ (values - values.mean(axis=0)))


def _time_patterns(values: np.ndarray) -> np.ndarray:
    """Orthonormal columns, the strongest first: the genes' own if they are many, or else cosines."""
    points, genes = values.shape
    if genes < 2 * points:
        phase = np.outer(np.arange(points) + 0.5, np.arange(1, points)) * np.pi / points
        return np.cos(phase) * np.sqrt(2 / points)
    centred = values - values.mean(axis=0)
    centred /= np.where(np.ptp(values, axis=0) > 0, centred.std(axis=0), np.inf)
    return np.linalg.eigh(centred @ centred.T).eigenvectors[:, :0:-1]


def _conditions_are_exchangeable(course: TimeCourse, groups: list[list[Series]]) -> bool:
    """Whether conditions are distinct perturbations.

    Doses of one treatment, or treated against untreated, differ along one axis. All genes then move
    together from one condition to the next, and an exchange would credit that to edges.
    """
    if len(groups) < MIN_EXCHANGED_CONDITIONS:
        return False
    genes = np.argsort(course.genes)[:: max(len(course.genes) // PROFILED_GENES, 1)]
    groups = [[replace(series, values=series.values[:, genes]) for series in group] for group in groups]
    spread = np.concatenate([series.values for group in groups for series in group]).std(axis=0)
    scale = np.where(spread > 0, spread, np.inf)
    times = groups[0][0].times
    profiles = [np.array([(_at(series, times) / scale).ravel() for series in group]) for group in groups]
    means = np.array([profile.mean(axis=0) for profile in profiles])
    # Replicates say how much of a condition's difference from the others is only noise.
    noise = [profile.var(axis=0).sum() / max(len(profile) - 1, 1) for profile in profiles]
    centring = np.eye(len(groups)) - 1 / len(groups)
    axes = np.linalg.eigvalsh(centring @ (means @ means.T - np.diag(noise)) @ centring).clip(min=0)
    # Equal axes would each have 1 / (conditions - 1) of the sum; allow two thirds of the way from there to 1.
    return bool(axes[-1] < axes.sum() * (2 + 1 / (len(groups) - 1)) / 3)
