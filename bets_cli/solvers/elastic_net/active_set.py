"""The active columns of a primal fit, with the inverse of their Gram matrix H in factored form.

H^-1 = D'D. The rows of D are conjugate directions, as in Goldfarb and Idnani (1983). D need not be
triangular, so a column enters or leaves at the cost of two matrix-vector products.
Entries past the set's size are kept at zero, up to the end of their vector.
"""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.rows import add_scaled, clear, copy, dot, dots, subtract_rows
from bets_cli.solvers.elastic_net.simd import LANES, inner, padded


class ActiveSet(NamedTuple):
    size: np.ndarray  # one integer
    columns: np.ndarray
    signs: np.ndarray  # zero for an unpenalised column
    values: np.ndarray
    directions: np.ndarray  # D
    projection: np.ndarray  # scratch
    counting: np.ndarray  # 0, 1, 2, ..

    @classmethod
    def empty(cls, capacity: int) -> "ActiveSet":
        room = capacity + LANES
        return cls(
            size=np.zeros(1, np.int64),
            columns=np.zeros(capacity, np.int64),
            signs=padded(room),
            values=padded(room),
            directions=padded(capacity, room),
            projection=padded(room),
            counting=np.arange(capacity),
        )


@inner
def solve(active: ActiveSet, vector: np.ndarray, out: np.ndarray) -> float:
    """Set out = -H^-1 vector, and return vector' H^-1 vector."""
    size, projection = active.size[0], active.projection
    rows = active.counting[:size]
    dots(active.directions, rows, vector, size, projection)
    clear(projection[size:], LANES)
    clear(out, size + 1)
    subtract_rows(active.directions, rows, projection, size, out)
    return dot(projection, projection, size)


@inner
def append(active: ActiveSet, column: int, sign: float, value: float, step: np.ndarray, pivot: float) -> None:
    """Add a column, given `solve`'s answer for its products with the others, and its Schur complement."""
    size, directions = active.size[0], active.directions
    if size % LANES == 0:
        for k in range(size):
            clear(directions[k, size:], LANES)
    scale = 1.0 / math.sqrt(pivot)
    clear(directions[size], size + 1)
    add_scaled(directions[size], scale, step, size)
    directions[size, size] = scale
    active.columns[size], active.signs[size], active.values[size] = column, sign, value
    active.size[0] = size + 1


@inner
def remove(active: ActiveSet, position: int) -> None:
    """Reflect the directions so that only the last involves this column, and drop both.

    The last column takes its position.
    """
    size, directions, mirror = active.size[0], active.directions, active.projection
    last = size - 1
    squares = 0.0
    for k in range(size):
        mirror[k] = directions[k, position]
        squares += mirror[k] * mirror[k]
    length = math.copysign(math.sqrt(squares), mirror[last])
    mirror[last] += length
    image = directions[last]
    for i in range(size):
        image[i] *= -mirror[last]
    subtract_rows(directions, active.counting[:last], mirror, size, image)
    scale = 1.0 / (length * mirror[last])
    for k in range(last):
        add_scaled(directions[k], scale * mirror[k], image, size)
    for k in range(last):
        directions[k, position] = directions[k, last]
        directions[k, last] = 0.0
    active.columns[position] = active.columns[last]
    active.signs[position] = active.signs[last]
    active.values[position] = active.values[last]
    active.size[0] = last


@inner
def assign(target: ActiveSet, source: ActiveSet) -> None:
    size = target.size[0] = source.size[0]
    copy(target.signs, source.signs, size)
    copy(target.values, source.values, size)
    for k in range(size):
        target.columns[k] = source.columns[k]
        copy(target.directions[k], source.directions[k], size)


@inner
def advance(active: ActiveSet, step: np.ndarray, sign: float, limit: float) -> tuple[float, int]:
    """Move the values along sign * step, by `limit` or until one reaches zero.

    Returns the distance, and that value's position or -1. With no limit and no such value, nothing moves.
    """
    size, values = active.size[0], active.values
    distance, blocking = limit, -1
    for k in range(size):
        rate = -sign * step[k] * active.signs[k]
        room = max(values[k] * active.signs[k], 0.0)
        if room < distance * rate:
            distance, blocking = room / rate, k
    if distance < math.inf:
        add_scaled(values, sign * distance, step, size)
    return distance, blocking
