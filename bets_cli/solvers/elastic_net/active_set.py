"""The active columns of a primal fit, with the inverse of their Gram matrix H in factored form.

H^-1 = D'D with D lower triangular, as in Goldfarb and Idnani (1983). Solving with it takes products, not
substitutions, so nothing waits on the step before. A row of D is zero from the diagonal to its vector's end.
"""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.rows import add_scaled, clear, copy
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    above,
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
)


class ActiveSet(NamedTuple):
    size: np.ndarray  # one integer
    columns: np.ndarray
    signs: np.ndarray  # zero for an unpenalised column
    values: np.ndarray
    factor: np.ndarray  # D
    scratch: np.ndarray

    @classmethod
    def empty(cls, capacity: int) -> "ActiveSet":
        room = capacity + LANES
        return cls(
            size=np.zeros(1, np.int64),
            columns=np.zeros(capacity, np.int64),
            signs=padded(room),
            values=padded(room),
            factor=padded(capacity, room, zeroed=False),
            scratch=padded(2, room),
        )


@inner
def solve(active: ActiveSet, vector: np.ndarray, out: np.ndarray) -> float:
    """Set out = -H^-1 vector, and return vector' H^-1 vector. `vector` must be finite to its padded end."""
    size, factor, squares = active.size[0], active.factor, 0.0
    clear(out, size + 1)
    for a in range(0, size, 4):
        b, c, d = min(a + 1, size - 1), min(a + 2, size - 1), min(a + 3, size - 1)
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for i in range(0, a + 1, LANES):
            part = load(vector, i)
            sum_a = fma(load(factor, (a, i)), part, sum_a)
            sum_b = fma(load(factor, (b, i)), part, sum_b)
            sum_c = fma(load(factor, (c, i)), part, sum_c)
            sum_d = fma(load(factor, (d, i)), part, sum_d)
        by_a, by_b = -total(sum_a), -total(sum_b) if b > a else 0.0
        by_c, by_d = -total(sum_c) if c > b else 0.0, -total(sum_d) if d > c else 0.0
        squares += (by_a * by_a + by_b * by_b) + (by_c * by_c + by_d * by_d)
        for i in range(0, a + 1, LANES):
            part = fma(load(factor, (b, i)), splat(by_b), load(factor, (a, i)) * splat(by_a))
            part = fma(load(factor, (d, i)), splat(by_d), fma(load(factor, (c, i)), splat(by_c), part))
            store(out, i, load(out, i) + part)
    return squares


@inlined
def append(active: ActiveSet, column: int, sign: float, value: float, step: np.ndarray, pivot: float) -> None:
    """Add a column, given `solve`'s answer for its products with the others, and its Schur complement."""
    size, scale = active.size[0], 1.0 / math.sqrt(pivot)
    for i in range(0, size + 1, LANES):
        store(active.factor, (size, i), load(step, i) * splat(scale))
    active.factor[size, size] = scale
    active.columns[size], active.signs[size], active.values[size] = column, sign, value
    active.size[0] = size + 1


@inner
def remove(active: ActiveSet, position: int, companion: np.ndarray) -> None:
    """Remove a column, and its entry in a vector that is ordered like the set.

    Rotations gather the column's entries of D in one row, which is dropped with it.
    """
    factor, entries, gathered = active.factor, active.scratch[0], active.scratch[1]
    size = active.size[0] = active.size[0] - 1
    clear(gathered, size + 1)
    copy(gathered, factor[position], position)
    gathered[position], length = 0.0, factor[position, position]
    for k in range(position, size):
        entries[k] = factor[k + 1, position]
        copy(factor[k], factor[k + 1], position)
        copy(factor[k, position:], factor[k + 1, position + 1 :], k + 1 - position)
        clear(factor[k, k + 1 :], LANES)
        active.columns[k], active.signs[k] = active.columns[k + 1], active.signs[k + 1]
        active.values[k], companion[k] = active.values[k + 1], companion[k + 1]
    companion[size] = 0.0
    squares = length * length
    for k in range(position, size):
        squares += entries[k] * entries[k]
        longer = math.sqrt(squares)
        cosine, sine, length = splat(length / longer), splat(entries[k] / longer), longer
        for i in range(0, k + 1, LANES):
            row, other = load(factor, (k, i)), load(gathered, i)
            store(factor, (k, i), cosine * row - sine * other)
            store(gathered, i, fma(cosine, other, sine * row))


@inner
def assign(target: ActiveSet, source: ActiveSet) -> None:
    size = target.size[0] = source.size[0]
    copy(target.signs, source.signs, size)
    copy(target.values, source.values, size)
    for k in range(size):
        target.columns[k] = source.columns[k]
        copy(target.factor[k], source.factor[k], k + 1)


@inlined
def advance(active: ActiveSet, step: np.ndarray, sign: float, limit: float) -> tuple[float, int]:
    """Move the values along sign * step, by `limit` or until one reaches zero.

    Returns the distance, and that value's position or -1. With no limit and no such value, nothing moves.
    """
    size, values, signs = active.size[0], active.values, active.signs
    distance, blocking = limit, -1
    for start in range(0, size, LANES):
        rates = load(step, start) * load(signs, start) * splat(-sign)
        bits = above(rates * splat(distance), load(values, start) * load(signs, start))
        while bits:
            k = start + lowest_bit(bits)
            bits &= bits - 1
            rate, room = -sign * item(step, k) * item(signs, k), max(item(values, k) * item(signs, k), 0.0)
            if room < distance * rate:
                distance, blocking = room / rate, k
    if distance < math.inf:
        add_scaled(values, sign * distance, step, size)
    return distance, blocking
