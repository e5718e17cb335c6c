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
        True, description="Scale genes to unit variance, so that neither units nor abundance set the penalty."
    )
    own_past: Literal["free", "penalised"] = Field(
        "free", description="Whether a gene's own earlier values are penalised like its regulators."
    )
    smoothing: float = Field(
        1.0,
        ge=0,
        le=100,
        description="Half-life, in time steps, of a regulator's modelled protein; 0 uses its mRNA.",
    )


class BetsSettings(EnetSettings):
    bootstraps: int = Field(1000, ge=1, le=MAX_BOOTSTRAPS, description="Resamples of the rows.")


PAPER = AS_GIVEN | {
    "centre": "series",
    "stimulus": "none",
    "surrogate_kind": "shuffle",
    "surrogates": 2,
    "q_value_rule": "paper",
    "standardise": False,
    "own_past": "penalised",
    "smoothing": 0,
}
