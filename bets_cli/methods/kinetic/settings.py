"""The settings of the kinetic method."""

from pydantic import Field

from bets_cli.methods.settings import MAX_LAG, Settings


class KineticSettings(Settings):
    lag: int = Field(1, ge=1, le=MAX_LAG, description="Not used: --smoothing sets how long the past acts.")
    smoothing: float = Field(
        1.0,
        ge=0,
        le=100,
        description="Half-life, in time steps, of a regulator's modelled protein; 0 uses its mRNA.",
    )
    rounds: int = Field(3, ge=0, le=20, description="Rounds in which hubs and noise are learned.")
    sweeps: int = Field(50, ge=3, le=10_000, description="Gibbs sweeps in each of the two final chains.")
    candidates: int = Field(
        100, ge=10, le=1000, description="Regulators sampled and ranked for each target, after screening all."
    )
    prior_odds: float = Field(
        10.0, ge=1, le=1e6, description="By how much the heaviest edge of --prior multiplies an edge's odds."
    )
