"""The `slurm:` block. Apart from `setup`, nothing in it can become a command in a job script."""

import re
import shlex
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from bets_cli.execution.slurm.walltime import format_walltime, walltime_seconds

# Five rounds of arrays this size still fit under the 100 queued jobs that strict sites allow.
DEFAULT_JOBS = 16
MEGABYTES = {"K": 1 / 1024, "M": 1, "G": 1024, "T": 1024**2}


def _name(text: str) -> str:
    if not re.fullmatch(r"[\w.,:@+/=-]+", text):
        raise ValueError("use only letters, digits and . , : @ + / = - _")
    return text


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be one line of plain text")
    return text


def _option(text: str) -> str:
    """An sbatch option with its dashes, whether or not it was typed with them or with #SBATCH."""
    text = _one_line(text).strip().removeprefix("#SBATCH").strip()
    if not re.match(r"-{0,2}[A-Za-z]", text):
        raise ValueError("give an sbatch option, such as --constraint=avx2")
    shlex.split(text)  # refuses an unclosed quote
    return text if text.startswith("-") else f"--{text}"


Name = Annotated[str, AfterValidator(_name)]
Option = Annotated[str, AfterValidator(_option)]


class SlurmSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    partition: Name | None = Field(None, description="The partition; by default, the cluster's own.")
    account: Name | None = Field(None, description="The account to charge.")
    qos: Name | None = Field(None, description="The quality of service.")
    time: str | None = Field(
        None,
        description="Walltime of a job, as 1:30:00 or 90m. By default an hour, or the partition's limit.",
    )
    cores: int = Field(4, ge=1, le=1024, description="Cores a job.")
    memory: str = Field("4G", description="Memory a job, as 4G or 4000M.")
    jobs: int | None = Field(
        None, ge=1, le=10_000, description=f"The most jobs that share a stage; by default {DEFAULT_JOBS}."
    )
    throttle: int | None = Field(None, ge=1, description="The most jobs of an array that run at once.")
    setup: list[str] = Field(
        [], description="Shell lines that start every job, such as `module load python`."
    )
    python: Annotated[str, AfterValidator(_one_line)] | None = Field(
        None, description="The Python that jobs run; by default, the one that runs this command."
    )
    directives: list[Option] = Field(
        [], description="More sbatch options. They replace ours of the same name."
    )
    drop: list[Option] = Field([], description="sbatch options to leave out, such as --mem.")
    templates: Path | None = Field(None, description="A folder of your own job script templates.")
    host: Name | None = Field(
        None,
        description="The name or address at which workers reach this machine; by default, its host name.",
    )
    port: int = Field(0, ge=0, le=65535, description="The scheduler's port; 0 takes any free one.")
    interface: Name | None = Field(None, description="The workers' network interface, such as ib0.")
    scheduler_interface: Name | None = Field(
        None, description="This machine's network interface, where it differs from the workers'."
    )

    @field_validator("setup", "directives", "drop", mode="before")
    @classmethod
    def _lines(cls, value: Any) -> Any:
        return value.splitlines() if isinstance(value, str) else value

    @field_validator("time")
    @classmethod
    def _walltime(cls, text: str | None) -> str | None:
        return None if text is None else format_walltime(walltime_seconds(text))

    @field_validator("memory")
    @classmethod
    def _memory(cls, text: str) -> str:
        match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *(?:([KMGT])(?:I?B)?)?", text.strip().upper())
        # As for sbatch, a bare number is megabytes. Under 100 of them, gigabytes were surely meant.
        if not match or (megabytes := ceil(float(match[1]) * MEGABYTES[match[2] or "M"])) < 100:
            raise ValueError("give at least 100M, with its unit, such as 4G or 4000M")
        return f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G"

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if self.host and self.scheduler_interface:
            raise ValueError("set host or scheduler_interface, not both")
        return self
