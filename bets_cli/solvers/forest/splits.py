"""The best split of a node among its candidate columns.

With responses centred on the node, a split that sends weight w and weighted sum s to the left lowers the
squared error by W s^2 / (w (W - w)). Rows below the threshold go left. Most nodes are tiny, and there it is
quicker to compare all pairs of rows, in 16 columns at once, than to sort.
"""

from typing import Any, NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.simd import BYTES, inner, intrinsic, item, load, padded, splat, store

LANES = BYTES // 4  # of float32
SCAN_COST = 3  # of one row in a scan, against one pair of rows in a vector


class Node(NamedTuple):
    """Room for the search. A node of `size` rows uses that many entries of `weights` and `sums`."""

    candidates: np.ndarray
    weights: np.ndarray  # how often each row was drawn
    sums: np.ndarray  # that times the centred response
    gathered: np.ndarray  # (rows, LANES)
    by_row: np.ndarray  # (all rows, 2): weights and sums again, and zero outside the node
    gains: np.ndarray  # for each candidate; negative if it is constant in the node
    thresholds: np.ndarray

    @classmethod
    def empty(cls, rows: int, candidates: int) -> "Node":
        weights, sums = np.zeros((2, rows), np.float32)
        gains, thresholds = padded(2, candidates, dtype=np.float32)
        gathered = padded(rows, LANES, dtype=np.float32)
        return cls(
            np.zeros(candidates, np.int64), weights, sums, gathered, np.zeros((rows, 2)), gains, thresholds
        )


@intrinsic
def _divide(typing: Any, above: Any, below: Any) -> Any:
    return above(above, below), lambda context, builder, _, pair: builder.fdiv(*pair)


@intrinsic
def _if_greater(typing: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane. Nothing is greater or less than NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return then(first, second, then, otherwise), build


@inner
def best_split(
    values: np.ndarray, order: np.ndarray, rows: np.ndarray, weight: float, count: int, node: Node
) -> int:
    """Which of the first `count` candidates splits `rows` best, or -1 if none can split them."""
    vectors = (count + LANES - 1) // LANES
    if len(rows) ** 2 * vectors <= SCAN_COST * count * values.shape[1]:
        _compare_pairs(values, rows, weight, count, node)
    else:
        _scan(values, order, rows, weight, count, node)
    best, gain = -1, -0.5
    for k in range(count):
        if item(node.gains, k) > gain:
            best, gain = k, item(node.gains, k)
    return best


@inner
def _compare_pairs(values: np.ndarray, rows: np.ndarray, weight: float, count: int, node: Node) -> None:
    size, gathered = len(rows), node.gathered
    zero, whole = splat(np.float32(0)), splat(np.float32(weight))
    for first in range(0, count, LANES):
        for lane in range(min(LANES, count - first)):
            column = item(node.candidates, first + lane)
            for i in range(size):
                gathered[np.uint64(i), np.uint64(lane)] = item(values, (column, item(rows, i)))
        best, threshold = splat(np.float32(-1)), zero
        for i in range(0, size, 2):
            a, b = load(gathered, (i, 0)), load(gathered, (min(i + 1, size - 1), 0))
            sum_a = sum_b = weight_a = weight_b = zero
            for j in range(size):
                other = load(gathered, (j, 0))
                row_sum, row_weight = splat(item(node.sums, j)), splat(item(node.weights, j))
                sum_a = _if_greater(a, other, sum_a + row_sum, sum_a)
                sum_b = _if_greater(b, other, sum_b + row_sum, sum_b)
                weight_a = _if_greater(a, other, weight_a + row_weight, weight_a)
                weight_b = _if_greater(b, other, weight_b + row_weight, weight_b)
            gain = _divide(sum_a * sum_a, weight_a * (whole - weight_a))  # NaN if no row goes left
            best, threshold = _if_greater(gain, best, gain, best), _if_greater(gain, best, a, threshold)
            gain = _divide(sum_b * sum_b, weight_b * (whole - weight_b))
            best, threshold = _if_greater(gain, best, gain, best), _if_greater(gain, best, b, threshold)
        store(node.gains, first, best)
        store(node.thresholds, first, threshold)


@inner
def _scan(
    values: np.ndarray, order: np.ndarray, rows: np.ndarray, weight: float, count: int, node: Node
) -> None:
    """Walk all rows in each candidate's sorted order. Those outside the node weigh nothing."""
    by_row = node.by_row
    for i in range(len(rows)):
        by_row[rows[i], 0], by_row[rows[i], 1] = node.weights[i], node.sums[i]
    for k in range(count):
        column = node.candidates[k]
        best, threshold, previous = -1.0, np.float32(0), np.float32(np.inf)
        left_weight = left_sum = 0.0
        for position in range(values.shape[1]):
            row = item(order, (column, position))
            value = item(values, (column, row))
            balance = left_weight * (weight - left_weight)
            if (left_sum * left_sum > best * balance) & (value > previous) & (balance > 0):
                best, threshold = left_sum * left_sum / balance, value
            left_weight += item(by_row, (row, 0))
            left_sum += item(by_row, (row, 1))
            previous = value
        node.gains[k], node.thresholds[k] = best, threshold
    for row in rows:
        by_row[row, 0] = by_row[row, 1] = 0.0
