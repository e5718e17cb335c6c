"""Values from the command line or a file, checked against a settings model with errors a user can act on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from bets_cli.errors import InputError
from bets_cli.workflow.config_file import read_config
from bets_cli.workflow.fields import choices, is_list, is_path, nested_model

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Layer:
    """Settings from one source. Of several layers, the later wins."""

    values: Mapping[str, Any]
    file: Path | None = None

    @classmethod
    def read(cls, file: Path | None) -> "Layer":
        return cls(read_config(file) if file else {}, file)

    def place(self, key: str) -> str:
        return f"{self.file}: {key}" if self.file else "--" + key.replace("_", "-")

    def path(self, value: Any) -> Any:
        if not isinstance(value, str | PathLike):
            return value
        return ((self.file.parent if self.file else Path()) / Path(value).expanduser()).resolve()

    def check_keys(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                raise unknown(self.place(key), "setting", key, known)


def unknown(place: str, kind: str, name: str, known: Collection[str]) -> InputError:
    nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
    return InputError(f"{place}: unknown {kind} '{name}'. Did you mean '{nearest}'?")


def last_with(layers: list[Layer], key: str) -> Layer:
    return next((layer for layer in reversed(layers) if layer.values.get(key) is not None), Layer({}))


def validate(model: type[Model], layers: list[Layer]) -> Model:
    """The model made of those keys in the layers that are its own."""
    sources = {key: last_with(layers, key) for key in model.model_fields}
    values = {
        key: _tidy(layer.values[key], model.model_fields[key], layer)
        for key, layer in sources.items()
        if key in layer.values
    }
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        error = failure.errors()[0]
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    if not error["loc"]:
        raise InputError(f"{message}.")
    key, *inner = map(str, error["loc"])
    place = sources[key].place(key)
    block = nested_model(model.model_fields[key])
    if block and inner:
        if error["type"] == "extra_forbidden":
            raise unknown(place, "setting", inner[0], block.model_fields)
        place += f".{inner[0]}"
    raise InputError(f"{place} is {str(error['input'])[:80]!r}. {message[0].upper()}{message[1:]}.")


def _tidy(value: Any, field: FieldInfo, layer: Layer) -> Any:
    if isinstance(value, dict) and (block := nested_model(field)):
        fields = block.model_fields
        present = {key: item for key, item in value.items() if item is not None}
        return {
            key: _tidy(item, fields[key], layer) if key in fields else item for key, item in present.items()
        }
    if isinstance(value, str) and value.strip().lower() in choices(field):
        return value.strip().lower()
    if is_list(field) and isinstance(value, str | PathLike):
        value = [value]
    if is_path(field):
        return [layer.path(item) for item in value] if isinstance(value, list | tuple) else layer.path(value)
    return value
