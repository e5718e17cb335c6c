"""A run folder's manifest, and what in it is done. Standard library only, so `bets status` is instant."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bets_cli.errors import InputError
from bets_cli.run.atomic import write_json

FORMAT_VERSION = 1
MANIFEST = "run.json"
CONFIG = "config.yaml"
EDGES = "edges.parquet"
NETWORK = "network.tsv"
SUMMARY = "summary.json"
REPORT = "report.html"
SCORES = "scores.parquet"
NULL_SCORES = "null_scores.parquet"
FDR_CURVE = "fdr_curve.parquet"
TUNING = "tuning.parquet"

PARQUET_MAGIC = b"PAR1"


def is_whole(path: Path) -> bool:
    """Whether the file exists and, if it is Parquet, ends in its footer, which a cut-off copy lacks."""
    if path.suffix != ".parquet":
        return path.exists()
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - len(PARQUET_MAGIC), len(PARQUET_MAGIC)))
            return file.read() == PARQUET_MAGIC
    except FileNotFoundError:
        return False


@dataclass
class RunFolder:
    path: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        file = path / MANIFEST
        if not file.is_file():
            raise InputError(
                f"{path} is not a run folder: it has no {MANIFEST}. Make one with `bets preprocess`."
            )
        try:
            manifest = json.loads(file.read_bytes())
            version = manifest["format_version"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file} is damaged. Restore it, or start again in a new folder.") from None
        if version != FORMAT_VERSION:
            raise InputError(
                f"{file} has format version {version}, and this bets reads version {FORMAT_VERSION}. "
                "Upgrade bets to open it."
            )
        return cls(path, manifest)

    def save_manifest(self) -> None:
        write_json(self.path / MANIFEST, self.manifest)

    @property
    def settings(self) -> dict[str, Any]:
        return self.manifest["settings"]

    @property
    def stage_names(self) -> list[str]:
        return list(self.manifest["stages"])

    def tasks(self, stage: str) -> list[str]:
        return self.manifest["stages"][stage]["tasks"]

    def outputs(self, stage: str) -> list[Path]:
        return [self.path / name for name in self.manifest["stages"][stage]["outputs"]]

    def shard_folder(self, stage: str) -> Path:
        return self.path / "shards" / stage

    def shard(self, stage: str, task: str) -> Path:
        return self.shard_folder(stage) / f"{task}.parquet"

    def missing(self, stage: str) -> list[str]:
        return [task for task in self.tasks(stage) if not is_whole(self.shard(stage, task))]

    def record_path(self, stage: str) -> Path:
        """Where a stage's reducer, once it has finished, records what it found."""
        return self.path / "stages" / f"{stage}.json"

    def record(self, stage: str) -> dict[str, Any]:
        return json.loads(self.record_path(stage).read_bytes())

    def is_reduced(self, stage: str) -> bool:
        return all(map(is_whole, [self.record_path(stage), *self.outputs(stage)]))

    def is_done(self, stage: str) -> bool:
        return self.is_reduced(stage) and not self.missing(stage)

    def pending_stages(self) -> list[str]:
        return [stage for stage in self.stage_names if not self.is_done(stage)]

    def forget_reduction(self, stage: str) -> None:
        """Remove what a stage's reducer wrote, so that an outdated result cannot pass for a current one."""
        for path in (self.record_path(stage), *self.outputs(stage), self.path / REPORT):
            path.unlink(missing_ok=True)
