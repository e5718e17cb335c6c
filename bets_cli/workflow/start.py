"""Make a run folder, or take up one that was made with the same data and settings."""

import hashlib
import platform
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from bets_cli import __version__
from bets_cli.data import store
from bets_cli.data.prepare import input_files, prepare
from bets_cli.data.stimulus import resolve_stimulus
from bets_cli.data.timecourse import Prepared
from bets_cli.errors import InputError
from bets_cli.methods.registry import open_method, pipeline_of
from bets_cli.methods.settings import Settings
from bets_cli.run.atomic import unique_hidden_name
from bets_cli.run.folder import FORMAT_VERSION, MANIFEST, RunFolder
from bets_cli.run.pipeline import Pipeline
from bets_cli.workflow.resolve import Request
from bets_cli.workflow.revise import check_same_run, revise, save_config

LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "numba")


def start_run(
    request: Request, table: pd.DataFrame | None = None, sheet: pd.DataFrame | None = None
) -> tuple[Pipeline, list[str]]:
    """The run's pipeline, and the account of what was read."""
    settings, out = request.settings, request.out
    if not settings.input and table is None:
        raise InputError("No expression table is named. Give one, or set `input` in the settings file.")
    if not (out / MANIFEST).exists():
        _check_vacant(out)
    data = prepare(settings, settings.lag, table, sheet)
    course, stimulus = resolve_stimulus(data.course, settings.stimulus)
    data = replace(data, course=course, account=[*data.account, stimulus])
    fingerprint = store.fingerprint(data)
    if not (out / MANIFEST).exists():
        _create(request, data, _manifest(settings, fingerprint, stimulus))
    folder = RunFolder.open(out)
    check_same_run(folder, settings, fingerprint)
    return revise(folder, settings, request.execution, data), data.account


def _check_vacant(out: Path) -> None:
    if out.exists() and not (out.is_dir() and all(path.suffix == ".tmp" for path in out.iterdir())):
        raise InputError(f"{out} exists and is not a run folder. Give --out a new or empty folder.")


def _create(request: Request, data: Prepared, manifest: dict[str, Any]) -> None:
    """Fill a hidden folder and then move it into place, so that a failure leaves nothing behind."""
    out = request.out
    staging = (out if out.exists() else out.parent) / unique_hidden_name()
    folder = RunFolder(staging, manifest)
    folder.manifest["stages"] = pipeline_of(open_method(folder, data)).plan()
    try:
        staging.mkdir(parents=True)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"{out} cannot be made: {error.strerror}. Give --out another place.") from None
    try:
        store.save(data, staging)
        save_config(folder, request.execution)
        folder.save_manifest()
        if not out.exists():
            staging.rename(out)
        elif not (out / MANIFEST).exists():
            for file in sorted(staging.iterdir(), key=lambda path: path.name == MANIFEST):
                file.rename(out / file.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _manifest(settings: Settings, fingerprint: str, stimulus: str) -> dict[str, Any]:
    values = settings.model_dump(mode="json")
    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"bets": __version__, "python": platform.python_version()}
        | {library: version(library) for library in LIBRARIES},
        "inputs": [{"path": str(path), "sha256": _sha256(path)} for path in input_files(settings)],
        "data_fingerprint": fingerprint,
        "stimulus": stimulus,
        "settings": values,
        "bootstrap_totals": [values["bootstraps"]] if "bootstraps" in values else [],
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
