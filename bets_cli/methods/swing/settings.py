"""SWING's settings. Each learner adds its own, and the community has them all."""

from typing import ClassVar, Literal

from pydantic import Field

from bets_cli.data.settings import AS_GIVEN
from bets_cli.methods.granger import GrangerSettings
from bets_cli.methods.settings import MAX_BOOTSTRAPS, MAX_LAG

MAX_TREES = 100_000


class SwingSettings(GrangerSettings):
    auto_takes_roots: ClassVar[bool] = False  # so that linear data rank as in the original program

    lag: int = Field(3, ge=0, le=MAX_LAG, description="The longest delay, in time points.")
    min_lag: int = Field(
        1, ge=0, le=MAX_LAG, description="SWING's shortest delay; 0 lets genes act at the same time point."
    )
    window: int | None = Field(
        None, ge=1, description="Time points in each of SWING's windows; half a series unless given."
    )
    rank_by: Literal["rank", "importance"] = Field(
        "rank", description="What SWING averages over windows and lags to rank an edge."
    )


class ForestSettings(SwingSettings):
    trees: int = Field(100, ge=1, le=MAX_TREES, description="Trees in each of SWING's forests.")


class StabilitySettings(SwingSettings):
    bootstraps: int = Field(50, ge=1, le=MAX_BOOTSTRAPS, description="Resamples of each window's rows.")
    self_lags: bool = Field(
        True,
        description="Keep a target's own past among SWING-LASSO's predictors when there are several lags.",
    )


class PlsSettings(SwingSettings):
    components: int | None = Field(
        None,
        ge=1,
        description="Components of SWING-PLSR; the elbow of each window's scree plot unless given.",
    )


class CommunitySettings(ForestSettings, StabilitySettings, PlsSettings):
    pass


FOREST_PAPER = AS_GIVEN | {"trees": 500}
STABILITY_PAPER = AS_GIVEN | {"self_lags": False}
