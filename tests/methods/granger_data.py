"""Small time courses for the tests of the Granger methods and their follow-ups."""

import numpy as np
import pandas as pd


def delayed(series=6, points=16, genes=6, seed=0):
    """(series, points, genes) of smooth noise, in which G0 represses G1 two points later."""
    values = np.random.default_rng(seed).normal(size=(series, points + 2, genes))
    for point in range(1, points + 2):
        values[:, point] += 0.5 * values[:, point - 1]
    values[:, 2:, 1] = 0.3 * values[:, 2:, 1] - values[:, :-2, 0]
    return values[:, 2:]


def dream_table(values, times=None):
    series, points, genes = values.shape
    table = pd.DataFrame(values.reshape(-1, genes), columns=[f"G{gene}" for gene in range(genes)])
    table.insert(0, "Time", np.tile(np.arange(points) if times is None else times, series))
    return table


def table_of(truth):
    values = np.array([series.values for series in truth.course.series])
    return dream_table(values).set_axis(["Time", *truth.course.genes], axis=1)


def by_pair(edges):
    return edges.set_index(["regulator", "target"]).sort_index()
