"""The table of simulators."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bets_cli.errors import InputError
from bets_cli.simulate.kinetic import simulate_counts, simulate_kinetic
from bets_cli.simulate.modular import simulate_modular
from bets_cli.simulate.null import simulate_null
from bets_cli.simulate.simulation import Design, Simulation
from bets_cli.simulate.var import simulate_var

MOST_VALUES = 100_000_000


@dataclass(frozen=True)
class Kind:
    simulator: Callable[[Design], Simulation]
    default: Design


# A new kind also gets a line in the help of cli/simulate.py, which must not import numpy.
KINDS = {
    "kinetic": Kind(simulate_kinetic, Design()),
    "counts": Kind(
        simulate_counts, Design(genes=100, series=3, points=10, conditions=12, separate_cultures=True)
    ),
    "null": Kind(simulate_null, Design(series=3, points=12)),
    "var": Kind(simulate_var, Design(genes=9, series=1, points=450)),
    "modular": Kind(simulate_modular, Design(genes=1000, series=1, points=20)),
}


def simulate(kind: str, **changes: Any) -> Simulation:
    """Simulate one of `KINDS`. `changes` are fields of `Design`; None keeps the kind's default."""
    if kind not in KINDS:
        raise InputError(f"There is no simulation called {kind!r}. Choose from {', '.join(KINDS)}.")
    design = replace(
        KINDS[kind].default, **{key: value for key, value in changes.items() if value is not None}
    )
    values = design.genes * design.all_series * design.points
    if values > MOST_VALUES:
        raise InputError(
            f"This design has {values:,} values, and the limit is {MOST_VALUES:,}. "
            "Lower --genes, --series, --points or --conditions."
        )
    return KINDS[kind].simulator(design)
