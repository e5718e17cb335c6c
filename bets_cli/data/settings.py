"""What to read, and how to prepare it."""

import re
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

Merge = Literal["sum", "mean"]


class DataSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
    auto_takes_roots: ClassVar[bool] = True

    input: list[Path] = Field([], description="One table, one table a replicate, or a file that lists them.")
    worksheet: str | None = Field(None, description="The workbook's sheet that holds the expression table.")
    samples: Path | None = Field(None, description="Sample sheet: a row a sample, with its time.")
    time_column: str | None = Field(None, description="The column that holds times, if not obvious.")
    replicate_column: str | None = Field(
        None, description="The column that holds replicates, if not obvious; none to use no column."
    )
    condition_column: str | None = Field(
        None, description="The column that holds conditions, if not obvious; several with commas, or none."
    )
    sample_pattern: str | None = Field(
        None, description="Regular expression whose groups time, replicate and condition read sample names."
    )
    times: str | None = Field(
        None, description="For a table without times: order, or its columns' times, such as 0,1,2,4."
    )
    conditions: list[str] = Field([], description="Use only these conditions.")
    drop_samples: list[str] = Field([], description="Leave out these samples; * stands for any text.")
    merge_genes: Merge | None = Field(None, description="Merge rows that have the same gene name.")
    merge_samples: Merge | None = Field(
        None, description="Merge samples that have the same condition, replicate and time."
    )
    shared_control: bool = Field(
        True, description="Start conditions that lack the first time from the control taken then."
    )
    missing: Literal["fill", "drop", "refuse"] = Field(
        "fill", description="Missing values: fill them linearly over time, drop their genes, or refuse them."
    )
    holes: Literal["bridge", "fill", "split"] = Field(
        "bridge", description="Where a series lacks a time that its replicates have: step over, fill or cut."
    )
    transform: Literal["auto", "counts", "log", "sqrt", "none"] = Field(
        "auto", description="How to steady the variance; counts also evens out library sizes."
    )
    pseudocount: float | None = Field(
        None, ge=0, description="Added before a log. By default it follows the table's typical level."
    )
    covariates: Path | None = Field(
        None, description="Table of samples by covariates, such as surrogate variables, to regress out."
    )
    batch_column: list[str] = Field([], description="Sample sheet columns of batches to regress out.")
    genes: Path | None = Field(None, description="List of the genes to use.")
    keep_genes: Path | None = Field(None, description="List of genes that no filter drops.")
    filter_genes: bool = Field(True, description="Drop constant genes, and barely detected ones in counts.")
    min_level: float | None = Field(
        None, description="Drop genes that reach this value, as given in the table, in too few samples."
    )
    min_samples: int = Field(3, ge=1, description="In how many samples a gene must reach the least level.")
    min_change: float | None = Field(
        None, gt=0, description="Drop genes whose transformed mean changes less than this over time."
    )
    change_fdr: float | None = Field(
        None, gt=0, le=1, description="Keep genes that change over time at this FDR; needs replicates."
    )
    most_variable: int | None = Field(None, ge=2, description="Keep only this many genes, the most variable.")
    resample: str | None = Field(None, description="Resample to an even grid with this step, such as 30min.")
    interpolation: Literal["linear", "cubic", "smoothing"] = Field(
        "linear", description="The curve that resampling follows: lines, a cubic or a smoothing spline."
    )
    average_replicates: bool = Field(False, description="Average each condition's replicates into a series.")
    centre: Literal["none", "series", "z-score"] = Field(
        "none", description="Centre each gene within each series, or z-score it over all samples."
    )
    regulators: Path | None = Field(None, description="List of the genes that may regulate.")
    targets: Path | None = Field(None, description="List of the genes whose regulators are sought.")
    prior: Path | None = Field(None, description="Edge list of prior knowledge, with optional weights.")
    prior_undirected: bool = Field(False, description="Count each prior edge in both directions.")
    permuted: list[Path] = Field([], description="Your own shuffled copy of the input, in the same layout.")
    second_permuted: list[Path] = Field([], description="A second shuffled copy, for the second null.")

    @field_validator(
        "input", "permuted", "second_permuted", "conditions", "drop_samples", "batch_column", mode="before"
    )
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Path) else value

    @field_validator("times", "condition_column", mode="before")
    @classmethod
    def _joined(cls, value: Any) -> Any:
        return ",".join(map(str, value)) if isinstance(value, list | tuple | range) else value

    @field_validator("sample_pattern")
    @classmethod
    def _has_known_groups(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        try:
            groups = set(re.compile(pattern).groupindex)
        except re.error as error:
            raise ValueError(f"not a regular expression ({error})") from None
        if "time" not in groups or groups - {"time", "replicate", "condition"}:
            raise ValueError("it needs a group (?P<time>...), and may have only replicate and condition too")
        return pattern


AS_GIVEN: dict[str, Any] = {"transform": "none", "filter_genes": False}
