"""Prepared data in a run folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bets_cli.data.timecourse import Prepared, Series, TimeCourse

EXPRESSION = "expression.parquet"
ACCOUNT = "preprocessing.txt"
DESIGN = "design.json"
PRIOR = "prior.parquet"
COURSE_FILES = {
    "course": EXPRESSION,
    "permuted": "permuted.parquet",
    "second_permuted": "second-permuted.parquet",
}
GROUP_ROWS = 2**21
_NAMES = pa.dictionary(pa.int32(), pa.string())
_COLUMNS = {
    "gene": _NAMES,
    "condition": _NAMES,
    "series": _NAMES,
    "time": pa.float64(),
    "value": pa.float64(),
}
_SCHEMA = pa.schema([pa.field(name, kind, nullable=False) for name, kind in _COLUMNS.items()])


def save(prepared: Prepared, folder: Path) -> None:
    for key, course in _courses(prepared).items():
        _write_long(course, folder / COURSE_FILES[key])
    if prepared.prior is not None:
        prepared.prior.to_parquet(folder / PRIOR, index=False)
    (folder / DESIGN).write_text(json.dumps(_design(prepared)), encoding="utf-8")
    (folder / ACCOUNT).write_text("".join(f"{line}\n" for line in prepared.account), encoding="utf-8")


def load(folder: Path) -> Prepared:
    design = json.loads((folder / DESIGN).read_text(encoding="utf-8"))
    courses = {
        key: _read_course(folder / COURSE_FILES[key], design["genes"], layout)
        for key, layout in design["courses"].items()
    }
    return Prepared(
        courses["course"],
        regulators=np.array(design["regulators"], dtype=np.int64),
        targets=np.array(design["targets"], dtype=np.int64),
        prior=pd.read_parquet(folder / PRIOR) if design["has_prior"] else None,
        permuted=courses.get("permuted"),
        second_permuted=courses.get("second_permuted"),
        account=(folder / ACCOUNT).read_text(encoding="utf-8").splitlines(),
    )


def fingerprint(prepared: Prepared) -> str:
    """A hash of everything that is modelled."""
    digest = hashlib.sha256(json.dumps(_design(prepared)).encode())
    for course in _courses(prepared).values():
        for series in course.series:
            digest.update(np.ascontiguousarray(series.values).data)
    if prepared.prior is not None:
        digest.update(prepared.prior.to_numpy(dtype=float).tobytes())
    return digest.hexdigest()


def _courses(prepared: Prepared) -> dict[str, TimeCourse]:
    return {key: course for key in COURSE_FILES if (course := getattr(prepared, key)) is not None}


def _design(prepared: Prepared) -> dict[str, Any]:
    def describe(series: Series) -> dict[str, Any]:
        stimulus = None if series.stimulus is None else series.stimulus.tolist()
        times = series.times.astype(float).tolist()
        return {"condition": series.condition, "name": series.name, "times": times, "stimulus": stimulus}

    return {
        "genes": prepared.course.genes,
        "regulators": prepared.regulators.tolist(),
        "targets": prepared.targets.tolist(),
        "has_prior": prepared.prior is not None,
        "courses": {
            key: {"time_unit": course.time_unit, "series": [describe(series) for series in course.series]}
            for key, course in _courses(prepared).items()
        },
    }


def _write_long(course: TimeCourse, path: Path) -> None:
    """Rows run over series, then times, then genes, so `value` alone gives the matrices back."""
    genes = pa.array(course.genes, pa.string())
    points = max(GROUP_ROWS // len(genes), 1)
    gene_codes = np.tile(np.arange(len(genes), dtype=np.int32), points)
    zeros = np.zeros(len(gene_codes), dtype=np.int32)
    # Without Arrow's own schema in the file, readers get plain text columns and not categories.
    options = {
        "store_schema": False,
        "write_statistics": False,
        "compression": "none",
        "write_batch_size": 2**16,
    }
    with pq.ParquetWriter(path, _SCHEMA, use_dictionary=_SCHEMA.names[:-1], **options) as writer:
        for series in course.series:
            for start in range(0, len(series.times), points):
                values = series.values[start : start + points].ravel()
                labels = [(gene_codes, genes), (zeros, [series.condition]), (zeros, [series.name])]
                columns = [
                    pa.DictionaryArray.from_arrays(codes[: len(values)], names, safe=False)
                    for codes, names in labels
                ]
                times = np.repeat(series.times[start : start + points].astype(float), len(genes))
                writer.write_table(pa.table([*columns, times, values], schema=_SCHEMA), len(values))


def _read_course(path: Path, genes: list[str], layout: dict[str, Any]) -> TimeCourse:
    with pq.ParquetFile(path) as file:
        values = np.empty(file.metadata.num_rows)
        filled = 0
        for batch in file.iter_batches(GROUP_ROWS, columns=["value"], use_threads=False):
            values[filled : filled + len(batch)] = batch["value"].to_numpy()
            filled += len(batch)
    series = tuple(
        Series(
            entry["condition"],
            entry["name"],
            np.array(entry["times"]),
            np.empty(0),
            None if entry["stimulus"] is None else np.array(entry["stimulus"]),
        )
        for entry in layout["series"]
    )
    return TimeCourse(tuple(genes), series, layout["time_unit"]).with_stacked(values.reshape(-1, len(genes)))
