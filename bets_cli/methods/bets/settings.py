"""The settings of BETS, and those that make it the published method."""

from typing import Literal

from pydantic import Field

from bets_cli.data.settings import AS_GIVEN
from bets_cli.methods.settings import MAX_BOOTSTRAPS, Settings


class EnetSettings(Settings):
    penalty: Literal["enet", "lasso", "ridge"] = Field("enet", description="The regression's penalty.")
    alpha: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Fix the penalty's strength instead of tuning it."
    )
    l1_ratio: float | None = Field(
        None, ge=0, le=1, description="Fix the lasso's share of the elastic net instead of tuning it."
    )
    edge_fdr: float = Field(0.05, gt=0, le=1, description="FDR at which one fit's coefficients are kept.")
    standardise: bool = Field(
        True,
        description="Scale regulators by their spread and targets by their noise, and fit the penalty grid "
        "to the data's size, so that units do not matter.",
    )
    own_past: Literal["free", "penalised"] = Field(
        "free", description="Whether a gene's own earlier values are penalised like its regulators."
    )
    smoothing: float = Field(
        0.7,
        ge=0,
        le=100,
        description="Half-life, in time steps, of a regulator's modelled protein; 0 uses its mRNA.",
    )
    lag_weight: float = Field(
        0.6, gt=0, le=1, description="Scale of each lag against the one before; less favours short lags."
    )
    steady_start: bool = Field(
        True, description="Take each series as at rest before its first point, so that every step is a row."
    )


class BetsSettings(EnetSettings):
    bootstraps: int = Field(1000, ge=1, le=MAX_BOOTSTRAPS, description="Resamples of the rows.")
    stability: Literal["weighted", "frequency"] = Field(
        "weighted",
        description="What edges are ranked and cut by: their bootstrap frequency, or that weighted by their "
        "share of the target's regulation.",
    )


PAPER = AS_GIVEN | {
    "centre": "series",
    "stimulus": "none",
    "surrogate_kind": "shuffle",
    "surrogates": 2,
    "q_value_rule": "paper",
    "standardise": False,
    "own_past": "penalised",
    "smoothing": 0,
    "lag_weight": 1,
    "steady_start": False,
    "stability": "frequency",
}
