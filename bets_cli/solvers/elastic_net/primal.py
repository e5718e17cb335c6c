"""An active-set method on the coefficients, for tall problems and for the lasso.

The coefficients always solve the problem restricted to the active columns and their signs. A column that
violates the optimality conditions enters, and any coefficient that reaches zero on the way leaves. The
objective falls at each step, so the method ends, at the exact solution.
"""

import math
from typing import NamedTuple

import numpy as np

from bets_cli.solvers.elastic_net.active_set import ActiveSet, advance, append, assign, remove, solve
from bets_cli.solvers.elastic_net.problem import (
    COLLINEAR,
    Batch,
    Fits,
    Folds,
    Sample,
    weigh,
    weigh_indicator,
    weighted,
)
from bets_cli.solvers.elastic_net.rows import clear, copy, dot, dots, subtract_rows
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    beyond,
    entry,
    inner,
    item,
    load,
    lowest_bit,
    padded,
    splat,
)

ROUNDING = 1e-13  # of a gradient, relative to the lengths of its column and of the response
MOST_ROUNDS = 100_000


class Design(NamedTuple):
    """The weighted variables, one a row: shared, own, the indicator of a row left out, and the response."""

    variables: np.ndarray
    gram: np.ndarray  # their products; has no rows where it would be too large to pay
    lengths: np.ndarray
    closed: np.ndarray  # 1 for a variable that cannot enter: active, hidden or not a regressor
    gradient: np.ndarray  # products with the residual
    residual: np.ndarray
    counting: np.ndarray
    candidates: np.ndarray
    violations: np.ndarray
    cross: np.ndarray  # products of one variable with the active ones
    step: np.ndarray


def wants_gram(batch: Batch) -> bool:
    columns, rows = batch.shared.shape
    return columns <= max(512, min(4 * rows, 4096))


def _design(batch: Batch, sample: Sample) -> Design:
    count = batch.variables + 2
    variables = weighted(batch.shared, sample, spare=count - len(batch.shared))
    gram = padded(count if wants_gram(batch) else 0, count + LANES)
    if len(gram):
        np.matmul(variables, variables.T, out=gram[:, :count])
    gradient, cross, step = padded(3, count + LANES)
    candidates = 8 if len(gram) else 48  # more where finding them costs a pass over the data
    return Design(
        variables=variables,
        gram=gram,
        lengths=np.sqrt(np.einsum("ij,ij->i", variables, variables)),
        closed=np.zeros(count + LANES, np.uint8),
        gradient=gradient,
        residual=padded(variables.shape[1]),
        counting=np.arange(count),
        candidates=np.zeros(candidates, np.int64),
        violations=np.zeros(candidates),
        cross=cross,
        step=step,
    )


def fit(batch: Batch, sample: Sample, l1: float, l2: float, targets: np.ndarray, fits: Fits) -> None:
    capacity = 256
    while len(targets):
        design = _design(batch, sample)
        active = ActiveSet.empty(min(capacity, batch.variables + 1))
        targets = targets[_fit_targets(batch, sample, design, active, l1, l2, targets, fits) :]
        capacity *= 2


def leave_one_out(
    batch: Batch, sample: Sample, l1: float, l2: float, targets: np.ndarray, folds: Folds
) -> None:
    """`folds` holds this penalty's row of each table."""
    capacity = 256
    while len(targets):
        design = _design(batch, sample)
        whole, active = (ActiveSet.empty(min(capacity, batch.variables + 1)) for _ in range(2))
        targets = targets[_fold_targets(batch, sample, design, whole, active, l1, l2, targets, folds) :]
        capacity *= 2


@entry
def _fit_targets(
    batch: Batch,
    sample: Sample,
    design: Design,
    active: ActiveSet,
    l1: float,
    l2: float,
    targets: np.ndarray,
    fits: Fits,
) -> int:
    """Returns how many targets were fitted before one outgrew the active set."""
    for done in range(len(targets)):
        target = targets[done]
        _load_target(batch, sample, design, target)
        active.size[0] = 0
        _free_own(batch, design, active)
        if not _minimise(design, active, batch.hidden[target], l1, l2):
            return done
        fits.sizes[target] = active.size[0]
        for k in range(active.size[0]):
            fits.columns[target, k], fits.values[target, k] = active.columns[k], active.values[k]
    return len(targets)


@entry
def _fold_targets(
    batch: Batch,
    sample: Sample,
    design: Design,
    whole: ActiveSet,
    active: ActiveSet,
    l1: float,
    l2: float,
    targets: np.ndarray,
    folds: Folds,
) -> int:
    """Like `_fit_targets`. Each fold starts from the fit to all rows."""
    indicator = len(design.variables) - 2
    for done in range(len(targets)):
        target = targets[done]
        _load_target(batch, sample, design, target)
        whole.size[0] = 0
        _free_own(batch, design, whole)
        if not _minimise(design, whole, batch.hidden[target], l1, l2) or whole.size[0] == len(whole.columns):
            return done
        squared_errors = sizes = 0.0
        for row in range(len(sample.rows)):
            _load_indicator(sample, design, row)
            assign(active, whole)
            if not _free(design, active, indicator):  # the active columns are independent only with this row
                active.size[0] = 0
                _free(design, active, indicator)
                _free_own(batch, design, active)
            if not _minimise(design, active, batch.hidden[target], l1, l2):
                return done
            for k in range(active.size[0]):
                if active.columns[k] == indicator:
                    squared_errors += active.values[k] * active.values[k]
                elif active.values[k] != 0.0:
                    sizes += 1.0
        folds.squared_errors[target], folds.sizes[target] = squared_errors, sizes
    return len(targets)


@inner
def _load_target(batch: Batch, sample: Sample, design: Design, target: int) -> None:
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
def _load_indicator(sample: Sample, design: Design, row: int) -> None:
    variables, gram = design.variables, design.gram
    indicator = len(variables) - 2
    weigh_indicator(row, sample, variables[indicator])
    design.lengths[indicator] = math.sqrt(variables[indicator, row] * sample.roots[row])
    for j in range(len(gram)):
        gram[j, indicator] = gram[indicator, j] = variables[j, row] * sample.roots[row]


@inner
def _free_own(batch: Batch, design: Design, active: ActiveSet) -> None:
    if batch.free_own:
        for column in range(len(batch.shared), len(design.variables) - 2):
            _free(design, active, column)


@inner
def _free(design: Design, active: ActiveSet, column: int) -> bool:
    """Add an unpenalised column at zero, unless it is a combination of the active ones."""
    squares = design.lengths[column] * design.lengths[column]
    _cross(design, active, column)
    pivot = squares - solve(active, design.cross, design.step)
    if pivot <= COLLINEAR * squares:
        return False
    append(active, column, 0.0, 0.0, design.step, pivot)
    return True


@inner
def _cross(design: Design, active: ActiveSet, column: int) -> float:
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
def _minimise(design: Design, active: ActiveSet, hidden: np.ndarray, l1: float, l2: float) -> bool:
    """Go from any coefficients with the active signs to the solution. False if the set is too small."""
    settled = False
    for _ in range(MOST_ROUNDS):
        _update_gradient(design, active)
        found = _find_candidates(design, active, hidden, l1) if settled else 0
        entered = False
        for k in range(found):
            if active.size[0] == len(active.columns):
                return False
            entered |= _enter(design, active, design.candidates[k], l1, l2)
        if not entered:
            # The first call settles the start. Later ones remove the rounding error of the updates.
            if _settle(design, active, l1, l2) and settled:
                return True
            settled = True
    raise ArithmeticError("the active-set method did not converge")


@inner
def _update_gradient(design: Design, active: ActiveSet) -> None:
    variables, columns = design.variables, active.columns[: active.size[0]]
    count, width = variables.shape
    if len(design.gram):
        copy(design.gradient, design.gram[count - 1], count)
        subtract_rows(design.gram, columns, active.values, count, design.gradient)
    else:
        copy(design.residual, variables[count - 1], width)
        subtract_rows(variables, columns, active.values, width, design.residual)
        dots(variables, design.counting, design.residual, width, design.gradient)


@inner
def _find_candidates(design: Design, active: ActiveSet, hidden: np.ndarray, l1: float) -> int:
    """List the worst violators, worst first."""
    closed, candidates, violations = design.closed, design.candidates, design.violations
    regressors = len(design.variables) - 2
    for k in range(active.size[0]):
        closed[active.columns[k]] = 1
    for k in range(len(hidden)):
        closed[hidden[k]] = 1  # -1 lands in the padding
    found, bar = 0, l1
    for start in range(0, regressors, LANES):
        bits = beyond(load(design.gradient, start), splat(bar))
        while bits:
            column = start + lowest_bit(bits)
            bits &= bits - 1
            violation = abs(design.gradient[column])
            if column >= regressors or closed[column] or violation <= max(bar, l1 + _noise(design, column)):
                continue
            found = min(found + 1, len(candidates))
            k = found - 1
            while k > 0 and violations[k - 1] < violation:
                candidates[k], violations[k] = candidates[k - 1], violations[k - 1]
                k -= 1
            candidates[k], violations[k] = column, violation
            if found == len(candidates):
                bar = violations[found - 1]
    for j in range(len(closed)):
        closed[j] = 0
    return found


@inner
def _noise(design: Design, column: int) -> float:
    return ROUNDING * design.lengths[column] * design.lengths[len(design.lengths) - 1]


@inner
def _enter(design: Design, active: ActiveSet, column: int, l1: float, l2: float) -> bool:
    """Raise a column's coefficient from zero until its violation is gone. False if it had none."""
    gradient = _cross(design, active, column)
    sign, violation = math.copysign(1.0, gradient), abs(gradient) - l1
    if violation <= _noise(design, column):
        return False
    squares = design.lengths[column] * design.lengths[column]
    value = 0.0
    while True:
        pivot = max(squares - solve(active, design.cross, design.step), 0.0) + l2
        # A combination of the active columns can only take the place of one of them.
        independent = pivot > ROUNDING * squares
        distance, blocking = advance(
            active, design.step, sign, violation / pivot if independent else math.inf
        )
        if distance == math.inf:
            return value != 0.0
        value += sign * distance
        if blocking < 0:
            append(active, column, sign, value, design.step, pivot)
            return True
        violation = max(violation - distance * pivot, 0.0)
        _leave(active, blocking, design.cross)


@inner
def _settle(design: Design, active: ActiveSet, l1: float, l2: float) -> bool:
    """Solve on the active columns from a fresh gradient. Returns whether all of them stayed."""
    size, slope = active.size[0], design.cross
    for k in range(size):
        sign = active.signs[k]
        slope[k] = sign * (l1 + l2 * sign * active.values[k]) - design.gradient[active.columns[k]]
    clear(slope[size:], LANES)
    while True:
        solve(active, slope, design.step)
        distance, blocking = advance(active, design.step, 1.0, 1.0)
        if blocking < 0:
            return active.size[0] == size
        for k in range(active.size[0]):
            slope[k] *= 1.0 - distance
        _leave(active, blocking, slope)


@inner
def _leave(active: ActiveSet, position: int, companion: np.ndarray) -> None:
    """Remove a column, and its entry in a vector that is ordered like the set."""
    remove(active, position)
    companion[position] = companion[active.size[0]]
    companion[active.size[0]] = 0.0
