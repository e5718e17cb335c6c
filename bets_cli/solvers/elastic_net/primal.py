"""An active-set method on the coefficients, for tall problems and for the lasso.

The coefficients always solve the problem restricted to the active columns and their signs. A column that
violates the optimality conditions enters, and any coefficient that reaches zero on the way leaves. The
objective falls at each step, so the method ends, at the exact solution.
"""

import math

import numpy as np

from bets_cli.solvers.elastic_net.active_set import ActiveSet, advance, append, assign, remove, solve
from bets_cli.solvers.elastic_net.design import (
    Design,
    cross_with,
    load_indicator,
    load_target,
    update_gradient,
)
from bets_cli.solvers.elastic_net.problem import (
    COLLINEAR,
    Batch,
    Fits,
    Folds,
    Sample,
    claim,
)
from bets_cli.solvers.elastic_net.rows import clear, copy
from bets_cli.solvers.elastic_net.simd import (
    LANES,
    beyond,
    entry,
    inlined,
    inner,
    item,
    load,
    lowest_bit,
    splat,
)

FIRST_CAPACITY = 256  # penalised columns in the active set; doubled when a fit needs more
ROUNDING = 2e-14  # of a product, relative to the lengths of its terms
SETTLING = 1e5  # a correction of the fit by more roundings than this has the columns checked again
MOST_CANCELLING = 1e6  # how far the terms of a fit may exceed the response that they add up to
PATIENCE = 100  # rounds, besides one for each row and active column, after which rounding must be the cause


def fit(batch: Batch, sample: Sample, l1: float, l2: float, targets: np.ndarray, fits: Fits) -> None:
    capacity = FIRST_CAPACITY + batch.private.shape[1]
    while len(targets):
        design = Design.of(batch, sample)
        active = ActiveSet.empty(min(capacity, batch.variables + 1))
        targets = targets[_fit_targets(batch, sample, design, active, l1, l2, targets, fits) :]
        capacity *= 2


def leave_one_out(
    batch: Batch, sample: Sample, l1: float, l2: float, targets: np.ndarray, folds: Folds
) -> None:
    """`folds` holds this penalty's row of each table."""
    capacity = FIRST_CAPACITY + batch.private.shape[1]
    while len(targets):
        design = Design.of(batch, sample)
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
        load_target(batch, sample, design, target)
        active.size[0] = 0
        _free_own(batch, design, active)
        if not _minimise(design, active, batch.hidden[target], l1, l2):
            return done
        for k in range(active.size[0]):
            fits.columns[fits.used[0] + k], fits.values[fits.used[0] + k] = (
                active.columns[k],
                active.values[k],
            )
        claim(fits, target, active.size[0])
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
        load_target(batch, sample, design, target)
        whole.size[0] = 0
        _free_own(batch, design, whole)
        if not _minimise(design, whole, batch.hidden[target], l1, l2) or whole.size[0] == len(whole.columns):
            return done
        squared_errors = sizes = 0.0
        for row in range(len(sample.rows)):
            load_indicator(sample, design, row)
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
def _free_own(batch: Batch, design: Design, active: ActiveSet) -> None:
    if batch.free_own:
        for column in range(len(batch.shared), len(design.variables) - 2):
            _free(design, active, column)


@inner
def _free(design: Design, active: ActiveSet, column: int) -> bool:
    """Add an unpenalised column at zero, unless it is a combination of the active ones."""
    squares = design.lengths[column] * design.lengths[column]
    cross_with(design, active, column)
    pivot = squares - solve(active, design.cross, design.step)
    if pivot <= COLLINEAR * squares:
        return False
    append(active, column, 0.0, 0.0, design.step, pivot)
    return True


@inner
def _minimise(design: Design, active: ActiveSet, hidden: np.ndarray, l1: float, l2: float) -> bool:
    """Go from any coefficients with the active signs to the solution. False if the set is too small."""
    started, rounds, damping = False, 0, 0.0
    response = design.lengths[len(design.lengths) - 1]
    while damping < 1e-6:
        free, penalised = _sizes_of_terms(design, active)
        rounds += 1
        patient = rounds <= PATIENCE + design.variables.shape[1] + active.size[0]
        if not (patient and penalised <= MOST_CANCELLING * response):
            # The penalty is lost in the data's last digits, and the active columns are singular to working
            # precision. Start again with their sums of squares raised by a trace.
            started, rounds, damping = False, 0, max(100 * damping, 50 * ROUNDING)
            _keep_only_free(design, active)
            continue
        update_gradient(design, active, started)
        noise = ROUNDING * (response + free + penalised)
        entered = False
        for k in range(_find_candidates(design, active, hidden, l1, noise) if started else 0):
            if active.size[0] == len(active.columns):
                return False
            entered |= _enter(design, active, design.candidates[k], l1, l2, damping, noise)
        if not entered:
            # The first call settles the start. Later ones remove the rounding error of the updates.
            if _settle(design, active, l1, l2, damping) <= SETTLING * noise and started:
                return True
            started = True
    raise ArithmeticError("the active-set method did not converge")


@inner
def _keep_only_free(design: Design, active: ActiveSet) -> None:
    size, active.size[0] = active.size[0], 0
    clear(active.values, len(active.values))
    for k in range(size):
        if active.signs[k] == 0.0:
            _free(design, active, active.columns[k])


@inlined
def _sizes_of_terms(design: Design, active: ActiveSet) -> tuple[float, float]:
    """The summed lengths of the fit's terms: the unpenalised ones, and the others."""
    free = penalised = 0.0
    for k in range(active.size[0]):
        term = abs(item(active.values, k)) * item(design.lengths, item(active.columns, k))
        free += term * (item(active.signs, k) == 0.0)
        penalised += term * abs(item(active.signs, k))
    return free, penalised


@inner
def _find_candidates(design: Design, active: ActiveSet, hidden: np.ndarray, l1: float, noise: float) -> int:
    """List the worst violators, worst first."""
    gradient, candidates, violations = design.scores, design.candidates, design.violations
    regressors = len(design.variables) - 2
    copy(gradient, design.gradient, regressors)
    clear(gradient[regressors:], LANES)
    for k in range(active.size[0]):
        gradient[item(active.columns, k)] = 0.0
    for k in range(len(hidden)):
        gradient[hidden[k]] = 0.0  # -1 lands in the padding
    found, bar = 0, l1
    for start in range(0, regressors, LANES):
        bits = beyond(load(gradient, start), splat(bar))
        while bits:
            column = start + lowest_bit(bits)
            bits &= bits - 1
            violation = abs(item(gradient, column))
            if violation <= max(bar, l1 + noise * design.lengths[column]):
                continue
            found = min(found + 1, len(candidates))
            k = found - 1
            while k > 0 and violations[k - 1] < violation:
                candidates[k], violations[k] = candidates[k - 1], violations[k - 1]
                k -= 1
            candidates[k], violations[k] = column, violation
            if found == len(candidates):
                bar = violations[found - 1]
    return found


@inlined
def _enter(
    design: Design, active: ActiveSet, column: int, l1: float, l2: float, damping: float, noise: float
) -> bool:
    """Raise a column's coefficient from zero until its violation is gone. False if it had none."""
    gradient = cross_with(design, active, column)
    sign, violation = math.copysign(1.0, gradient), abs(gradient) - l1
    if violation <= noise * design.lengths[column]:
        return False
    squares = design.lengths[column] * design.lengths[column]
    value = 0.0
    while True:
        pivot = max(squares - solve(active, design.cross, design.step), 0.0) + l2 + damping * squares
        # A combination of the active columns can only take the place of one of them.
        independent = pivot > 5 * ROUNDING * squares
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
        remove(active, blocking, design.cross)


@inner
def _settle(design: Design, active: ActiveSet, l1: float, l2: float, damping: float) -> float:
    """Solve on the active columns afresh. Returns how far the fit moved, or infinity if a column left."""
    size, slope = active.size[0], design.cross
    for k in range(size):
        column, sign = active.columns[k], active.signs[k]
        ridge = l2 + damping * design.lengths[column] * design.lengths[column]
        slope[k] = sign * (l1 + ridge * sign * active.values[k]) - design.gradient[column]
    clear(slope[size:], LANES)
    while True:
        change = math.sqrt(solve(active, slope, design.step))
        distance, blocking = advance(active, design.step, 1.0, 1.0)
        if blocking < 0:
            return change if active.size[0] == size else math.inf
        for k in range(active.size[0]):
            slope[k] *= 1.0 - distance
        remove(active, blocking, slope)
