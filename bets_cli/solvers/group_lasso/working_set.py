"""The group lasso on a small set of groups whose Gram matrix is known.

Lags of one gene are so alike that coordinate descent crawls. Here a sweep only decides which groups are
non-zero, and Newton's method, for which the objective is smooth on those, does the converging.
"""

from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.rows import add_scaled, clear, dot
from bets_cli.solvers.elastic_net.simd import inlined, inner, item, padded
from bets_cli.solvers.elastic_net.symmetric import solve

TOLERANCE = 1e-6  # of the optimality conditions, as a share of the penalty
MAX_SWEEPS = 1000
MAX_HALVINGS = 6
DAMPING = 1e-11  # lets Newton's method step along collinear columns


class WorkingSet(NamedTuple):
    """Slot s holds one group, whose columns are entries s * size to (s + 1) * size of the vectors."""

    size: int
    groups: np.ndarray
    weights: np.ndarray  # of each slot's penalty
    curvatures: np.ndarray  # at least the largest eigenvalue of each slot's block of `gram`
    gram: np.ndarray
    beta: np.ndarray
    pull: np.ndarray  # X'(y - X beta)
    active: np.ndarray  # the entries of the non-zero slots
    system: np.ndarray  # (3, n, n): the Newton system, and room for its factors
    scratch: np.ndarray  # (4, n)

    @classmethod
    def empty(cls, slots: int, size: int) -> "WorkingSet":
        n = slots * size + 4  # the factorisation works on four rows at a time, one past the last
        weights, curvatures = np.zeros((2, slots))
        beta, pull = padded(2, n)
        groups, active = np.zeros(slots, np.int64), np.zeros(n, np.int64)
        return cls(
            size, groups, weights, curvatures, padded(n, n), beta, pull, active, padded(3, n, n), padded(4, n)
        )


@inlined
def norm(vector: np.ndarray, first: int, size: int) -> float:
    if size == 1:
        return abs(item(vector, first))
    squares = 0.0
    for j in range(first, first + size):
        squares += item(vector, j) ** 2
    return np.sqrt(squares)


@inner
def minimise(work: WorkingSet, slots: int, penalty: float) -> None:
    for _ in range(MAX_SWEEPS):
        _sweep(work, slots, penalty)
        while _newton_step(work, slots, penalty):
            pass
        if _is_optimal(work, slots, penalty):
            return


@inner
def _is_optimal(work: WorkingSet, slots: int, penalty: float) -> bool:
    size = work.size
    for slot in range(slots):
        first, limit = slot * size, penalty * work.weights[slot]
        length = norm(work.beta, first, size)
        if length == 0:
            if norm(work.pull, first, size) > limit * (1 + TOLERANCE):
                return False
        else:
            for j in range(first, first + size):
                if abs(item(work.pull, j) - limit * item(work.beta, j) / length) > limit * TOLERANCE:
                    return False
    return True


@inner
def _sweep(work: WorkingSet, slots: int, penalty: float) -> None:
    """One proximal gradient step on each slot in turn."""
    size, moved = work.size, work.scratch[0]
    for slot in range(slots):
        first, curvature = slot * size, work.curvatures[slot]
        for k in range(size):
            moved[k] = item(work.beta, first + k) * curvature + item(work.pull, first + k)
        length, limit = norm(moved, 0, size), penalty * work.weights[slot]
        scale = (1 - limit / length) / curvature if length > limit * (1 + TOLERANCE / 2) else 0.0
        for k in range(size):
            change = scale * item(moved, k) - item(work.beta, first + k)
            if change != 0:
                work.beta[first + k] = scale * item(moved, k)
                add_scaled(work.pull, -change, work.gram[first + k], slots * size)


@inner
def _newton_direction(work: WorkingSet, slots: int, penalty: float) -> int:
    """Put the step for the non-zero slots in `scratch[0]`, and return how many entries they have."""
    size, beta, active, hessian, shift = work.size, work.beta, work.active, work.system[0], work.scratch[1]
    count = 0
    for first in range(0, slots * size, size):
        if norm(beta, first, size) > 0:
            for k in range(size):
                active[count + k] = first + k
            count += size
    for a in range(count):
        row = item(active, a)
        for b in range(a, count):
            hessian[np.uint64(a), np.uint64(b)] = item(work.gram, (row, item(active, b)))
    for a in range(0, count, size):
        first = active[a]
        slot, length = first // size, norm(beta, first, size)
        bend = penalty * work.weights[slot] / length
        for k in range(size):
            hessian[a + k, count] = work.pull[first + k] - bend * beta[first + k]
            shift[a + k] = DAMPING * work.curvatures[slot]
            for j in range(k, size if size > 1 else 0):
                hessian[a + k, a + j] += bend * ((j == k) - beta[first + k] * beta[first + j] / length**2)
    solve(hessian, count, shift, work.system[1], work.system[2], work.scratch[0])
    return count


@inner
def _newton_step(work: WorkingSet, slots: int, penalty: float) -> bool:
    """Step as far as lowers the objective, zeroing each slot that turns round. Return whether any did."""
    count = _newton_direction(work, slots, penalty)
    size, beta, width = work.size, work.beta, slots * work.size
    direction, trial, change, pull_change = work.scratch[0], work.scratch[1], work.scratch[2], work.scratch[3]
    step = 1.0
    for _ in range(MAX_HALVINGS):
        clear(change, width)
        clear(pull_change, width)
        before, after, first_turn, dropped = 0.0, 0.0, np.inf, False
        for a in range(0, count, size):
            first = work.active[a]
            length, along = norm(beta, first, size), 0.0
            for k in range(size):
                along += item(beta, first + k) * item(direction, a + k)
            turn = -(length**2) / along if along < 0 else np.inf
            first_turn, dropped = min(first_turn, turn), dropped or turn <= step
            for k in range(size):
                trial[a + k] = 0.0 if turn <= step else beta[first + k] + step * direction[a + k]
                change[first + k] = trial[a + k] - beta[first + k]
                add_scaled(pull_change, -change[first + k], work.gram[first + k], width)
            weight = penalty * work.weights[first // size]
            before, after = before + weight * length, after + weight * norm(trial, a, size)
        fall = dot(change, work.pull, width) + dot(change, pull_change, width) / 2 + before - after
        if fall >= -1e-14 * before:  # near the optimum the fall is lost in rounding
            for a in range(count):
                beta[work.active[a]] = trial[a]
            add_scaled(work.pull, 1.0, pull_change, width)
            return dropped
        step = first_turn if first_turn < step else step / 2
    return False
