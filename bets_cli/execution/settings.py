"""How work is run. None of this changes a result."""

from math import ceil
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bets_cli.execution.slurm.settings import DEFAULT_JOBS, SlurmSettings


class ExecutionSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    workers: int | None = Field(
        None,
        ge=1,
        le=4096,
        description="Tasks run at once. By default, the cores this process may use; on SLURM, jobs x cores.",
    )
    executor: Literal["local", "dask", "slurm"] = Field(
        "local", description="Where tasks run: in threads, in dask processes, or in dask workers on SLURM."
    )
    scheduler: str | None = Field(
        None,
        min_length=1,
        description="Address of your own dask scheduler, whose workers see the run folder.",
    )
    worker_timeout: float = Field(
        40,
        gt=0,
        le=1e6,
        description="Seconds to wait for a dask worker to connect. Time in the queue is extra.",
    )
    slurm: SlurmSettings = Field(
        SlurmSettings.model_validate({}), description="The jobs of `bets submit` and `--executor slurm`."
    )

    @model_validator(mode="after")
    def _one_source_of_workers(self) -> Self:
        if self.scheduler and self.executor == "slurm":
            raise ValueError(
                "--executor slurm starts its own scheduler. With --scheduler, use --executor dask"
            )
        return self

    @property
    def slurm_jobs(self) -> int:
        """The most jobs that share one stage."""
        return self.slurm.jobs or (ceil(self.workers / self.slurm.cores) if self.workers else DEFAULT_JOBS)
