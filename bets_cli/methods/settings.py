"""The settings of every method. A field is also an option, a YAML key and a line of `bets init`."""

from typing import Literal

from pydantic import Field

from bets_cli.data.settings import DataSettings

MAX_LAG = 50
MAX_BOOTSTRAPS = 100_000


class Settings(DataSettings):
    method: str = Field("bets", description="The inference method.")
    preset: Literal["paper"] | None = Field(None, description="Run the method exactly as its paper has it.")
    lag: int = Field(2, ge=1, le=MAX_LAG, description="How many earlier time points may act on a gene.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seed of every random draw.")
    fdr: float = Field(0.2, gt=0, le=1, description="False discovery rate at which the network is cut.")
    stimulus: str = Field(
        "auto",
        description="When a stimulus acts: auto (found from the data), none, or START:END in the data's "
        "time unit. A `stimulus` column in the sample sheet also sets it.",
    )
    surrogate_kind: Literal["exchange", "replicates", "shuffle"] = Field(
        "exchange",
        description="How edge-free copies are made. exchange takes the regulators from another condition or "
        "replicate, as the design allows; replicates never from another condition; shuffle, as in the BETS "
        "paper, shuffles each gene over time, which understates the FDR.",
    )
    surrogates: int = Field(3, ge=1, le=100, description="Edge-free copies to use, if the design allows.")
    q_value_rule: Literal["strict", "paper"] = Field(
        "strict",
        description="FDR estimate at a cutoff: strict is (1 + null) / (copies x real); paper is "
        "null / (null + real).",
    )
    top_regulators: int = Field(
        1000, ge=1, description="Regulators listed for each target, besides its significant ones."
    )
