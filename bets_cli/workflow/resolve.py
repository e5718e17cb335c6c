"""The command line beats the settings file, which beats the preset, which beats the defaults."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from bets_cli.errors import InputError
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.methods.registry import METHODS
from bets_cli.methods.settings import Settings
from bets_cli.run.folder import CONFIG, MANIFEST, RunFolder
from bets_cli.workflow.fields import is_path
from bets_cli.workflow.layers import Layer, last_with, unknown, validate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    settings: Settings
    execution: ExecutionSettings
    out: Path
    names_no_file: bool  # it only takes up the run in `out`, whose input files need not exist any more


def analysis_fields() -> dict[str, FieldInfo]:
    """The settings of all methods. The first method to have one describes it."""
    fields: dict[str, FieldInfo] = {}
    for method in METHODS.values():
        fields |= {
            key: field for key, field in method.settings_model.model_fields.items() if key not in fields
        }
    return fields


def resolve(options: dict[str, Any], config: Path | None = None) -> Request:
    """What `run` and `preprocess` were asked for. With no input, the run in `out` is taken up again."""
    layers = _given(options, config)
    source = last_with(layers, "out")
    if not source.values:
        raise InputError("No run folder is named. Give one with --out.")
    out = source.values["out"]
    if not isinstance(out, str | Path):
        raise InputError(f"{source.place('out')} must be the name of one folder.")
    out = source.path(out) if source.file else Path(out)
    named = [
        key for key, field in analysis_fields().items() if is_path(field) and last_with(layers, key).values
    ]
    resumes = "input" not in named and (out / MANIFEST).exists()
    inherited = [Layer(RunFolder.open(out).settings, out / MANIFEST)] if resumes else []
    return Request(_settings(inherited + layers), _execution(out, layers), out, resumes and not named)


def resolve_execution(run: Path, options: dict[str, Any], config: Path | None = None) -> ExecutionSettings:
    """How a stage command works. The settings file's other keys were fixed by `preprocess`."""
    return _execution(run, _given(options, config))


def _given(options: dict[str, Any], config: Path | None) -> list[Layer]:
    layers = [Layer.read(config), Layer(options)]
    for layer in layers:
        layer.check_keys({"out", *analysis_fields(), *ExecutionSettings.model_fields})
    return layers


def _execution(run: Path, layers: list[Layer]) -> ExecutionSettings:
    kept = [Layer.read(run / CONFIG)] if (run / MANIFEST).exists() and (run / CONFIG).exists() else []
    return validate(ExecutionSettings, kept + layers)


def _settings(layers: list[Layer]) -> Settings:
    source = last_with(layers, "method")
    name = str(source.values.get("method", "bets")).strip().lower()
    if name not in METHODS:
        raise unknown(source.place("method"), "method", name, METHODS)
    method = METHODS[name]
    preset = [Layer(method.paper)] if last_with(layers, "preset").values else []
    settings = validate(method.settings_model, [*preset, *layers, Layer({"method": name})])
    unused = analysis_fields().keys() - method.settings_model.model_fields.keys()
    for key in sorted(unused if method.uses_prior else unused | {"prior"}):
        if (layer := last_with(layers, key)).values:
            log.warning("%s has no effect on method %s.", layer.place(key), name)
    return settings
