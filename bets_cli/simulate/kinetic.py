"""A nonlinear model of mRNA and protein, with hubs, stimuli, process noise and measurement noise.

    d mRNA_g    = decay_g * (activation_g - mRNA_g) dt + process noise
    d protein_g = turnover_g * (mRNA_g - protein_g) dt
    activation_g = logistic(basal_g + sum_j weight_gj * hill_j(protein_j) + stimulus_g)

One unit of time is one sampling interval. The stimulus acts for the first half of each series.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from bets_cli.simulate.simulation import Design, Simulation

REGULATOR_SHARE = 0.3
STIMULATED_SHARE = 0.3
PROCESS_NOISE = 0.05
MEASUREMENT_NOISE = 0.07  # on the log scale
BACKGROUND_NOISE = 0.01
SUBSTEPS = 4
SETTLING_INTERVALS = 8
MINUTES_PER_INTERVAL = 30.0


@dataclass(frozen=True, eq=False)
class Network:
    weights: sparse.csr_array  # (targets, regulators)
    resting: np.ndarray  # each gene's level without a stimulus
    half_effect: np.ndarray  # the protein level at which a regulator has half of its effect
    steepness: np.ndarray
    decay: np.ndarray
    turnover: np.ndarray

    @classmethod
    def draw(cls, genes: int, random: np.random.Generator) -> "Network":
        hubs = random.permutation(genes)[: max(2, round(REGULATOR_SHARE * genes))]
        popularity = np.arange(1, len(hubs) + 1) ** -0.8
        targets = np.repeat(np.arange(genes), 1 + random.poisson(1.0, genes))
        regulators = random.choice(hubs, len(targets), p=popularity / popularity.sum())
        targets, regulators = np.unique(np.stack([targets, regulators])[:, targets != regulators], axis=1)
        weights = random.uniform(2, 5, len(targets)) * random.choice([1, -1], len(targets), p=[0.6, 0.4])
        resting = random.uniform(0.15, 0.7, genes)
        return cls(
            weights=sparse.csr_array((weights, (targets, regulators)), shape=(genes, genes)),
            resting=resting,
            half_effect=resting * random.lognormal(0, 0.3, genes),
            steepness=random.uniform(1, 3, genes),
            decay=random.lognormal(np.log(0.7), 0.4, genes),
            turnover=random.lognormal(np.log(0.7), 0.4, genes),
        )

    def regulation(self, protein: np.ndarray) -> np.ndarray:
        """The summed effect of each gene's regulators, for (cultures, genes) protein levels."""
        hill = expit(self.steepness * np.log(protein / self.half_effect))
        return (self.weights @ hill.T).T


def simulate_kinetic(design: Design) -> Simulation:
    random = np.random.default_rng(design.seed)
    network, mrna = _true_levels(design, random)
    measured = mrna * random.lognormal(0, MEASUREMENT_NOISE, mrna.shape)
    measured += random.normal(0, BACKGROUND_NOISE, mrna.shape)
    return _simulation(design, network, np.abs(measured), counts=False)


def simulate_counts(design: Design) -> Simulation:
    """The same cultures, read by RNA-seq: negative-binomial counts with unequal library sizes."""
    random = np.random.default_rng(design.seed)
    network, mrna = _true_levels(design, random)
    reads_per_unit = random.lognormal(np.log(2000), 1.0, design.genes)
    library_size = random.lognormal(0, 0.3, (*mrna.shape[:2], 1))
    shape = MEASUREMENT_NOISE**-2
    counts = random.poisson(random.gamma(shape, mrna * reads_per_unit * library_size / shape))
    return _simulation(design, network, counts.astype(float), counts=True)


def _simulation(design: Design, network: Network, values: np.ndarray, counts: bool) -> Simulation:
    edges = network.weights.T.tocsr().tocoo()
    truth = design.edges(edges.row, edges.col, edges.data)
    return Simulation(design.course(values, MINUTES_PER_INTERVAL), truth, counts)


def _true_levels(design: Design, random: np.random.Generator) -> tuple[Network, np.ndarray]:
    """A network, and its mRNA levels as (series, points, genes)."""
    network = Network.draw(design.genes, random)
    # With one condition each series is its own perturbation, as in DREAM4.
    sharing = design.series if design.conditions > 1 or design.shared_response else 1
    shape = (design.all_series // sharing, design.genes)
    stimuli = random.normal(0, 2.0, shape) * (random.random(shape) < STIMULATED_SHARE)
    stimuli = np.repeat(stimuli, sharing, axis=0)
    switch_off = design.points // 2
    if design.separate_cultures:
        harvests = [
            _grow(network, stimuli, switch_off, point + 1, random)[-1] for point in range(design.points)
        ]
    else:
        harvests = _grow(network, stimuli, switch_off, design.points, random)
    return network, np.stack(harvests, axis=1)


def _grow(
    network: Network, stimuli: np.ndarray, switch_off: int, points: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Follow one culture for each row of `stimuli`, and return the mRNA levels at each point."""
    basal = logit(network.resting) - network.regulation(network.resting[None, :])
    mrna_gain, protein_gain = -np.expm1(-network.decay / SUBSTEPS), -np.expm1(-network.turnover / SUBSTEPS)
    mrna = protein = np.broadcast_to(network.resting, stimuli.shape)
    levels = []
    for interval in range(-SETTLING_INTERVALS, points - 1):
        drive = basal + stimuli if 0 <= interval < switch_off else basal
        for _ in range(SUBSTEPS):
            activation = expit(drive + network.regulation(protein))
            noise = PROCESS_NOISE * np.sqrt(mrna_gain * (activation + mrna)) * random.normal(size=mrna.shape)
            protein = protein + protein_gain * (mrna - protein)
            mrna = np.maximum(mrna + mrna_gain * (activation - mrna) + noise, 1e-4)
        levels.append(mrna)
    return levels[-points:]
