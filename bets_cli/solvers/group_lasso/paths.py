"""For each target, and each of a falling sequence of penalties, minimise

    |y - b0 - X b|^2 / 2N + penalty * sum over groups of weight_g |b_g|

A group is `size` neighbouring columns. Only groups that have violated the optimality conditions are ever
worked on. The rest are watched through a bound on their pull, |X_g' residual| / N, which is worked out again
only when it reaches the penalty.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bets_cli.solvers.columns import allowed_columns
from bets_cli.solvers.elastic_net.problem import Batch, Regressions, Sample, weighted
from bets_cli.solvers.elastic_net.rows import add_scaled, copy, dot
from bets_cli.solvers.elastic_net.simd import entry, inlined, inner, item, padded
from bets_cli.solvers.group_lasso.working_set import TOLERANCE, WorkingSet, minimise, norm

SPARE_SLOTS = 24
LEAST_ADMITTED = 6  # in one round; more as the working set grows


@dataclass(frozen=True)
class Paths:
    """One entry for each non-zero group of each fit, in order of target and then of step."""

    target: np.ndarray
    step: np.ndarray
    group: np.ndarray
    coefficients: np.ndarray  # (entries, size)
    errors: np.ndarray  # (T, steps): the mean squared residual; inf after a path has stopped
    residuals: np.ndarray  # of each target's last fit, as `GroupLasso.covariances` takes them


class _Data(NamedTuple):
    columns: np.ndarray  # one a row, padded; the last ones are the current target's own
    curvatures: np.ndarray
    reaches: np.ndarray  # their square roots: the most that a unit change of residual moves a pull
    bounds: np.ndarray  # on each group's pull; -inf for those in the working set
    violators: np.ndarray
    excess: np.ndarray
    previous: np.ndarray  # the residual for which the bounds hold


class GroupLasso:
    """`weights` is (T, groups), the own groups last. `counts` says how often each row was drawn."""

    def __init__(
        self,
        problem: Regressions,
        size: int,
        weights: np.ndarray | float = 1.0,
        counts: np.ndarray | None = None,
    ) -> None:
        batch = Batch.of(problem)
        sample = Sample.of(np.ones(len(problem.shared)) if counts is None else counts)
        targets, private, rows = batch.private.shape
        self.size, self.shared = size, len(batch.shared)
        self.columns = weighted(batch.shared, sample, spare=private - 1)
        self.private = weighted(batch.private.reshape(-1, rows), sample).reshape(targets, private, -1)
        self.weights = np.where(allowed_columns(problem)[:, ::size], weights, np.inf)
        self._first_pulls = lengths(self.covariances(self.private[:, -1]))
        # The least penalty at which a target selects nothing.
        self.largest_penalty = (self._first_pulls / self.weights).max(axis=1)

    def covariances(self, residuals: np.ndarray) -> np.ndarray:
        """(T, groups, size): of each column with its target's residual."""
        own = (self.private[:, :-1] @ residuals[:, :, None])[:, :, 0]
        products = np.hstack([residuals @ self.columns[: self.shared].T, own])
        return products.reshape(len(products), -1, self.size)

    def paths(self, penalties: np.ndarray, most_groups: int) -> Paths:
        """Follow `penalties` (T, steps). A path stops after its first fit with more than `most_groups`."""
        targets, groups = self.weights.shape
        slots, width = min(groups, most_groups * 3 // 2 + SPARE_SLOTS), self.columns.shape[1]
        curvatures, reaches, bounds, excess = np.zeros((4, groups))
        data = _Data(
            self.columns, curvatures, reaches, bounds, np.zeros(groups, np.int64), excess, padded(width)
        )
        work = WorkingSet.empty(slots, self.size)
        places = np.empty((penalties.size * slots, 3), np.int32)
        coefficients = np.empty((len(places), self.size))
        errors, residuals = np.full(penalties.shape, np.inf), padded(targets, width)
        given = self.private, self.weights, self._first_pulls, np.array(penalties, float, order="C")
        count = _paths(data, work, given, most_groups, (places, coefficients, errors, residuals))
        target, step, group = places[:count].T.astype(np.int64)
        return Paths(target, step, group, coefficients[:count], errors, residuals)


def lengths(groups: np.ndarray) -> np.ndarray:
    """Euclidean norms along the last axis, several times faster than numpy's when that is short."""
    return np.sqrt(np.einsum("...k,...k->...", groups, groups))


@entry
def _paths(data: _Data, work: WorkingSet, given: tuple, most_groups: int, out: tuple) -> int:
    private, weights, pulls, penalties = given
    places, coefficients, errors, residuals = out
    size, width, own = work.size, data.columns.shape[1], private.shape[1] - 1
    count = 0
    for target in range(len(private)):
        response, residual = private[target, own], residuals[target]
        for k in range(own):
            copy(data.columns[len(data.columns) - own + k], private[target, k], width)
        _measure(data, size, (len(data.columns) - own) // size if target else 0)
        copy(residual, response, width)
        copy(data.previous, response, width)
        for group in range(len(data.bounds)):
            data.bounds[group] = pulls[target, group]
        slots: Any = np.int64(0)  # a literal would compile the callees twice
        for step in range(penalties.shape[1]):
            slots = _fit(data, work, slots, weights[target], penalties[target, step], response, residual)
            if slots < 0:
                break
            errors[target, step], start = dot(residual, residual, width), count
            for slot in range(slots):
                if norm(work.beta, slot * size, size) > 0:
                    places[count, 0], places[count, 1], places[count, 2] = target, step, work.groups[slot]
                    for k in range(size):
                        coefficients[count, k] = work.beta[slot * size + k]
                    count += 1
            if count - start > most_groups:
                break
    return count


@inner
def _measure(data: _Data, size: int, start: int) -> None:
    """The Frobenius norm of each group's Gram matrix, which bounds its largest eigenvalue."""
    for group in range(start, len(data.curvatures)):
        squares = 0.0
        for i in range(group * size, (group + 1) * size):
            for j in range(group * size, (group + 1) * size):
                squares += dot(data.columns[i], data.columns[j], data.columns.shape[1]) ** 2
        data.curvatures[group] = np.sqrt(squares)
        data.reaches[group] = np.sqrt(data.curvatures[group])


@inner
def _fit(
    data: _Data,
    work: WorkingSet,
    slots: int,
    weights: np.ndarray,
    penalty: float,
    response: np.ndarray,
    residual: np.ndarray,
) -> int:
    """Go from the last fit to this penalty's. Return the slots in use, or -1 if they ran out."""
    size, solved = work.size, False
    while True:
        found = _find_violators(data, size, weights, penalty, residual)
        if solved and found == 0:
            return slots
        wanted = min(found, LEAST_ADMITTED + slots // 2)
        if slots + wanted > len(work.groups):
            slots = _drop_zero_slots(data, work, slots, residual)
            if solved and slots == len(work.groups):
                return -1
        for _ in range(min(wanted, len(work.groups) - slots)):
            worst = 0
            for k in range(found):
                if item(data.excess, k) > item(data.excess, worst):
                    worst = k
            data.excess[worst] = 0.0
            for k in range(size):
                work.beta[slots * size + k] = 0.0
            _admit(data, work, slots, data.violators[worst], weights[data.violators[worst]], residual)
            slots += 1
        minimise(work, slots, penalty)
        solved = True
        copy(residual, response, len(residual))
        for slot in range(slots):
            for k in range(size):
                beta = item(work.beta, slot * size + k)
                if beta != 0:
                    add_scaled(residual, -beta, data.columns[work.groups[slot] * size + k], len(residual))


@inner
def _find_violators(data: _Data, size: int, weights: np.ndarray, penalty: float, residual: np.ndarray) -> int:
    width = len(residual)
    # The new residual is a multiple of the old one, which scales every pull, and a small remainder.
    squares = dot(data.previous, data.previous, width)
    scale = dot(residual, data.previous, width) / squares if squares > 0 else 0.0
    remainder = np.sqrt(max(dot(residual, residual, width) - scale**2 * squares, 0.0) + 1e-15 * squares)
    copy(data.previous, residual, width)
    suspects = 0
    for group in range(len(weights)):
        data.bounds[group] = abs(scale) * item(data.bounds, group) + remainder * item(data.reaches, group)
        data.violators[np.uint64(suspects)] = group
        suspects += item(data.bounds, group) > penalty * item(weights, group)
    found = 0
    for group in data.violators[:suspects]:
        pull = _pull(data, size, group, residual)
        data.bounds[group] = pull
        data.violators[found], data.excess[found] = group, pull / item(weights, group)
        found += pull > penalty * item(weights, group) * (1 + TOLERANCE)
    return found


@inlined
def _pull(data: _Data, size: int, group: int, residual: np.ndarray) -> float:
    squares = 0.0
    for j in range(group * size, (group + 1) * size):
        squares += dot(data.columns[np.uint64(j)], residual, len(residual)) ** 2
    return np.sqrt(squares)


@inner
def _admit(data: _Data, work: WorkingSet, slot: int, group: int, weight: float, residual: np.ndarray) -> None:
    size, width = work.size, len(residual)
    work.groups[slot], work.weights[slot], work.curvatures[slot] = group, weight, data.curvatures[group]
    data.bounds[group] = -np.inf
    for k in range(size):
        column, i = data.columns[group * size + k], slot * size + k
        work.pull[i] = dot(column, residual, width)
        for other in range(slot + 1):
            for j in range(size):
                product = dot(column, data.columns[np.uint64(item(work.groups, other) * size + j)], width)
                work.gram[i, other * size + j] = work.gram[other * size + j, i] = product


@inner
def _drop_zero_slots(data: _Data, work: WorkingSet, slots: int, residual: np.ndarray) -> int:
    size = work.size
    kept: Any = np.int64(0)
    for slot in range(slots):
        if norm(work.beta, slot * size, size) == 0:
            data.bounds[work.groups[slot]] = norm(work.pull, slot * size, size)
            continue
        for k in range(size):
            work.beta[kept * size + k] = work.beta[slot * size + k]
        _admit(data, work, kept, work.groups[slot], work.weights[slot], residual)
        kept += 1
    return kept
