"""Steadying the variance. Every rule here uses ratios only, so the table's units do not matter."""

from dataclasses import dataclass, replace

import numpy as np

from bets_cli.data.samples.labels import Arranged
from bets_cli.data.settings import DataSettings
from bets_cli.errors import InputError

SURVEYED_GENES = 2000
MANY_GENES = 20  # fewer may all move together for biological reasons
OFFSET_SHARE = 0.05  # of the typical level
REAL_NEGATIVE = 0.02  # of the top of the range; background subtraction leaves less
LEAST_NOISE_GROWTH = 0.25  # power of the level: 0.5 in Poisson counts, 0 or less after a log
LOGGED_VARIATION = 0.13  # a well-expressed gene's standard deviation over its mean
WIDE_RANGE = 4.0  # a highly expressed gene over a typical one
UNEVEN_DEPTH = 0.12  # standard deviation of the log of library sizes


@dataclass(frozen=True)
class Transform:
    kind: str
    offset: float = 0.0  # added before a log
    count: float | None = None  # one read, in the table's units, where values are whole numbers of it
    why_none: str = "since the values look logged or scaled already"


def choose_transform(data: Arranged, settings: DataSettings) -> Transform:
    kind: str = settings.transform
    lowest = data.values.min()
    if kind == "none":
        return Transform("none", why_none="as asked")
    if lowest == data.values.max():
        return Transform("none")
    survey = _survey(data.values)
    if not survey.size or lowest < -REAL_NEGATIVE * np.quantile(survey, 0.99):
        if kind == "auto":
            return Transform("none")
        sample, gene = np.unravel_index(data.values.argmin(), data.values.shape)
        raise InputError(
            f"{data.source}: {data.genes[gene]} is {lowest:g} in {data.samples['name'][sample]}, and "
            f"--transform {kind} takes no negative values. If the table is logged, give --transform none."
        )
    count = _one_count(survey)
    if kind == "auto":
        kind = _recognise(survey, data.samples["series"].to_numpy(), count is not None)
        if kind == "sqrt" and not settings.auto_takes_roots:
            return Transform(
                "none", why_none="since this method takes abundances of narrow range as they are"
            )
    offset = 0.0 if kind == "log" and lowest > 0 else OFFSET_SHARE * _typical_level(survey)
    if settings.pseudocount is not None:
        offset = settings.pseudocount
        if kind in ("log", "counts") and lowest <= 0 and not offset:
            raise InputError(f"{data.source} holds zeros, which have no log. Give --pseudocount above 0.")
    return Transform(kind, offset, count)


def apply_transform(data: Arranged, transform: Transform, account: list[str]) -> Arranged:
    if transform.kind == "none":
        account.append(f"Transform: none, {transform.why_none}.")
        return data
    values = np.maximum(data.values, 0)
    if negatives := np.count_nonzero(data.values < 0):
        account.append(f"Set {negatives:,} slightly negative values to 0.")
    if transform.kind == "sqrt":
        account.append("Transform: square root, as for linear abundances.")
        return replace(data, values=np.sqrt(values, out=values))
    formula = f"log2(x + {transform.offset:.3g})" if transform.offset else "log2(x)"
    if transform.kind == "counts":
        if (empty := ~values.any(axis=1)).any():
            raise InputError(
                f"{data.source}: the sample {data.samples['name'][empty.argmax()]} has no counts. "
                "Leave it out with --drop-samples."
            )
        sizes = np.exp(_log_depths(_survey(values))[0])
        values /= sizes[:, None]
        formula = (
            f"counts divided by library size (factors {sizes.min():.2f} to {sizes.max():.2f}), then {formula}"
        )
    account.append(f"Transform: {formula}.")
    values += transform.offset
    return replace(data, values=np.log2(values, out=values))


def _survey(values: np.ndarray) -> np.ndarray:
    """Genes from all levels of expression, the lowest first, whatever their order in the table."""
    level = values.mean(axis=0)
    ordered = np.argsort(level)
    ordered = ordered[level[ordered] != 0]
    return values[:, ordered[:: len(ordered) // SURVEYED_GENES + 1]]


def _expressed(survey: np.ndarray) -> np.ndarray:
    """The genes that are seldom 0; or where there are hardly any, all."""
    seen = (survey > 0).mean(axis=0) >= 0.9
    return survey[:, seen] if seen.sum() >= 3 else survey


def _typical_level(survey: np.ndarray) -> float:
    return float(np.median(_expressed(survey).mean(axis=0)))


def _recognise(survey: np.ndarray, series: np.ndarray, is_whole: bool) -> str:
    expressed = _expressed(survey)
    has_many = expressed.shape[1] >= MANY_GENES
    is_step = series[1:] == series[:-1]
    if not is_step.any():
        return "none"
    depths, error = _log_depths(survey)
    # Library sizes jump from one time to the next, where a shared response would drift.
    jump = np.median(np.abs(np.diff(depths)[is_step]))
    if (has_many or is_whole) and jump > max(UNEVEN_DEPTH, 3 * error):
        return "counts"
    middle, high = np.quantile(expressed.mean(axis=0), [0.5, 0.95])
    is_wide = high > WIDE_RANGE * middle
    if not is_wide and _is_logged(expressed, is_step):
        return "none"
    if has_many and is_wide:
        return "counts" if is_whole or jump > 3 * error else "log"
    return "counts" if is_whole and has_many and jump > max(UNEVEN_DEPTH / 3, 4 * error) else "sqrt"


def _is_logged(survey: np.ndarray, is_step: np.ndarray) -> bool:
    """In logs, well-expressed genes vary little for their level, and are no noisier than the rest."""
    upper = survey[:, survey.shape[1] // 2 :]
    variation = np.median(upper.std(axis=0) / upper.mean(axis=0))
    is_narrow = np.quantile(survey, 0.01) > np.quantile(survey, 0.99) / 4  # a root would change little
    if is_narrow or variation < LOGGED_VARIATION / 2:
        return True
    level = (survey[1:] + survey[:-1])[is_step].ravel()
    change = np.abs(np.diff(survey, axis=0))[is_step].ravel()
    _, low, _, high = np.array_split(np.argsort(level), 4)
    if variation > LOGGED_VARIATION or not high.size or level[low].min() <= 0:
        return False
    allowed = (level[high].mean() / level[low].mean()) ** LEAST_NOISE_GROWTH
    return bool(change[high].mean() < allowed * change[low].mean())


def _log_depths(survey: np.ndarray) -> tuple[np.ndarray, float]:
    """Each sample's log size factor, and its standard error.

    It starts as the median ratio of DESeq (Anders and Huber 2010). Steady genes then count for more, since
    in a small panel the genes that respond would pull a median along.
    """
    expressed = _expressed(survey)
    logs = np.log(np.maximum(expressed, 0.01 * np.abs(expressed).mean(axis=0)))
    logs -= logs.mean(axis=0)
    depths = np.median(logs, axis=1)
    for _ in range(5):
        variance = (logs - depths[:, None]).var(axis=0)
        weights = 1 / (variance + np.quantile(variance, 0.2) + 1e-12)
        depths = logs @ weights / weights.sum()
    noise = np.mean(np.diff(logs - depths[:, None], axis=0) ** 2, axis=0) / 2
    return depths, float(np.sqrt(weights**2 @ noise) / weights.sum())


def _one_count(survey: np.ndarray) -> float | None:
    """The greatest common divisor of the values, unless it is so small that it only shows their rounding."""
    distinct = np.unique(survey[survey > 0])[:1000]
    least = _typical_level(survey) / (20_000 if survey.shape[1] < MANY_GENES else 200_000)
    step = np.diff(distinct, prepend=0).min(initial=np.inf)
    while least < step < np.inf:
        rests = np.abs(distinct - step * np.round(distinct / step))
        if rests.max() < step / 1000:
            return float(step)
        step = rests[rests >= step / 1000].min()
    return None
