"""How work is run. None of this changes a result."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ExecutionSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    workers: int | None = Field(
        None, ge=1, le=4096, description="Tasks run at once. By default, the cores this process may use."
    )
    executor: Literal["local", "dask", "slurm"] = Field("local", description="Where tasks run.")
