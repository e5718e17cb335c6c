"""Gibbs sampling of which columns are in a regression.

Columns come in groups of alternatives, of which at most one is in the model; those after the last group are
always in it. A coefficient is 0 or N(0, noise variance / ridge). With coefficients and variance integrated
out, a set S of columns has weight

    prod(odds[S] * sqrt(ridge[S])) * det(A) ** -0.5 * (RSS(S) + floor * RSS(fixed columns)) ** (-freedom / 2)

where X holds the columns of S, A = X'X + diag(ridge[S]), and RSS(S) = y'y - y'X A^-1 X'y.
"""

from dataclasses import dataclass

import numpy as np

from bets_cli.solvers.kernel import kernel
from bets_cli.solvers.spike_slab.tableau import add, empty_model, helper, remove

ABSENT = -1
BURN_IN = 5
LARGEST_EXPONENT = 600.0  # keeps weights finite; evidence beyond it is all alike


@dataclass(frozen=True)
class Regression:
    data: np.ndarray  # (rows, columns + 1), C-ordered, the response last
    bounds: np.ndarray  # (groups + 1,): group g holds the columns from bounds[g] up to bounds[g + 1]
    odds: np.ndarray  # of each column in a group
    ridge: np.ndarray  # (columns,)
    floor: float  # above 0
    freedom: int  # above 2
    capacity: int  # the most groups in a model


@dataclass(frozen=True)
class Posterior:
    """Averages of the conditional distributions that the chain met, which are finer than its draws."""

    present: np.ndarray  # for each column in a group: probability of being in the model
    absent: np.ndarray  # (groups,): probability that none of the group is; exact even where it is tiny
    mean: np.ndarray  # of its coefficient, counting 0 where it is absent
    square: np.ndarray  # likewise, of its square
    noise: float  # variance
    state: np.ndarray  # (groups,): the last draw, as a column or ABSENT


def sample(problem: Regression, start: np.ndarray, sweeps: int, random: np.random.Generator) -> Posterior:
    """Run one chain from `start`, which is laid out like `Posterior.state`."""
    state = start.astype(np.int64)
    uniforms = random.random((BURN_IN + sweeps, len(state) + 2))
    moments, absent, residual = _chain(
        problem.data,
        problem.bounds,
        problem.odds,
        problem.ridge,
        problem.floor,
        problem.freedom,
        problem.capacity,
        state,
        uniforms,
    )
    present, mean, square = moments / sweeps
    return Posterior(present, absent / sweeps, mean, square, residual / sweeps / problem.freedom, state)


@kernel(fastmath=True)
def _chain(
    data: np.ndarray,
    bounds: np.ndarray,
    odds: np.ndarray,
    ridge: np.ndarray,
    floor: float,
    freedom: int,
    capacity: int,
    state: np.ndarray,
    uniforms: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    columns, groups, response = len(odds), len(state), len(ridge)
    fixed = response - columns
    model = empty_model(data, ridge, fixed + capacity)
    swept, diagonal, slots, members = model.swept, model.diagonal, model.slots, model.members
    for column in range(columns, response):
        add(model, column)
    diagonal[response] += floor * diagonal[response] + 1e-12  # the constant is for a response of zeros
    largest_gain = np.exp(2 * LARGEST_EXPONENT / freedom)
    group_of, prior = np.empty(columns, np.int64), np.empty(columns)
    for group in range(groups):
        for column in range(bounds[group], bounds[group + 1]):
            group_of[column], prior[column] = group, odds[column] * np.sqrt(ridge[column])
        if state[group] != ABSENT:
            add(model, state[group])
    weights, fits = np.empty(columns), np.empty((2, columns))
    moments, absent, residual = np.zeros((3, columns)), np.zeros(groups), 0.0

    def weigh(first: int, stop: int, held: int) -> float:
        """Fill in the weight and fit of each column of a range, against the model without `held`."""
        slot, inverse, left = 0, 0.0, diagonal[response]
        if held != ABSENT:
            slot, inverse = slots[held], 1 / diagonal[held]
            left -= swept[0, held] ** 2 * inverse
        total = 0.0
        for column in range(first, stop):
            if column == held:
                spread, overlap = -inverse, -swept[0, held] * inverse
            elif state[group_of[column]] == ABSENT or state[group_of[column]] == held:
                spread = diagonal[column] - swept[slot, column] ** 2 * inverse
                overlap = swept[0, column] - swept[slot, column] * swept[slot, response] * inverse
            else:
                weights[column] = 0
                continue
            doubt = 1 / spread
            remaining = left - overlap**2 * doubt
            gain = min(left / remaining, largest_gain)
            # An integer power costs a fraction of exp and log.
            weights[column] = (
                prior[column] * np.sqrt(doubt * gain if freedom % 2 else doubt) * gain ** (freedom // 2)
            )
            fits[0, column], fits[1, column] = overlap * doubt, remaining * doubt / (freedom - 2)
            total += weights[column]
        return total

    for sweep in range(len(uniforms)):
        recording = sweep >= BURN_IN
        for group in range(groups):
            held, first, stop = state[group], bounds[group], bounds[group + 1]
            total = 1 + weigh(first, stop, held)
            if recording:
                absent[group] += 1 / total
                for column in range(first, stop):
                    share = weights[column] / total
                    moments[0, column] += share
                    moments[1, column] += share * fits[0, column]
                    moments[2, column] += share * (fits[0, column] ** 2 + fits[1, column])
            drawn = _draw(weights, first, stop, uniforms[sweep, group] * total)
            if drawn != held and (held != ABSENT or members[0] < fixed + capacity):
                if held != ABSENT:
                    remove(model, held)
                if drawn != ABSENT:
                    add(model, drawn)
                state[group] = drawn
        if recording:
            residual += diagonal[response]
        # Exchange one member for any outsider, since single flips rarely cross between look-alikes.
        if members[0] > fixed:
            held = members[1 + fixed + int(uniforms[sweep, groups] * (members[0] - fixed))]
            drawn = _draw(weights, 0, columns, uniforms[sweep, groups + 1] * weigh(0, columns, held))
            if drawn != held and drawn != ABSENT:
                remove(model, held)
                add(model, drawn)
                state[group_of[held]] = ABSENT
                state[group_of[drawn]] = drawn
    return moments, absent, residual


@helper
def _draw(weights: np.ndarray, first: int, stop: int, position: float) -> int:
    """The column whose weight covers `position` when the weights are laid end to end, if any does."""
    for column in range(first, stop):
        position -= weights[column]
        if position < 0:
            return column
    return ABSENT
