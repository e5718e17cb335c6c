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
from bets_cli.workflow.fields import is_path
from bets_cli.workflow.resolve import Request
from bets_cli.workflow.revise import REMEDY, check_same_settings, revise, save_config

LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "numba")


def start_run(
    request: Request, table: pd.DataFrame | None = None, sheet: pd.DataFrame | None = None
) -> tuple[Pipeline, list[str]]:
    """The run's pipeline, and the account of what was read."""
    settings, out = request.settings, request.out
    has_frames = table is not None or sheet is not None
    if (out / MANIFEST).exists():
        folder = RunFolder.open(out)
        check_same_settings(folder, settings)
        if not (request.names_no_file or (not has_frames and _reads_same_files(folder, settings))):
            _check_same_data(folder, _read(settings, table, sheet)[0])
        data = store.load(out)
    else:
        _check_vacant(out)
        data, stimulus = _read(settings, table, sheet)
        _create(request, data, _manifest(settings, data, stimulus))
    return revise(RunFolder.open(out), settings, request.execution, data), data.account


def _read(settings: Settings, table: pd.DataFrame | None, sheet: pd.DataFrame | None) -> tuple[Prepared, str]:
    """The data to model, and what was made of the stimulus."""
    if not settings.input and table is None:
        raise InputError("No expression table is named. Give one, or set `input` in the settings file.")
    data = prepare(settings, settings.lag, table, sheet)
    course, stimulus = resolve_stimulus(data.course, settings.stimulus)
    return replace(data, course=course, account=[*data.account, stimulus]), stimulus


def _reads_same_files(folder: RunFolder, settings: Settings) -> bool:
    """If so, they are not read again: another processor could round a logarithm another way."""
    values, fields = settings.model_dump(mode="json"), type(settings).model_fields
    paths = [key for key, field in fields.items() if is_path(field)]
    is_named_alike = all(values[key] == folder.settings[key] for key in paths)
    files = input_files(settings)
    return is_named_alike and all(map(Path.is_file, files)) and _checksums(files) == folder.manifest["inputs"]


def _check_same_data(folder: RunFolder, data: Prepared) -> None:
    if store.fingerprint(data) != folder.manifest["data_fingerprint"]:
        raise InputError(f"{folder.path} holds a run of other data. {REMEDY}")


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
        else:
            _check_vacant(out)  # another command may have filled it meanwhile
            for file in sorted(staging.iterdir(), key=lambda path: path.name == MANIFEST):
                file.rename(out / file.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _manifest(settings: Settings, data: Prepared, stimulus: str) -> dict[str, Any]:
    values = settings.model_dump(mode="json")
    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"bets": __version__, "python": platform.python_version()}
        | {library: version(library) for library in LIBRARIES},
        "inputs": _checksums(input_files(settings)),
        "data_fingerprint": store.fingerprint(data),
        "stimulus": stimulus,
        "settings": values,
        "bootstrap_totals": [values["bootstraps"]] if "bootstraps" in values else [],
    }


def _checksums(files: list[Path]) -> list[dict[str, str]]:
    def sha256(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return [{"path": str(path), "sha256": sha256(path)} for path in files]
