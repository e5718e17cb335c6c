"""A ridge regression that gains or loses one column at a time, by Goodnight's sweep operator.

Of the swept cross-product matrix only the diagonal, the response's row and the rows of the columns in the
model are kept. That is enough to weigh any addition, removal or exchange in constant time.
"""

from typing import NamedTuple

import numpy as np

from bets_cli.solvers.kernel import kernel

helper = kernel(fastmath=True, no_cpython_wrapper=True)


class Tableau(NamedTuple):
    data: np.ndarray  # (rows, columns + 1), the response last
    ridge: np.ndarray  # (columns,)
    products: np.ndarray  # rows of the cross-product matrix, each computed when first needed
    known: np.ndarray
    swept: np.ndarray  # row 0 is the response's; the rest belong to `members`
    diagonal: np.ndarray  # the last entry is the penalised residual sum of squares
    members: np.ndarray  # entry 0 counts the others
    slots: np.ndarray  # each column's row in `swept`, or 0


@helper
def empty_model(data: np.ndarray, ridge: np.ndarray, capacity: int) -> Tableau:
    """No column in the model yet, and room for `capacity` of them."""
    width = data.shape[1]
    swept, diagonal = np.zeros((capacity + 1, width)), np.zeros(width)
    for row in range(len(data)):
        response = data[row, width - 1]
        for column in range(width):
            swept[0, column] += data[row, column] * response
            diagonal[column] += data[row, column] ** 2
    for column in range(width - 1):
        diagonal[column] += ridge[column]
    members, slots = np.zeros(capacity + 1, np.int64), np.zeros(width, np.int64)
    return Tableau(
        data, ridge, np.empty((width, width)), np.zeros(width, np.bool_), swept, diagonal, members, slots
    )


@helper
def add(model: Tableau, column: int) -> None:
    swept, members, data = model.swept, model.members, model.data
    products = model.products[column]
    if not model.known[column]:
        products[:] = 0
        for row in range(len(data)):
            value = data[row, column]
            for other in range(len(products)):
                products[other] += value * data[row, other]
        products[column] += model.ridge[column]
        model.known[column] = True
    slot = members[0] + 1
    new = swept[slot]
    for other in range(len(new)):
        new[other] = products[other]
    for earlier in range(1, slot):
        value, old = products[members[earlier]], swept[earlier]
        for other in range(len(new)):
            new[other] -= value * old[other]
    for earlier in range(1, slot):
        new[members[earlier]] = swept[earlier, column]
    members[0], members[slot], model.slots[column] = slot, column, slot
    _pivot(model, column, 1.0)


@helper
def remove(model: Tableau, column: int) -> None:
    _pivot(model, column, -1.0)
    swept, members, slots = model.swept, model.members, model.slots
    slot, last = slots[column], members[0]
    for other in range(swept.shape[1]):
        swept[slot, other] = swept[last, other]
    members[slot], slots[members[last]] = members[last], slot
    members[0], slots[column] = last - 1, 0


@helper
def _pivot(model: Tableau, column: int, direction: float) -> None:
    slot, diagonal = model.slots[column], model.diagonal
    pivot = model.swept[slot]
    inverse = 1 / pivot[column]
    for index in range(model.members[0] + 1):
        if index != slot:
            row = model.swept[index]
            factor = row[column] * inverse
            for other in range(len(row)):
                row[other] -= factor * pivot[other]
            row[column] = direction * factor
    for other in range(len(pivot)):
        diagonal[other] -= pivot[other] ** 2 * inverse
        pivot[other] *= direction * inverse
    pivot[column] = diagonal[column] = -inverse
