"""The random vector autoregression on which Lozano et al. (2009) compare the group lasso with the lasso."""

import numpy as np
from scipy import sparse

from bets_cli.simulate.simulation import Design, Simulation

LAG = 5
EDGE_CHANCE = 0.2
MOST_PARENTS = 2.0  # on average; with more, a large model is almost never stable
COEFFICIENT_SD, NOISE_SD = 0.25, 0.1
SETTLING_STEPS = 1000


def random_model(genes: int, random: np.random.Generator) -> sparse.csr_array:
    """A stable model, with self-edges. Row j holds all genes' effects on j at lag 1, then at lag 2..."""
    chance = min(EDGE_CHANCE, MOST_PARENTS / genes)
    while True:
        target, regulator = np.divmod(
            random.choice(genes**2, random.binomial(genes**2, chance), False), genes
        )
        columns = regulator[:, None] + genes * np.arange(LAG)
        effects = random.normal(0, COEFFICIENT_SD, columns.size)
        model = sparse.csr_array((effects, (target.repeat(LAG), columns.ravel())), (genes, LAG * genes))
        if _is_stable(model, random):
            return model


def run_model(model: sparse.csr_array, points: int, random: np.random.Generator) -> np.ndarray:
    """(points, genes). The first `LAG` points are noise alone."""
    values = random.normal(0, NOISE_SD, (points, model.shape[0]))
    for point in range(LAG, points):
        values[point] += model @ values[point - LAG : point][::-1].ravel()
    return values


def simulate_var(design: Design) -> Simulation:
    random = np.random.default_rng(design.seed)
    model = random_model(design.genes, random)
    values = np.array([run_model(model, design.points, random) for _ in range(design.all_series)])
    entries = model.tocoo()
    strongest_first = np.argsort(-np.abs(entries.data))
    effects = entries.data[strongest_first]
    regulator, target = entries.col[strongest_first] % design.genes, entries.row[strongest_first]
    _, first = np.unique(np.column_stack([regulator, target]), axis=0, return_index=True)
    first = first[regulator[first] != target[first]]  # no method reports a self-edge
    return Simulation(design.course(values), design.edges(regulator[first], target[first], effects[first]))


def _is_stable(model: sparse.csr_array, random: np.random.Generator) -> bool:
    """Whether a disturbance dies away. Eigenvalues would tell too, but not in time for thousands of genes."""
    state = random.normal(size=model.shape[1])
    start = np.abs(state).max()
    for _ in range(SETTLING_STEPS):
        state = np.concatenate([model @ state, state[: -model.shape[0]]])
        if np.abs(state).max() > 1000 * start:
            return False
    return bool(np.abs(state).max() < start / 100)
