"""Regression for a quantity that relaxes towards what drives it, and is measured with noise.

Over a step of length d, with a = retention ** d:

    level' = a * level + (1 - a) / (1 - retention) * drives @ coefficients + process noise
    measured = level + measurement noise

Measurement noise has variance `share`, and process noise 1 - share over a step of length 1. A Kalman
filter turns this into an ordinary regression with independent errors of equal variance.
"""

import numpy as np

from bets_cli.solvers.kernel import kernel


@kernel(fastmath=True)
def whiten(
    data: np.ndarray, levels: np.ndarray, steps: np.ndarray, opens: np.ndarray, retention: float, share: float
) -> float:
    """Turn `data` into the ordinary regression, and return the log determinant of the errors' covariance.

    A row is a step: `levels` (rows, 2) holds the measurements at its two ends, and `opens` says whether it
    is the first of its series. `data` holds the drives and two spare columns, which receive the
    prediction's derivative by the retention and then the response.
    """
    rows, width = len(data), data.shape[1] - 2
    carried = np.zeros(width)
    level = derivative = variance = log_determinant = 0.0
    for row in range(rows):
        if opens[row]:
            carried[:] = 0
            level, derivative, variance = levels[row, 0], 0.0, share
        kept = retention ** steps[row]
        gain = (1 - kept) / (1 - retention)
        variance = kept**2 * variance + (1 - share) * (1 - kept**2) / (1 - retention**2)
        weight, doubt = 1 / np.sqrt(variance + share), share / (variance + share)
        log_determinant += np.log(variance + share)
        for column in range(width):
            predicted = kept * carried[column] + gain * data[row, column]
            data[row, column], carried[column] = weight * predicted, doubt * predicted
        derivative = kept * (derivative + steps[row] / retention * level)
        surprise = levels[row, 1] - kept * level
        data[row, width], data[row, width + 1] = weight * derivative, weight * surprise
        level, derivative, variance = levels[row, 1] - doubt * surprise, doubt * derivative, doubt * variance
    return log_determinant


@kernel(fastmath=True)
def log_likelihoods(
    drives: np.ndarray,
    ridge: np.ndarray,
    levels: np.ndarray,
    steps: np.ndarray,
    opens: np.ndarray,
    grid: np.ndarray,
) -> np.ndarray:
    """At each (retention, share) of `grid`. Coefficients are N(0, noise / ridge), and integrated out.

    `drives` has two spare columns, as for `whiten`.
    """
    rows, width = len(drives), len(ridge)
    result = np.empty(len(grid))
    for point in range(len(grid)):
        data = drives.copy()
        log_determinant = whiten(data, levels, steps, opens, grid[point, 0], grid[point, 1])
        products = np.zeros((width + 1, width + 1))
        for row in range(rows):
            data[row, width] = data[row, width + 1]
            for left in range(width + 1):
                for right in range(left + 1):
                    products[left, right] += data[row, left] * data[row, right]
        for column in range(width):
            pivot = products[column, column] + ridge[column]
            log_determinant += np.log(pivot)
            for left in range(column + 1, width + 1):
                for right in range(column + 1, left + 1):
                    products[left, right] -= products[left, column] * products[right, column] / pivot
        result[point] = -0.5 * (log_determinant + (rows - 1) * np.log(abs(products[width, width]) + 1e-12))
    return result
