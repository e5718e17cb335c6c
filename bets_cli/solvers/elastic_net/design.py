"""The products that the primal method needs, from a Gram matrix that all targets share or from the data."""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.active_set import ActiveSet
from bets_cli.solvers.elastic_net.problem import (
    Batch,
    Sample,
    weigh,
    weigh_indicator,
    weighted,
)
from bets_cli.solvers.elastic_net.rows import clear, copy, dot, dots, subtract_rows
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    inlined,
    inner,
    item,
    padded,
)


class Design(NamedTuple):
    """The weighted variables, one a row: shared, own, the indicator of a row left out, and the response."""

    variables: np.ndarray
    gram: np.ndarray  # their products; has no rows where it would be too large to pay
    lengths: np.ndarray
    gradient: np.ndarray  # products with the residual
    scores: np.ndarray  # the same, but zero for a variable that cannot enter
    residual: np.ndarray
    counting: np.ndarray
    candidates: np.ndarray
    violations: np.ndarray
    cross: np.ndarray  # products of one variable with the active ones
    step: np.ndarray

    @classmethod
    def of(cls, batch: Batch, sample: Sample) -> "Design":
        count = batch.variables + 2
        variables = weighted(batch.shared, sample, spare=count - len(batch.shared))
        gram = padded(count if batch.gram_pays else 0, count + LANES)
        if len(gram):
            np.matmul(variables, variables.T, out=gram[:, :count])
        gradient, scores, cross, step = padded(4, count + LANES)
        candidates = 12 if len(gram) else 48  # more where finding them costs a pass over the data
        return cls(
            variables=variables,
            gram=gram,
            lengths=np.sqrt(np.einsum("ij,ij->i", variables, variables)),
            gradient=gradient,
            scores=scores,
            residual=padded(variables.shape[1]),
            counting=np.arange(count),
            candidates=np.zeros(candidates, np.int64),
            violations=np.zeros(candidates),
            cross=cross,
            step=step,
        )


@inner
def load_target(batch: Batch, sample: Sample, design: Design, target: int) -> None:
    variables, gram, private = design.variables, design.gram, batch.private[target]
    first, count, width = len(batch.shared), len(variables), variables.shape[1]
    for k in range(len(private)):
        j = first + k if k < len(private) - 1 else count - 1
        weigh(private[k], sample, variables[j])
        design.lengths[j] = math.sqrt(dot(variables[j], variables[j], width))
    for start in range(0, len(gram), 32):  # a block of variables stays in cache for all its products
        for j in range(first, count):
            if j != count - 2:
                dots(variables, design.counting[start : start + 32], variables[j], width, gram[j, start:])
    for j in range(first, len(gram)):
        for i in range(first):
            gram[i, j] = gram[j, i]


@inner
def load_indicator(sample: Sample, design: Design, row: int) -> None:
    variables, gram = design.variables, design.gram
    indicator = len(variables) - 2
    weigh_indicator(row, sample, variables[indicator])
    design.lengths[indicator] = math.sqrt(variables[indicator, row] * sample.roots[row])
    for j in range(len(gram)):
        gram[j, indicator] = gram[indicator, j] = variables[j, row] * sample.roots[row]


@inlined
def cross_with(design: Design, active: ActiveSet, column: int) -> float:
    """Fill `design.cross`, and return the column's product with the residual."""
    size, variables, cross = active.size[0], design.variables, design.cross
    if len(design.gram):
        for k in range(size):
            cross[k] = item(design.gram, (column, item(active.columns, k)))
        product = design.gram[len(variables) - 1, column]
    else:
        dots(variables, active.columns[:size], variables[column], variables.shape[1], cross)
        product = dot(variables[column], variables[len(variables) - 1], variables.shape[1])
    clear(cross[size:], LANES)
    return product - dot(cross, active.values, size)


@inner
def update_gradient(design: Design, active: ActiveSet, everywhere: bool) -> None:
    """Unless `everywhere`, only the active columns are sure to be brought up to date."""
    variables, columns = design.variables, active.columns[: active.size[0]]
    count, width = variables.shape
    if len(design.gram):
        copy(design.gradient, design.gram[count - 1], count)
        subtract_rows(design.gram, columns, active.values, count, design.gradient)
        return
    copy(design.residual, variables[count - 1], width)
    subtract_rows(variables, columns, active.values, width, design.residual)
    if everywhere:
        dots(variables, design.counting, design.residual, width, design.gradient)
    else:
        for k in range(len(columns)):
            design.gradient[columns[k]] = dot(variables[columns[k]], design.residual, width)
