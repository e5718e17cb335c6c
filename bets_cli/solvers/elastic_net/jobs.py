"""The state of the dual method's jobs: how one starts, and how its solutions are written out."""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.newton import Work
from bets_cli.solvers.elastic_net.problem import COLLINEAR, Batch, Fits, Sample, claim, weigh, weigh_indicator
from bets_cli.solvers.elastic_net.rows import add_scaled, clear, copy, dot
from bets_cli.solvers.elastic_net.screen import GROUP
from bets_cli.solvers.elastic_net.simd import inlined, inner, padded

SLOTS = 2 * GROUP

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
    live: np.ndarray  # the slots, those in use first

    @classmethod
    def empty(cls, work: Work) -> "Slots":
        free = work.unknowns - work.rows
        width, kept = len(work.direction), 2 * SLOTS
        pull, dual, solution, response = padded(4, kept, width)
        return cls(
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


class Answers(NamedTuple):
    fits: Fits  # filled when no row is left out
    errors: np.ndarray  # (penalties, T, rows), filled otherwise
    sizes: np.ndarray  # (penalties, T)
    failed: np.ndarray  # (T,): left to the primal method


@inlined
def first_own(batch: Batch, slot: int) -> int:
    """Where a slot's own columns start among the variables."""
    return len(batch.shared) + slot * (batch.private.shape[1] - 1)


@inner
def start(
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
            basis[len(basis) - lags + k] if batch.free_own else work.variables[first_own(batch, slot) + k],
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
def copy_point(slots: Slots, target: int, source: int) -> None:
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
def report(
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
    columns, values = (
        answers.fits.columns[answers.fits.used[0] :],
        answers.fits.values[answers.fits.used[0] :],
    )
    for k in range(size):
        column = work.columns[k]
        columns[count] = column if column < shared else column - first_own(batch, slot) + shared
        values[count] = scale * (work.scores[k] - work.sides[k])
        count += work.sides[k] != 0.0
    for k in range(len(free)):
        columns[count + k], values[count + k] = shared + k, scale * free[k]
    claim(answers.fits, target, count + len(free))
