"""Wide elastic nets: each fit walks down from the empty model, by Newton steps on small working sets.

A job is one target, perhaps without one row, and visits a list of penalties. A few jobs are under way at
once, each in a slot, so that one pass over the columns serves them all. The pass picks a job's next working
set, and proves that a solution over the last one is the solution over all columns.
"""

import math
from typing import Any

import numpy as np

from bets_cli.solvers.elastic_net import newton, screen
from bets_cli.solvers.elastic_net.jobs import SLOTS, Answers, Slots, copy_point, first_own, report, start
from bets_cli.solvers.elastic_net.newton import Point, Work
from bets_cli.solvers.elastic_net.problem import (
    Batch,
    Fits,
    Folds,
    Sample,
    weighted,
)
from bets_cli.solvers.elastic_net.rows import dot
from bets_cli.solvers.elastic_net.screen import Panels, Screen
from bets_cli.solvers.elastic_net.simd import entry, inner

MOST_ROWS = 400  # a Newton step costs their cube
MOST_ROWS_IF_SPARSE = 100  # the primal method pays for each coefficient instead
LEAST_L2 = 1e-7  # as a share of a column's variance

# The schedule. It changes the time that a fit takes, never its result.
DESCENT = 0.17  # l1 falls by this factor from one pass to the next,
FREE_FALL = 1e-3  # and straight to its goal from this share of the largest possible product with the response
SOFT = 0.4  # l1 / l2 is at most this on the way down: nearer the lasso, Newton steps are short
HARDENING = 3.0  # and then rises to its goal by this factor at a time
DESCENT_STEPS, HARDENING_STEPS, FINAL_STEPS = np.array([3, 2, 15])  # plain integers would compile one each
FIRST_REACH, DESCENT_REACH, FINAL_REACH = 0.5, 0.6, 0.8  # the least |z| of a column in the working set
MOST_PASSES = 40  # for one penalty, before the target is left to the primal method


def suits(batch: Batch, l1: float, l2: float) -> bool:
    """The dual divides by l2, and loses digits if that is tiny beside l1 or beside the columns' variances."""
    rows = batch.shared.shape[1]
    sparse = l1 >= 4 * l2 and l1 * math.sqrt(rows) >= 0.5  # few coefficients, if the data are standardised
    wide = rows <= (MOST_ROWS_IF_SPARSE if sparse else MOST_ROWS) and not batch.gram_pays
    return wide and l1 > 0 and l2 >= max(l1 / 100, LEAST_L2 * batch.variance)


def fit(batch: Batch, panels: Panels, sample: Sample, l1: float, l2: float, fits: Fits) -> np.ndarray:
    """Returns the targets that it could not fit."""
    return _run(batch, panels, sample, np.array([[l1, l2]], float), fits, folds=0).failed.nonzero()[0]


def leave_one_out(batch: Batch, sample: Sample, penalties: np.ndarray) -> tuple[Folds, np.ndarray]:
    """For rows of (l1, l2). Also returns the targets that it could not fit.

    The penalties are visited as a comb: down in strength along the smallest l1 / l2, and from each of those
    along a tooth of rising l1 / l2. Columns then mostly leave, and that takes few steps.
    """
    l1, l2 = penalties.T
    order = np.lexsort([l1 / l2, -np.log(l1 + l2).round(6)])
    answers = _run(
        batch, Panels.of(batch.shared), sample, penalties[order], Fits.empty(batch), folds=len(sample.rows)
    )
    back = np.argsort(order)
    return Folds((answers.errors[back] ** 2).sum(axis=2), answers.sizes[back]), answers.failed.nonzero()[0]


def _run(
    batch: Batch, panels: Panels, sample: Sample, penalties: np.ndarray, fits: Fits, folds: int
) -> Answers:
    rows, targets, lags = len(sample.rows), len(batch.private), batch.private.shape[1] - 1
    free = (folds > 0) + lags * batch.free_own
    work = Work.over(weighted(batch.shared, sample, spare=SLOTS * lags), rows, rows + free)
    slots = Slots.empty(work)
    shape = (len(penalties), targets)
    answers = Answers(fits, np.zeros((*shape, folds)), np.zeros(shape), np.zeros(targets, bool))
    _run_jobs(batch, sample, penalties, Screen.of(panels, sample, SLOTS), work, slots, answers)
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
    folds = answers.errors.shape[2]
    each = max(folds, 1)
    jobs, live = len(batch.private) * each, slots.live
    started = running = 0
    while running or started < jobs:
        while running < SLOTS and started < jobs:
            start(batch, sample, work, slots, live[running], started // each, started % each if folds else -1)
            slots.progress[live[running]].job = started
            started += 1
            running += 1
        for k in range(running):
            screen.set_vector(scan, sample, live[k], slots.dual[live[k]], work.direction)
        screen.multiply(scan, live[:running])
        for k in range(running - 1, -1, -1):
            job = slots.progress[live[k]].job
            if _take_turn(
                batch, sample, penalties, scan, work, slots, answers, live[k], job // each, job % each
            ):
                running -= 1
                live[k], live[running] = live[running], live[k]


@inner
def _take_turn(
    batch: Batch,
    sample: Sample,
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
    own = range(first_own(batch, slot), first_own(batch, slot + (not batch.free_own)))
    screen.hide(scan, slot, batch.hidden[target])
    sound, reach = True, FINAL_REACH if progress.level == l1 else DESCENT_REACH
    if progress.level == math.inf:  # `point.dual` is still the residual itself
        level = max(l1, screen.largest(scan, slot))
        for column in own:
            variable = work.variables[column]
            level = max(level, abs(dot(variable, point.dual, work.rows)))
            for stop in range(len(penalties)):
                sound &= penalties[stop, 1] >= LEAST_L2 * dot(variable, variable, work.rows)
        for i in range(work.rows):
            point.dual[i] /= level
        progress.level, progress.ratio, reach = level, SOFT, FIRST_REACH * level

    size = screen.select(scan, slot, reach, work.columns)
    progress.passes += 1
    if not sound or size < 0 or progress.passes > MOST_PASSES:
        answers.failed[target] = True
        return True
    for column in own:
        work.columns[size] = column
        size += 1
    if not newton.adopt(work, point, size) and progress.solved:
        report(batch, work, slots, answers, slot, size, target, row, l1 / l2)
        stop = progress.stop + 1
        progress.stop, progress.passes, progress.solved = stop, 0, False
        if stop == len(penalties):
            return True
        if _starts_tooth(penalties, stop - 1):
            copy_point(slots, slot + SLOTS, slot)
        elif _starts_tooth(penalties, stop):
            copy_point(slots, slot, slot + SLOTS)
            return False
        l1, l2 = penalties[progress.stop, 0], penalties[progress.stop, 1]
    floor = FREE_FALL * math.sqrt(dot(point.response, point.response, work.rows) * batch.variance)
    progress.solved = _approach(work, point, progress, size, l1, l2, floor)
    return False


@inner
def _starts_tooth(penalties: np.ndarray, stop: int) -> bool:
    return (
        stop == 0 or penalties[stop, 0] * penalties[stop - 1, 1] < penalties[stop - 1, 0] * penalties[stop, 1]
    )


@inner
def _approach(work: Work, point: Point, progress: Any, size: int, l1: float, l2: float, floor: float) -> bool:
    """Move towards a penalty on one working set. Returns whether that ended at the penalty's solution."""
    if progress.level > l1:
        level = progress.level * DESCENT
        progress.level, progress.ratio = level if level > max(l1, floor) else l1, min(l1 / l2, SOFT)
        if progress.level > l1 or progress.ratio < l1 / l2:
            newton.iterate(work, point, size, progress.level, progress.level / progress.ratio, DESCENT_STEPS)
            return False
    progress.level = l1
    while max(progress.ratio * HARDENING, SOFT) < l1 / l2:
        progress.ratio = max(progress.ratio * HARDENING, SOFT)
        newton.iterate(work, point, size, l1, l1 / progress.ratio, HARDENING_STEPS)
    progress.ratio = l1 / l2
    return newton.iterate(work, point, size, l1, l2, FINAL_STEPS)
