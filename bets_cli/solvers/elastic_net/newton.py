"""Newton's method on the dual of one elastic net, over a working set of columns.

With v the residual divided by l1, and the scores z = X'v, the solution minimises the convex function

    l2 |v|^2 / 2 - (l2 / l1) y.v + |soft(z, 1)|^2 / 2,    subject to F'v = 0 for the unpenalised columns F,

and its coefficients are (l1 / l2) soft(z, 1). The function is quadratic while the signs s of soft(z, 1) stay
the same, with its minimum where (l2 I + X_A X_A') v + F m = (l2 / l1) y + X_A s over the active columns A.
If that v has the signs that were assumed, it is the exact solution.
"""

from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net import symmetric
from bets_cli.solvers.elastic_net.rows import add_scaled, clear, copy, dot, dots
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    beyond,
    fma,
    inlined,
    inner,
    item,
    load,
    lowest_bit,
    padded,
    splat,
    store,
    total,
    where_beyond,
    with_sign,
)


class Point(NamedTuple):
    """What one fit carries from a working set to the next."""

    system: np.ndarray  # X_A X_A', bordered by F and by the right-hand side
    pull: np.ndarray  # X_A s
    dual: np.ndarray  # v
    solution: np.ndarray  # the last Newton point: v, then the multipliers m
    signs: np.ndarray  # s, for every variable
    response: np.ndarray


class Work(NamedTuple):
    """Scratch space, and the working set of the fit whose turn it is."""

    variables: np.ndarray
    rows: int
    unknowns: int  # rows and multipliers
    columns: np.ndarray  # the working set
    scores: np.ndarray  # z, s and the Newton point's z, in the working set's order
    sides: np.ndarray
    proposed: np.ndarray
    changed: np.ndarray
    direction: np.ndarray
    shift: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def over(cls, variables: np.ndarray, rows: int, unknowns: int) -> "Work":
        columns, changed = np.empty((2, len(variables) + LANES), np.int64)
        scores, sides, proposed = padded(3, len(columns), zeroed=False)
        direction, shift = padded(2, unknowns + 1)
        left, right = padded(2, len(shift), len(shift))
        return cls(
            variables,
            rows,
            unknowns,
            columns,
            scores,
            sides,
            proposed,
            changed,
            direction,
            shift,
            left,
            right,
        )


@inner
def adopt(work: Work, point: Point, size: int) -> bool:
    """Take up a working set, which must hold the active columns. Returns whether any sign changed."""
    dots(work.variables, work.columns[:size], point.dual, work.rows, work.scores)
    for k in range(size):
        work.sides[k] = item(point.signs, item(work.columns, k))
    clear(work.scores[size:], LANES)
    clear(work.sides[size:], LANES)
    return _update_signs(work, point, size)


@inner
def iterate(work: Work, point: Point, size: int, l1: float, l2: float, steps: int) -> bool:
    """Take at most this many steps. Returns whether they reached the solution over the working set."""
    while steps > 0 and not _step(work, point, size, l1, l2):
        steps -= 1
    return steps > 0


@inner
def _step(work: Work, point: Point, size: int, l1: float, l2: float) -> bool:
    rows, direction, scores, proposed = work.rows, work.direction, work.scores, work.proposed
    for i in range(rows):
        point.system[i, work.unknowns] = l2 / l1 * point.response[i] + point.pull[i]
        work.shift[i] = l2
    symmetric.solve(point.system, work.unknowns, work.shift, work.left, work.right, point.solution)
    copy(direction, point.solution, rows)
    for i in range(rows, len(direction)):
        direction[i] = 0.0
    dots(work.variables, work.columns[:size], direction, rows, proposed)
    clear(proposed[size:], LANES)

    different = 0
    for k in range(0, size, LANES):
        different |= beyond(_sign(load(proposed, k)) - load(work.sides, k), splat(0.0))
    if not different:
        copy(point.dual, direction, rows)
        copy(scores, proposed, size)
        return True

    add_scaled(direction, -1.0, point.dual, rows)
    add_scaled(proposed, -1.0, scores, size)
    slope = l2 * (dot(point.dual, direction, rows) - dot(point.response, direction, rows) / l1)
    length = _search(scores, proposed, size, slope, l2 * dot(direction, direction, rows))
    add_scaled(point.dual, length, direction, rows)
    add_scaled(scores, length, proposed, size)
    _update_signs(work, point, size)
    return False


@inlined
def _sign(scores: np.ndarray) -> np.ndarray:
    return where_beyond(scores, splat(1.0), with_sign(splat(1.0), scores))


@inner
def _search(scores: np.ndarray, change: np.ndarray, size: int, slope: float, curvature: float) -> float:
    """The step length at which the function stops falling, given the derivatives of its quadratic part."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(30):
        first = second = splat(0.0)
        for k in range(0, size, LANES):
            rate = load(change, k)
            moved = fma(splat(length), rate, load(scores, k))
            active_rate = where_beyond(moved, splat(1.0), rate)
            first = fma(moved - with_sign(splat(1.0), moved), active_rate, first)
            second = fma(rate, active_rate, second)
        derivative = slope + length * curvature + total(first)
        if derivative > 0.0:
            high = length
        else:
            low = length
        better = length - derivative / (curvature + total(second))
        if abs(better - length) <= 0.01 * length:  # the length only steers: the test of signs decides
            return better
        length = better if low < better < high else (low + high) / 2
    return length


@inner
def _update_signs(work: Work, point: Point, size: int) -> bool:
    """Bring s, X_A X_A' and X_A s into line with the scores. Returns whether anything changed."""
    variables, left, right, rows = work.variables, work.left, work.right, work.rows
    changes = 0
    for start in range(0, size, 8 * LANES):
        bits = 0
        for k in range(start, min(start + 8 * LANES, size), LANES):
            sides = _sign(load(work.scores, k))
            bits |= beyond(sides - load(work.sides, k), splat(0.0)) << (k - start)
            store(work.sides, k, sides)
        while bits:
            work.changed[changes] = start + lowest_bit(bits)
            bits &= bits - 1
            changes += 1
    for start in range(0, changes, len(left)):
        count = min(changes - start, len(left))
        for k in range(count):
            position = item(work.changed, start + k)
            column, new = item(work.columns, position), item(work.sides, position)
            old = float(item(point.signs, column))
            point.signs[column] = new
            for i in range(0, rows, LANES):
                part = load(variables, (column, i))
                store(right, (k, i), part)
                store(left, (k, i), part * splat(abs(new) - abs(old)))
                store(point.pull, i, fma(part, splat(new - old), load(point.pull, i)))
        symmetric.add_products(point.system, rows, left, right, count)
    return changes > 0
