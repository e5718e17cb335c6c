"""What the settings models say about their fields, from which options, keys and help are made."""

from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo


def type_parts(annotation: Any) -> list[Any]:
    """A type and everything nested in it: `list[Path] | None` has `list`, `Path` and `NoneType`."""
    if get_origin(annotation) is Literal:
        return [annotation]
    nested = [part for argument in get_args(annotation) for part in type_parts(argument)]
    return [get_origin(annotation) or annotation, *nested]


def is_path(field: FieldInfo) -> bool:
    return Path in type_parts(field.annotation)


def is_list(field: FieldInfo) -> bool:
    return list in type_parts(field.annotation)


def choices(field: FieldInfo) -> list[str]:
    literals = [part for part in type_parts(field.annotation) if get_origin(part) is Literal]
    return [str(choice) for literal in literals for choice in get_args(literal)]


def nested_model(field: FieldInfo) -> type[BaseModel] | None:
    parts = type_parts(field.annotation)
    return next((part for part in parts if isinstance(part, type) and issubclass(part, BaseModel)), None)
