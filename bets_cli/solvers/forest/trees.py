"""Regression forests as scikit-learn grows them with `max_features="sqrt"`, keeping only the importances.

Each tree sees a bootstrap of the rows and is grown until its leaves are pure. A split credits its column with
the fall in squared error. Each tree's credits are scaled to sum to one, and then averaged.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.problem import Batch, Regressions
from bets_cli.solvers.elastic_net.simd import entry, inlined, inner, item
from bets_cli.solvers.forest.splits import Node, best_split


class _Tree(NamedTuple):
    random: np.ndarray  # the generator's state
    drawn: np.ndarray  # how often each row is in the bootstrap
    rows: np.ndarray  # the distinct ones, each node's together
    pending: np.ndarray  # a stack of nodes, as (start, end) in `rows`
    columns: np.ndarray  # of the splits
    credits: np.ndarray


def importances(problem: Regressions, trees: int, seeds: np.ndarray) -> np.ndarray:
    """(T, P + L), the own columns last. A target's forest depends on its own entry of `seeds` alone."""
    batch = Batch.of(problem)
    shared, rows = batch.shared.shape
    values = np.zeros((batch.variables, rows), np.float32)
    values[:shared] = batch.shared
    order = values.argsort(axis=1, kind="stable").astype(np.int32)
    own = batch.private[:, :-1].astype(np.float32)
    own_order = own.argsort(axis=2, kind="stable")
    node = Node.empty(rows, isqrt(batch.variables))
    drawn, members, columns = np.zeros((3, rows), np.int64)
    tree = _Tree(
        np.zeros(1, np.uint64), drawn, members, np.zeros((rows + 1, 2), np.int64), columns, np.zeros(rows)
    )
    out = np.zeros((len(own), batch.variables))
    for target, hidden in enumerate(batch.hidden):
        values[shared:], order[shared:] = own[target], own_order[target]
        allowed = np.delete(np.arange(batch.variables), hidden[hidden >= 0])
        tree.random[0] = seeds[target]
        response = batch.private[target, -1]
        _forest(values, order, response, allowed, isqrt(len(allowed)), trees, tree, node, out[target])
    return out / trees


@inlined
def _below(random: np.ndarray, limit: int) -> int:
    """A random integer in [0, limit), by SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (random[0] ^ random[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@entry
def _forest(
    values: np.ndarray,
    order: np.ndarray,
    response: np.ndarray,
    allowed: np.ndarray,
    tries: int,
    trees: int,
    tree: _Tree,
    node: Node,
    out: np.ndarray,
) -> None:
    rows = len(response)
    for _ in range(trees):
        for row in range(rows):
            tree.drawn[row] = 0
        for _draw in range(rows):
            tree.drawn[_below(tree.random, rows)] += 1
        size = 0
        for row in range(rows):
            tree.rows[size] = row
            size += tree.drawn[row] > 0
        splits = _grow(values, order, response, allowed, tries, size, tree, node)
        total = 0.0
        for split in range(splits):
            total += tree.credits[split]
        for split in range(splits if total > 0 else 0):
            out[tree.columns[split]] += tree.credits[split] / total


@inner
def _grow(
    values: np.ndarray,
    order: np.ndarray,
    response: np.ndarray,
    allowed: np.ndarray,
    tries: int,
    size: int,
    tree: _Tree,
    node: Node,
) -> int:
    """Grow one tree on the first `size` of its rows, and return the number of splits."""
    tree.pending[0, 0], tree.pending[0, 1] = 0, size
    waiting, splits = 1, 0
    while waiting:
        waiting -= 1
        start, end = tree.pending[waiting, 0], tree.pending[waiting, 1]
        rows = tree.rows[start:end]
        weight = _centre(response, rows, tree.drawn, node)
        # Any column that can split two rows does so perfectly, so the first one drawn would win.
        count, used, best = 1 if len(rows) == 2 else tries, 0, -1
        while weight > 0 and best < 0 and used < len(allowed):
            for k in range(count):
                pick = np.uint64(used + _below(tree.random, len(allowed) - used))
                column = allowed[pick]
                allowed[pick], allowed[np.uint64(used)] = item(allowed, used), column
                node.candidates[k] = column
                used += 1
            best, count = best_split(values, order, rows, weight, count, node), 1
        if best < 0:
            continue
        column = node.candidates[best]
        tree.columns[splits], tree.credits[splits] = column, weight * node.gains[best]
        splits += 1
        middle = start + _partition(values[column], node.thresholds[best], rows)
        tree.pending[waiting, 0], tree.pending[waiting, 1] = start, middle
        waiting += middle - start > 1
        tree.pending[waiting, 0], tree.pending[waiting, 1] = middle, end
        waiting += end - middle > 1
    return splits


@inlined
def _centre(response: np.ndarray, rows: np.ndarray, drawn: np.ndarray, node: Node) -> float:
    """Fill in the node's weights and sums. Return its weight, or 0 if its responses are all the same."""
    weight, total, varies = 0.0, 0.0, False
    for row in rows:
        weight += item(drawn, row)
        total += item(drawn, row) * item(response, row)
        varies |= item(response, row) != item(response, item(rows, 0))
    mean = total / weight
    for i in range(len(rows)):
        row = item(rows, i)
        node.weights[i], node.sums[i] = item(drawn, row), item(drawn, row) * (item(response, row) - mean)
    return weight * varies


@inlined
def _partition(values: np.ndarray, threshold: float, rows: np.ndarray) -> int:
    """Move the rows below the threshold to the front, without branching, and count them."""
    left = 0
    for i in range(len(rows)):
        row = item(rows, i)
        rows[i] = item(rows, left)
        rows[np.uint64(left)] = row
        left += item(values, row) < threshold
    return left
