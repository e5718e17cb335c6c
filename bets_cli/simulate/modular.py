"""The modular hierarchy of Yao, Yoo and Yu (2015), and its prior.

In a module one periodic master drives 3 middle genes, and each of those 3 leaves. The paper does not say how
many edges join modules; these numbers were fitted to its totals of about 650 connected genes and 1,080 edges.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from bets_cli.errors import InputError
from bets_cli.simulate.simulation import Design, Simulation

MODULE = 13  # the master, the middle genes, then the leaves
PARENT = np.repeat([0, 1, 2, 3], 3)  # of each gene after the master
MODULES_A_GENE = 60 / 1000
MASTER_LINKS, MIDDLE_LINKS = 280 / 60, 560 / 60  # from each module to others
LEAST_GENES = 50
LONGEST_DELAY = 3


@dataclass(frozen=True, eq=False)
class WithPrior(Simulation):
    prior: pd.DataFrame = field(default_factory=pd.DataFrame)

    def _write_files(self, folder: Path) -> list[Path]:
        files, path = super()._write_files(folder), folder / "prior.tsv"
        self.prior.assign(weight=1).to_csv(path, sep="\t", header=False, index=False)
        return [*files, path]


def simulate_modular(design: Design) -> Simulation:
    if design.genes < LEAST_GENES:
        raise InputError(f"The modular simulation needs {LEAST_GENES} genes or more. Raise --genes.")
    random = np.random.default_rng(design.seed)
    modules = round(design.genes * MODULES_A_GENE)
    regulator, target = _hierarchy(modules, random)
    active = np.zeros(modules * MODULE, dtype=bool)
    active[MODULE * random.choice(modules, modules // 2, replace=False)] = True
    for _ in ("middle genes", "leaves"):
        active[target[active[regulator]]] = True
    gene = random.permutation(design.genes)[: len(active)]  # so that gene order gives nothing away
    regulator, target = gene[regulator[active[regulator]]], gene[target[active[regulator]]]
    effect = random.uniform(-1, 1, len(target))
    values = _expression(design, regulator, target, effect, random)

    members, alive = gene.reshape(modules, MODULE), active.reshape(modules, MODULE)
    module, first, second = np.nonzero(alive[:, :, None] & alive[:, None] & ~np.eye(MODULE, dtype=bool))
    prior = design.edges(members[module, first], members[module, second], np.ones(len(module)))
    edges = design.edges(regulator, target, effect)
    return WithPrior(design.course(values), edges, prior=prior[["regulator", "target"]])


def _hierarchy(modules: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    start = MODULE * np.arange(modules)[:, None]
    regulators, targets = [(start + PARENT).ravel()], [(start + np.arange(1, MODULE)).ravel()]
    middles, leaves = np.arange(1, 4), np.arange(4, MODULE)
    for above, below, links in ((np.array([0]), middles, MASTER_LINKS), (middles, leaves, MIDDLE_LINKS)):
        shape = (modules, len(above), modules - 1, len(below))
        drawn = random.choice(np.prod(shape), round(links * modules), replace=False)
        module, upper, further, lower = np.unravel_index(drawn, shape)
        regulators.append(MODULE * module + above[upper])
        targets.append(MODULE * ((module + 1 + further) % modules) + below[lower])
    return np.concatenate(regulators), np.concatenate(targets)


def _expression(
    design: Design, regulator: np.ndarray, target: np.ndarray, effect: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Genes without a regulator oscillate, with a period of 12 points."""
    delay = random.integers(1, LONGEST_DELAY + 1, len(target))
    damping = random.uniform(0.95, 1, design.genes)
    damping[target] = 0
    values = random.normal(size=(design.points, design.genes, design.all_series))
    for point in range(LONGEST_DELAY, design.points):
        values[point] += damping[:, None] * (
            np.sqrt(3) * values[point - 1] - damping[:, None] * values[point - 2]
        )
        np.add.at(values[point], target, effect[:, None] * values[point - delay, regulator])
    values = (values - values.mean(axis=(0, 2), keepdims=True)) / values.std(
        axis=(0, 2), ddof=1, keepdims=True
    )
    return values.transpose(2, 0, 1)
