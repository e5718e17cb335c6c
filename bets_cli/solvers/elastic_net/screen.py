"""Products of every shared column with several vectors at once, in float32, to find the columns that matter.

They never decide anything alone: whatever comes within their rounding error of a limit is looked at in float64.
"""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.rows import dot
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    beyond,
    fma,
    inner,
    item,
    load,
    lowest_bit,
    padded,
    splat,
    store,
)

PANEL = 2 * LANES  # columns in one float32 vector
WORD = 4 * PANEL  # columns whose comparisons fill one integer
GROUP = 6  # vectors multiplied together: as many as have registers with AVX2
EPSILON = float(np.finfo(np.float32).eps)


class Screen(NamedTuple):
    panels: np.ndarray  # (P / PANEL, rows, PANEL): the columns, scaled so that the longest has length one
    vectors: np.ndarray  # (slots, rows), scaled to length one
    products: np.ndarray  # (slots, P)
    scales: np.ndarray  # (slots,): what turns a product back to its true size
    longest: np.ndarray  # one number: the length of the longest column

    @classmethod
    def empty(cls, columns: int, rows: int, slots: int) -> "Screen":
        columns = -(-columns // WORD) * WORD
        return cls(
            panels=padded(columns // PANEL, rows, PANEL, dtype=np.float32),
            vectors=padded(slots, rows, dtype=np.float32),
            products=padded(slots, columns, dtype=np.float32),
            scales=np.zeros(slots),
            longest=np.zeros(1),
        )


@inner
def set_columns(screen: Screen, columns: np.ndarray) -> None:
    squares = 0.0
    for j in range(len(columns)):
        squares = max(squares, dot(columns[j], columns[j], columns.shape[1]))
    screen.longest[0] = math.sqrt(squares)
    scale = 1.0 / math.sqrt(squares) if squares > 0.0 else 0.0
    for start in range(0, len(columns), PANEL):
        panel, last = screen.panels[start // PANEL], min(PANEL, len(columns) - start)
        for k in range(last):
            for i in range(len(panel)):
                panel[i, k] = item(columns, (start + k, i)) * scale


@inner
def set_vector(screen: Screen, slot: int, vector: np.ndarray) -> None:
    rows = screen.panels.shape[1]
    length = math.sqrt(dot(vector, vector, rows))
    screen.scales[slot] = length * screen.longest[0]
    scale = 1.0 / length if length > 0.0 else 0.0
    for i in range(rows):
        screen.vectors[slot, i] = vector[i] * scale


@inner
def multiply(screen: Screen, slots: np.ndarray) -> None:
    """Bring the products of these slots up to date."""
    panels, vectors, products, last = screen.panels, screen.vectors, screen.products, len(slots) - 1
    for panel in range(len(panels)):
        for k in range(0, len(slots), GROUP):
            a, b, c = item(slots, k), item(slots, min(k + 1, last)), item(slots, min(k + 2, last))
            d, e, f = (
                item(slots, min(k + 3, last)),
                item(slots, min(k + 4, last)),
                item(slots, min(k + 5, last)),
            )
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = splat(np.float32(0.0))
            for i in range(panels.shape[1]):
                part = load(panels, (panel, i, 0))
                sum_a = fma(splat(item(vectors, (a, i))), part, sum_a)
                sum_b = fma(splat(item(vectors, (b, i))), part, sum_b)
                sum_c = fma(splat(item(vectors, (c, i))), part, sum_c)
                sum_d = fma(splat(item(vectors, (d, i))), part, sum_d)
                sum_e = fma(splat(item(vectors, (e, i))), part, sum_e)
                sum_f = fma(splat(item(vectors, (f, i))), part, sum_f)
            store(products, (a, panel * PANEL), sum_a)
            store(products, (b, panel * PANEL), sum_b)
            store(products, (c, panel * PANEL), sum_c)
            store(products, (d, panel * PANEL), sum_d)
            store(products, (e, panel * PANEL), sum_e)
            store(products, (f, panel * PANEL), sum_f)


@inner
def hide(screen: Screen, slot: int, columns: np.ndarray) -> None:
    for k in range(len(columns)):
        if columns[k] >= 0:
            screen.products[slot, columns[k]] = 0.0


@inner
def largest(screen: Screen, slot: int) -> float:
    """An upper bound on the magnitudes of a slot's products."""
    products, best = screen.products[slot], np.float32(0.0)
    for start in range(0, len(products), PANEL):
        if beyond(load(products, start), splat(best)):
            for j in range(start, start + PANEL):
                best = max(best, abs(item(products, j)))
    return (best + _error(screen)) * screen.scales[slot]


@inner
def select(screen: Screen, slot: int, limit: float, out: np.ndarray) -> int:
    """List every column whose product may exceed `limit` in magnitude. Returns their number, or -1."""
    products, count = screen.products[slot], 0
    lowest = limit / screen.scales[slot] - _error(screen)
    if lowest <= 0.0:  # float32 can rule nothing out
        return -1
    bar = splat(np.float32(lowest))
    for start in range(0, len(products), WORD):
        bits = 0
        for offset in range(0, WORD, PANEL):
            bits |= beyond(load(products, start + offset), bar) << offset
        while bits:
            out[count] = start + lowest_bit(bits)
            bits &= bits - 1
            count += 1
    return count


@inner
def _error(screen: Screen) -> float:
    """Twice the worst rounding error in a product of two vectors of length at most one."""
    return (screen.panels.shape[1] + 4) * EPSILON
