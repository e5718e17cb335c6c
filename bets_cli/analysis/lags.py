"""`bets lags`: how long a target takes to follow its regulator, by cross-correlation (Finkle et al. 2018)."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import fft, special

from bets_cli.analysis.genes import Genes
from bets_cli.analysis.results import Results
from bets_cli.data.lists import read_edge_list
from bets_cli.data.names import counted
from bets_cli.data.timecourse import TimeCourse
from bets_cli.errors import InputError
from bets_cli.run.folder import RunFolder

logger = logging.getLogger(__name__)

SHORT_SERIES = 10  # in fewer points, only the first half of the lags is believed
EVEN = 0.02  # steps that differ by less than this share are the same step
DEFAULT_DELAYS = 7  # the median step's first multiples, from 0
LEVEL = 0.05
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Criteria:
    min_correlation: float
    max_sign_changes: float  # along the lags, for each time point
    delays: Sequence[float] = ()  # given, they ask for the method for uneven times
    tolerance: float | None = None


class RunData(Results):
    """A run of which only the data will be read, so that it need not be finished."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, RunFolder.open(path)


def estimate_lags(course: TimeCourse, edges: pd.DataFrame, criteria: Criteria) -> pd.DataFrame:
    """`edges` has regulator and target, as gene indices, and sign (0 if unknown). NaN is undetermined."""
    steps = np.concatenate([np.diff(series.times) for series in course.series])
    step = float(np.median(steps))
    estimate: Callable[..., dict[str, np.ndarray]]
    if criteria.delays or np.ptp(steps) > EVEN * step:
        delays = np.unique(criteria.delays or step * np.arange(DEFAULT_DELAYS))
        tolerance = (
            criteria.tolerance or np.diff(delays).min(initial=step if len(delays) == 1 else np.inf) / 4
        )
        pairs = [_pairs_at(course, delay, tolerance) for delay in delays]
        if all(len(earlier) < 3 for earlier, _ in pairs):
            raise InputError(
                "Too few pairs of samples are any of these delays apart. Change --delays or --tolerance."
            )
        estimate = partial(
            _pooled, course.stacked(), delays / step, pairs, LEVEL / (len(edges) * len(delays))
        )
        cells = max(len(earlier) for earlier, _ in pairs)
    else:
        estimate, cells = (
            partial(_by_series, course, criteria),
            2 * max(len(one.times) for one in course.series),
        )
    size = max(CELLS_AT_ONCE // cells, 1)
    ends = edges[["regulator", "target", "sign"]].to_numpy()
    parts = [pd.DataFrame(estimate(*ends[start : start + size].T)) for start in range(0, len(ends), size)]
    table, genes = pd.concat(parts, ignore_index=True), np.array(course.genes)
    table.insert(1, "delay", table["lag"] * step)
    table.insert(0, "target", genes[ends[:, 1]])
    table.insert(0, "regulator", genes[ends[:, 0]])
    return table


def known_edges(path: Path, genes: Genes) -> pd.DataFrame:
    """The edges of a file that join two of the run's genes, as `estimate_lags` takes them."""
    edges = read_edge_list(path)
    edges = edges[edges["weight"] != 0]
    edges = edges.assign(regulator=genes.find(edges["regulator"]), target=genes.find(edges["target"]))
    found = edges[(edges["regulator"] >= 0) & (edges["target"] >= 0)]
    if found.empty:
        raise genes.not_in(path)
    if len(found) < len(edges):
        logger.info(f"Left out {counted(len(edges) - len(found), 'edge')} of genes that the run lacks.")
    return found.drop_duplicates(["regulator", "target"])


def cross_correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of (points, pairs): row k correlates `first` with `second` k points later; 0 for a constant."""
    points = len(first)
    spectra = [fft.rfft(_unit(values), 2 * points, axis=0) for values in (first, second)]
    return fft.irfft(spectra[0].conj() * spectra[1], axis=0)[:points].round(12)


def _unit(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred / np.where(np.ptp(values, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)


def _by_series(
    course: TimeCourse, criteria: Criteria, regulator: np.ndarray, target: np.ndarray, sign: np.ndarray
) -> dict[str, np.ndarray]:
    """The mean of the peaks of the series whose cross-correlation is strong and smooth."""
    kept, lags, strengths = np.zeros((3, len(sign)))
    summed = np.zeros((max(len(series.times) for series in course.series), len(sign)))
    for series in course.series:
        points = len(series.times)
        correlations = cross_correlation(series.values[:, regulator], series.values[:, target])
        changes = np.count_nonzero(np.diff(correlations < 0, axis=0), axis=0)
        usable = changes <= criteria.max_sign_changes * points
        usable &= np.abs(correlations).max(axis=0) > criteria.min_correlation
        if points < SHORT_SERIES:
            correlations = correlations[: ceil(points / 2) + 1]
        directed = np.where(sign == 0, np.abs(correlations), sign * correlations)
        lag = directed.argmax(axis=0)
        strength = correlations[lag, np.arange(len(lag))]
        kept, lags, strengths = kept + usable, lags + usable * lag, strengths + usable * strength
        summed[: len(correlations)] += directed
    count = np.where(kept > 0, kept, np.nan)
    return {
        "lag": lags / count,
        "correlation": strengths / count,
        "series": kept.astype(int),
        "peak_lag": np.where(summed.any(axis=0), summed.argmax(axis=0), np.nan),
    }


def _pairs_at(course: TimeCourse, delay: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `course.stacked()`, of the regulator and of the target, that are about `delay` apart."""
    found, start = [], 0
    for series in course.series:
        gaps = series.times - series.times[:, None]
        found.append(start + np.argwhere((np.abs(gaps - delay) <= tolerance) & ((gaps > 0) | (delay == 0))))
        start += len(series.times)
    earlier, later = np.concatenate(found).T
    return earlier, later


def _pooled(
    values: np.ndarray,
    lags: np.ndarray,
    pairs: list[tuple[np.ndarray, np.ndarray]],
    level: float,
    regulator: np.ndarray,
    target: np.ndarray,
    sign: np.ndarray,
) -> dict[str, np.ndarray]:
    """The delay whose pairs of samples, pooled over series, correlate with the smallest p-value."""
    correlations, p_values = np.zeros((len(lags), len(sign))), np.ones((len(lags), len(sign)))
    for index, (earlier, later) in enumerate(pairs):
        if len(earlier) >= 3:
            r = (_unit(values[earlier[:, None], regulator]) * _unit(values[later[:, None], target])).sum(0)
            p_value = special.betainc(len(earlier) / 2 - 1, 0.5, np.maximum(1 - r**2, 0))
            correlations[index], p_values[index] = r, np.where(sign * r < 0, 1, p_value)
    best = np.lexsort((-np.abs(correlations), p_values), axis=0)[0]  # p-values can all round to zero
    correlation, p_value = (table[best, np.arange(len(best))] for table in (correlations, p_values))
    return {
        "lag": np.where(p_value <= level, lags[best], np.nan),
        "correlation": correlation,
        "p_value": p_value,
        "peak_lag": np.where(p_value < 1, lags[best], np.nan),
    }
