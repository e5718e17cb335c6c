"""Products of every shared column with several vectors at once, in float32, to find the columns that matter.

They decide nothing alone: whatever comes within their rounding error of a limit is looked at in float64.
"""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.problem import Sample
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


class Panels(NamedTuple):
    """The shared columns, centred over all rows and scaled so that the longest has length one."""

    values: np.ndarray  # (P / PANEL, rows, PANEL)
    scale: float

    @classmethod
    def of(cls, shared: np.ndarray) -> "Panels":
        columns, rows = shared.shape
        centred = shared - shared.mean(axis=1, keepdims=True)
        scale = math.sqrt(np.einsum("ij,ij->i", centred, centred).max()) or 1.0
        values = np.zeros((-(-columns // WORD) * WORD, rows), np.float32)
        np.divide(centred, scale, out=values[:columns])
        return cls(np.ascontiguousarray(values.reshape(-1, PANEL, rows).mT), scale)


class Screen(NamedTuple):
    panels: np.ndarray  # the rows of `Panels.values` that are in the sample
    longest: float  # `Panels.scale`
    vectors: np.ndarray  # (slots, rows), scaled to length one
    products: np.ndarray  # (slots, P)
    scales: np.ndarray  # (slots,): what turns a product back to its true size

    @classmethod
    def of(cls, panels: Panels, sample: Sample, slots: int) -> "Screen":
        count, rows = len(panels.values), len(sample.rows)
        sampled = padded(count, rows, PANEL, dtype=np.float32, zeroed=False)
        return cls(
            panels=panels.values.take(sample.rows, axis=1, out=sampled, mode="clip"),
            longest=panels.scale,
            vectors=padded(slots, rows, dtype=np.float32),
            products=padded(slots, count * PANEL, dtype=np.float32, zeroed=False),
            scales=np.zeros(slots),
        )


@inner
def set_vector(screen: Screen, sample: Sample, slot: int, vector: np.ndarray, scratch: np.ndarray) -> None:
    """The panels are not weighted for the sample, so the transpose of that map is applied to the vector."""
    rows, shares, roots = sample
    mass = splat(dot(vector, roots, len(rows)))
    for i in range(0, len(rows), LANES):
        store(scratch, i, load(vector, i) * load(roots, i) - load(shares, i) * mass)
    length = math.sqrt(dot(scratch, scratch, len(rows)))
    screen.scales[slot] = length * screen.longest
    scale = 1.0 / length if length > 0.0 else 0.0
    for i in range(len(rows)):
        screen.vectors[slot, i] = scratch[i] * scale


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
