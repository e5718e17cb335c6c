"""Wide elastic nets: each fit walks down from the empty model, by Newton steps on small working sets.

A job is one target, perhaps without one row, and visits a list of penalties. A few jobs are under way at once,
each in a slot, so that one pass over the columns serves them all. The pass picks a job's next working set,
and proves that a solution over the last one is the solution over all columns.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net import newton, screen
from bets_cli.solvers.elastic_net.newton import Point, Work
from bets_cli.solvers.elastic_net.problem import (
    COLLINEAR,
    Batch,
    Fits,
    Folds,
    Sample,
    weigh,
    weigh_indicator,
    weighted,
)
from bets_cli.solvers.elastic_net.rows import add_scaled, clear, copy, dot
from bets_cli.solvers.elastic_net.screen import Screen
from bets_cli.solvers.elastic_net.simd import entry, inlined, inner, padded

SLOTS = 2 * screen.GROUP

# The schedule. It changes the time that a fit takes, never its result.
DESCENT = 0.17  # l1 falls by this factor from one pass to the next,
FREE_FALL = 1e-3  # and straight to its goal from this share of the largest possible product with the response
SOFT = 0.4  # l1 / l2 is at most this on the way down: nearer the lasso, Newton steps are short
HARDENING = 3.0  # and then rises to its goal by this factor at a time
DESCENT_STEPS, HARDENING_STEPS, FINAL_STEPS = 3, 2, 15
FIRST_REACH, DESCENT_REACH, FINAL_REACH = 0.5, 0.6, 0.8  # the least |z| of a column in the working set
MOST_PASSES = 40  # for one penalty, before the target is left to the primal method

PROGRESS = np.dtype(
    [
        ("job", np.int64),
        ("stop", np.int64),  # the penalty that the job is heading for
        ("level", np.float64),  # the l1 that it has come down to; infinite at the start
        ("ratio", np.float64),  # its l1 / l2
        ("passes", np.int64),  # since the last stop
        ("solved", np.bool_),  # whether it has the solution at the stop, over its last working set
    ],
    align=True,
)


class Slots(NamedTuple):
    """The jobs under way. The first arrays are those of `Point`; slot + SLOTS holds a bookmark."""

    system: np.ndarray
    pull: np.ndarray
    dual: np.ndarray
    solution: np.ndarray
    signs: np.ndarray
    response: np.ndarray
    basis: np.ndarray  # the unpenalised columns, orthonormalised
    triangle: np.ndarray  # the columns in terms of that basis
    progress: np.ndarray
    live: np.ndarray


class Answers(NamedTuple):
    fits: Fits  # filled when no row is left out
    errors: np.ndarray  # (penalties, T, rows), filled otherwise
    sizes: np.ndarray  # (penalties, T)
    failed: np.ndarray  # (T,): left to the primal method


def suits(batch: Batch, l1: float, l2: float) -> bool:
    """The dual divides by l2, and loses digits if that is tiny beside l1 or beside the columns' variances."""
    columns, rows = batch.shared.shape
    wide = rows <= 400 and columns > max(512, 4 * rows)
    return wide and l1 > 0 and l2 >= max(l1 / 100, 1e-7 * batch.variance)


def fit(batch: Batch, sample: Sample, l1: float, l2: float, fits: Fits) -> np.ndarray:
    """Returns the targets that it could not fit."""
    return _run(batch, sample, np.array([[l1, l2]], float), fits, folds=0).failed.nonzero()[0]


def leave_one_out(batch: Batch, sample: Sample, penalties: np.ndarray) -> tuple[Folds, np.ndarray]:
    """For rows of (l1, l2). Also returns the targets that it could not fit.

    The penalties are visited as a comb: down in strength along the smallest l1 / l2, and from each of those
    along a tooth of rising l1 / l2. Columns then mostly leave, and that takes few steps.
    """
    l1, l2 = penalties.T
    order = np.lexsort([l1 / l2, -np.log(l1 + l2).round(6)])
    answers = _run(batch, sample, penalties[order], Fits.empty(batch), folds=len(sample.rows))
    back = np.argsort(order)
    return Folds((answers.errors[back] ** 2).sum(axis=2), answers.sizes[back]), answers.failed.nonzero()[0]


def _run(batch: Batch, sample: Sample, penalties: np.ndarray, fits: Fits, folds: int) -> Answers:
    rows, targets, lags = len(sample.rows), len(batch.private), batch.private.shape[1] - 1
    free = (folds > 0) + lags * batch.free_own
    work = Work.over(weighted(batch.shared, sample, spare=SLOTS * lags), rows, rows + free)
    width, kept = len(work.direction), 2 * SLOTS if folds else SLOTS
    pull, dual, solution, response = padded(4, kept, width)
    slots = Slots(
        system=padded(kept, width, width),
        pull=pull,
        dual=dual,
        solution=solution,
        signs=np.zeros((kept, len(work.variables)), np.int8),
        response=response,
        basis=padded(SLOTS, free, width),
        triangle=np.zeros((SLOTS, free, free)),
        progress=np.zeros(kept, PROGRESS),
        live=np.arange(SLOTS),
    )
    shape = (len(penalties), targets)
    answers = Answers(fits, np.zeros((*shape, folds)), np.zeros(shape), np.zeros(targets, bool))
    _run_jobs(batch, sample, penalties, Screen.empty(len(batch.shared), rows, SLOTS), work, slots, answers)
    return answers


@entry
def _run_jobs(
    batch: Batch,
    sample: Sample,
    penalties: np.ndarray,
    scan: Screen,
    work: Work,
    slots: Slots,
    answers: Answers,
) -> None:
    screen.set_columns(scan, work.variables[: len(batch.shared)])
    folds = answers.errors.shape[2]
    each = max(folds, 1)
    jobs, live = len(batch.private) * each, slots.live
    started = running = 0
    while running or started < jobs:
        while running < SLOTS and started < jobs:
            _start(
                batch, sample, work, slots, live[running], started // each, started % each if folds else -1
            )
            slots.progress[live[running]].job = started
            started += 1
            running += 1
        for k in range(running):
            screen.set_vector(scan, live[k], slots.dual[live[k]])
        screen.multiply(scan, live[:running])
        for k in range(running - 1, -1, -1):
            job = slots.progress[live[k]].job
            if _take_turn(batch, penalties, scan, work, slots, answers, live[k], job // each, job % each):
                running -= 1
                live[k], live[running] = live[running], live[k]


@inlined
def _first_own(batch: Batch, slot: int) -> int:
    """Where a slot's own columns start among the variables."""
    return len(batch.shared) + slot * (batch.private.shape[1] - 1)


@inner
def _start(
    batch: Batch, sample: Sample, work: Work, slots: Slots, slot: int, target: int, left_out: int
) -> None:
    """Set a slot to the model with unpenalised columns only."""
    rows, private, lags = work.rows, batch.private[target], batch.private.shape[1] - 1
    system, basis, triangle, dual = (
        slots.system[slot],
        slots.basis[slot],
        slots.triangle[slot],
        slots.dual[slot],
    )
    progress = slots.progress[slot]
    progress.stop, progress.level, progress.passes, progress.solved = 0, math.inf, 0, False
    for i in range(len(system)):
        clear(system[i], len(system))
    clear(slots.pull[slot], rows)
    for j in range(slots.signs.shape[1]):
        slots.signs[slot, j] = 0
    weigh(private[lags], sample, slots.response[slot])
    copy(dual, slots.response[slot], rows)
    if left_out >= 0:
        weigh_indicator(left_out, sample, basis[0])
    for k in range(lags):
        weigh(
            private[k],
            sample,
            basis[len(basis) - lags + k] if batch.free_own else work.variables[_first_own(batch, slot) + k],
        )
    for k in range(len(basis)):
        squares = dot(basis[k], basis[k], rows)
        for j in range(k):
            triangle[j, k] = dot(basis[j], basis[k], rows)
            add_scaled(basis[k], -triangle[j, k], basis[j], rows)
        rest = dot(basis[k], basis[k], rows)
        triangle[k, k] = math.sqrt(rest) if rest > COLLINEAR * squares else math.inf
        for i in range(rows):
            basis[k, i] /= triangle[k, k]
            system[i, rows + k] = basis[k, i]
        add_scaled(dual, -dot(basis[k], dual, rows), basis[k], rows)


@inner
def _take_turn(
    batch: Batch,
    penalties: np.ndarray,
    scan: Screen,
    work: Work,
    slots: Slots,
    answers: Answers,
    slot: int,
    target: int,
    row: int,
) -> bool:
    """Take a job as far as one pass over the columns allows. Returns whether it is over."""
    point = Point(
        slots.system[slot],
        slots.pull[slot],
        slots.dual[slot],
        slots.solution[slot],
        slots.signs[slot],
        slots.response[slot],
    )
    progress = slots.progress[slot]
    l1, l2 = penalties[progress.stop, 0], penalties[progress.stop, 1]
    own = range(_first_own(batch, slot), _first_own(batch, slot + (not batch.free_own)))
    screen.hide(scan, slot, batch.hidden[target])
    reach = FINAL_REACH if progress.level == l1 else DESCENT_REACH
    if progress.level == math.inf:  # `point.dual` is still the residual itself
        level = max(l1, screen.largest(scan, slot))
        for column in own:
            level = max(level, abs(dot(work.variables[column], point.dual, work.rows)))
        for i in range(work.rows):
            point.dual[i] /= level
        progress.level, progress.ratio, reach = level, SOFT, FIRST_REACH * level

    size = screen.select(scan, slot, reach, work.columns)
    progress.passes += 1
    if size < 0 or progress.passes > MOST_PASSES:
        answers.failed[target] = True
        return True
    for column in own:
        work.columns[size] = column
        size += 1
    if not newton.adopt(work, point, size) and progress.solved:
        _report(batch, work, slots, answers, slot, size, target, row, l1 / l2)
        stop = progress.stop + 1
        progress.stop, progress.passes, progress.solved = stop, 0, False
        if stop == len(penalties):
            return True
        if _starts_tooth(penalties, stop - 1):
            _copy_point(slots, slot + SLOTS, slot)
        elif _starts_tooth(penalties, stop):
            _copy_point(slots, slot, slot + SLOTS)
            return False
        l1, l2 = penalties[progress.stop, 0], penalties[progress.stop, 1]
    floor = FREE_FALL * math.sqrt(dot(point.response, point.response, work.rows)) * scan.longest[0]
    progress.solved = _approach(work, point, progress, size, l1, l2, floor)
    return False


@inner
def _starts_tooth(penalties: np.ndarray, stop: int) -> bool:
    return (
        stop == 0 or penalties[stop, 0] * penalties[stop - 1, 1] < penalties[stop - 1, 0] * penalties[stop, 1]
    )


@inner
def _copy_point(slots: Slots, target: int, source: int) -> None:
    width = slots.system.shape[1]
    for i in range(width):
        copy(slots.system[target, i], slots.system[source, i], width)
    copy(slots.pull[target], slots.pull[source], width)
    copy(slots.dual[target], slots.dual[source], width)
    for j in range(slots.signs.shape[1]):
        slots.signs[target, j] = slots.signs[source, j]
    slots.progress[target].level = slots.progress[source].level
    slots.progress[target].ratio = slots.progress[source].ratio


@inner
def _approach(work: Work, point: Point, progress: Any, size: int, l1: float, l2: float, floor: float) -> bool:
    """Move towards a penalty on one working set. Returns whether that ended at the penalty's solution."""
    if progress.level > l1:
        level = progress.level * DESCENT
        progress.level, progress.ratio = level if level > max(l1, floor) else l1, min(l1 / l2, SOFT)
        if progress.level > l1 or progress.ratio < l1 / l2:
            newton.iterate(
                work, point, size, progress.level, progress.level / progress.ratio, np.int64(DESCENT_STEPS)
            )
            return False
    progress.level = l1
    while max(progress.ratio * HARDENING, SOFT) < l1 / l2:
        progress.ratio = max(progress.ratio * HARDENING, SOFT)
        newton.iterate(work, point, size, l1, l1 / progress.ratio, np.int64(HARDENING_STEPS))
    progress.ratio = l1 / l2
    return newton.iterate(work, point, size, l1, l2, np.int64(FINAL_STEPS))


@inner
def _report(
    batch: Batch,
    work: Work,
    slots: Slots,
    answers: Answers,
    slot: int,
    size: int,
    target: int,
    row: int,
    scale: float,
) -> None:
    """Record a solution, whose coefficients are `scale` times soft(z, 1) and the multipliers."""
    triangle, free = slots.triangle[slot], slots.solution[slot, work.rows : work.unknowns]
    for k in range(len(free) - 1, -1, -1):
        for j in range(k + 1, len(free)):
            free[k] -= triangle[k, j] * free[j]
        free[k] /= triangle[k, k]
    if answers.errors.shape[2]:
        stop, count = slots.progress[slot].stop, 0.0
        for k in range(size):
            count += abs(work.sides[k])
        for k in range(1, len(free)):
            count += free[k] != 0.0
        answers.errors[stop, target, row] = scale * free[0]
        answers.sizes[stop, target] += count
        return
    shared, count = len(batch.shared), 0
    columns, values = answers.fits.columns[target], answers.fits.values[target]
    for k in range(size):
        column = work.columns[k]
        columns[count] = column if column < shared else column - _first_own(batch, slot) + shared
        values[count] = scale * (work.scores[k] - work.sides[k])
        count += work.sides[k] != 0.0
    for k in range(len(free)):
        columns[count + k], values[count + k] = shared + k, scale * free[k]
    answers.fits.sizes[target] = count + len(free)
