"""Edge-free data: every gene is its own autoregression, so every reported edge is false."""

import numpy as np

from bets_cli.simulate.simulation import Design, Simulation


def simulate_null(design: Design) -> Simulation:
    random = np.random.default_rng(design.seed)
    memory = random.uniform(0.5, 0.9, design.genes)
    values = random.normal(size=(design.all_series, design.points, design.genes))
    if not design.separate_cultures:
        for point in range(1, design.points):
            values[:, point] = memory * values[:, point - 1] + np.sqrt(1 - memory**2) * values[:, point]
    if design.shared_response:
        values += np.repeat(_responses(design, random), design.series, axis=0)
    none = np.array([], dtype=int)
    return Simulation(design.course(values), design.edges(none, none, none))


def _responses(design: Design, random: np.random.Generator) -> np.ndarray:
    """(conditions, points, genes): a smooth rise and fall, with its own height and timing in each gene."""
    shape = (design.conditions, 1, design.genes)
    progress = np.linspace(0, 1, design.points)[:, None] / random.uniform(0.1, 0.8, shape)
    return random.normal(0, 3, shape) * progress * np.exp(1 - progress)
