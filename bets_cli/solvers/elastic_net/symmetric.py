"""Updates and solves for small symmetric matrices, of which only the upper triangle is kept.

Both work on tiles of four rows by one vector, which stay in registers. Matrices are square and padded.
"""

from typing import Any

import numpy as np

from bets_cli.solvers.elastic_net.rows import clear
from bets_cli.solvers.elastic_net.simd import LANES, fma, inlined, inner, item, load, splat, store, total


@inlined
def _tile(matrix: np.ndarray, left: np.ndarray, right: np.ndarray, count: int, j: int, i: int) -> Any:
    """Rows j..j+3, from column i on, of matrix + left[:count].T @ right[:count]."""
    a, b = load(matrix, (j, i)), load(matrix, (j + 1, i))
    c, d = load(matrix, (j + 2, i)), load(matrix, (j + 3, i))
    for k in range(count):
        part = load(right, (k, i))
        a = fma(splat(item(left, (k, j))), part, a)
        b = fma(splat(item(left, (k, j + 1))), part, b)
        c = fma(splat(item(left, (k, j + 2))), part, c)
        d = fma(splat(item(left, (k, j + 3))), part, d)
    return a, b, c, d


@inlined
def _store_tile(matrix: np.ndarray, j: int, i: int, tile: Any) -> None:
    store(matrix, (j, i), tile[0])
    store(matrix, (j + 1, i), tile[1])
    store(matrix, (j + 2, i), tile[2])
    store(matrix, (j + 3, i), tile[3])


@inner
def add_products(matrix: np.ndarray, size: int, left: np.ndarray, right: np.ndarray, count: int) -> None:
    """matrix += left[:count].T @ right[:count], in the first `size` rows and columns."""
    for j in range(0, size, 4):
        for i in range(j & -LANES, size, LANES):
            _store_tile(matrix, j, i, _tile(matrix, left, right, count, j, i))


@inlined
def _negated_inverse(pivot: float) -> float:
    return -1.0 / pivot if pivot != 0.0 else 0.0


@inner
def solve(
    matrix: np.ndarray, size: int, shift: np.ndarray, left: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    """Solve (matrix[:size, :size] + diag(shift)) out = matrix[:size, size] by an LDL' factorisation.

    No pivoting is needed for a positive definite matrix that is bordered by orthogonal constraints. An
    all-zero row gets a zero. `right` receives DL' and `left` -L'.
    """
    for j in range(0, size, 4):
        first = j & -LANES
        for i in range(first, size + 1, LANES):
            _store_tile(right, j, i, _tile(matrix, left, right, j, j, i))
        # Factor the 4 x 4 diagonal block, then eliminate within the four rows.
        ab, ac, ad = item(right, (j, j + 1)), item(right, (j, j + 2)), item(right, (j, j + 3))
        by_a = _negated_inverse(item(right, (j, j)) + item(shift, j))
        by_b = _negated_inverse(item(right, (j + 1, j + 1)) + item(shift, j + 1) + ab * ab * by_a)
        bc = item(right, (j + 1, j + 2)) + ab * ac * by_a
        bd = item(right, (j + 1, j + 3)) + ab * ad * by_a
        cc = item(right, (j + 2, j + 2)) + item(shift, j + 2) + ac * ac * by_a
        by_c = _negated_inverse(cc + bc * bc * by_b)
        cd = item(right, (j + 2, j + 3)) + ac * ad * by_a + bc * bd * by_b
        dd = item(right, (j + 3, j + 3)) + item(shift, j + 3) + ad * ad * by_a + bd * bd * by_b
        by_d = _negated_inverse(dd + cd * cd * by_c)
        for i in range(first, size + 1, LANES):
            a = load(right, (j, i))
            b = fma(splat(ab * by_a), a, load(right, (j + 1, i)))
            c = fma(splat(bc * by_b), b, fma(splat(ac * by_a), a, load(right, (j + 2, i))))
            d = fma(splat(bd * by_b), b, fma(splat(ad * by_a), a, load(right, (j + 3, i))))
            d = fma(splat(cd * by_c), c, d)
            _store_tile(right, j, i, (a, b, c, d))
            _store_tile(left, j, i, (a * splat(by_a), b * splat(by_b), c * splat(by_c), d * splat(by_d)))
    _substitute_back(left, size, out)


@inlined
def _substitute_back(left: np.ndarray, size: int, out: np.ndarray) -> None:
    clear(out, size + 1)
    out[size] = -1.0
    whole = size & -4
    for j in range(size - 1, whole - 1, -1):
        for i in range(j + 1, size + 1):
            out[j] += left[j, i] * out[i]
    for j in range(whole - 4, -1, -4):
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for i in range(size & -LANES, ((j + 4) & -LANES) - 1, -LANES):
            part = load(out, i)
            sum_a = fma(load(left, (j, i)), part, sum_a)
            sum_b = fma(load(left, (j + 1, i)), part, sum_b)
            sum_c = fma(load(left, (j + 2, i)), part, sum_c)
            sum_d = fma(load(left, (j + 3, i)), part, sum_d)
        d = total(sum_d)
        c = total(sum_c) + item(left, (j + 2, j + 3)) * d
        b = total(sum_b) + item(left, (j + 1, j + 3)) * d + item(left, (j + 1, j + 2)) * c
        a = (
            total(sum_a)
            + item(left, (j, j + 3)) * d
            + item(left, (j, j + 2)) * c
            + item(left, (j, j + 1)) * b
        )
        out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d
