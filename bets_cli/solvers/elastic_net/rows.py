"""Products with chosen rows of a padded matrix. `width` counts the entries of a row that are in use."""

import numpy as np

from bets_cli.solvers.elastic_net.simd import (
    LANES,
    fma,
    inlined,
    inner,
    item,
    load,
    splat,
    store,
    store_totals,
    total,
)


@inlined
def dot(first: np.ndarray, second: np.ndarray, width: int) -> float:
    sums = splat(0.0)
    for i in range(0, width, LANES):
        sums = fma(load(first, i), load(second, i), sums)
    return total(sums)


@inlined
def add_scaled(target: np.ndarray, scale: float, source: np.ndarray, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, fma(splat(scale), load(source, i), load(target, i)))


@inlined
def copy(target: np.ndarray, source: np.ndarray, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, load(source, i))


@inlined
def clear(target: np.ndarray, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, splat(0.0))


@inner
def dots(matrix: np.ndarray, rows: np.ndarray, vector: np.ndarray, width: int, out: np.ndarray) -> None:
    """out = matrix[rows] @ vector. Up to three entries past the end of that are overwritten."""
    last = len(rows) - 1
    for k in range(0, len(rows), 4):
        a, b = item(rows, k), item(rows, min(k + 1, last))
        c, d = item(rows, min(k + 2, last)), item(rows, min(k + 3, last))
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for i in range(0, width, LANES):
            part = load(vector, i)
            sum_a = fma(load(matrix, (a, i)), part, sum_a)
            sum_b = fma(load(matrix, (b, i)), part, sum_b)
            sum_c = fma(load(matrix, (c, i)), part, sum_c)
            sum_d = fma(load(matrix, (d, i)), part, sum_d)
        store_totals(out, k, (sum_a, sum_b, sum_c, sum_d))


@inner
def subtract_rows(
    matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray, width: int, out: np.ndarray
) -> None:
    """out -= weights @ matrix[rows]"""
    whole = len(rows) - len(rows) % 4
    for k in range(0, whole, 4):
        a, b, c, d = item(rows, k), item(rows, k + 1), item(rows, k + 2), item(rows, k + 3)
        weight_a, weight_b = splat(-item(weights, k)), splat(-item(weights, k + 1))
        weight_c, weight_d = splat(-item(weights, k + 2)), splat(-item(weights, k + 3))
        for i in range(0, width, LANES):
            part = fma(load(matrix, (b, i)), weight_b, fma(load(matrix, (a, i)), weight_a, load(out, i)))
            store(out, i, fma(load(matrix, (d, i)), weight_d, fma(load(matrix, (c, i)), weight_c, part)))
    for k in range(whole, len(rows)):
        add_scaled(out, -item(weights, k), matrix[item(rows, k)], width)
