"""Settings files. Every value is read as the text that was typed, and typed later by its setting."""

from pathlib import Path
from typing import Any

import yaml

from bets_cli.data.read.text import read_text
from bets_cli.errors import InputError

MAX_BYTES = 128 * 1024
MAX_DEPTH = 8
NOTHING = ("", "~", "null")


def read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such settings file. `bets init` writes one to start from.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than a settings file may be ({MAX_BYTES // 1024} KiB).")
    text = read_text(path)
    try:
        _check_nesting(path, text)
        # YAML's own typing would turn 10:30 into 630, 007 into 7 and the condition NO into false.
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "this is not text"
        raise InputError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: {problem}. "
            "Write one `key: value` a line, and indent with spaces."
        ) from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path} holds no settings. Write one `key: value` a line, as `bets init` shows.")
    return _content(path, root)


def format_config(values: dict[str, Any]) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=1000)


def _check_nesting(path: Path, text: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        place = f"{path}, line {event.start_mark and event.start_mark.line + 1}"
        if depth > MAX_DEPTH:
            raise InputError(f"{place}: settings may be nested at most {MAX_DEPTH} deep.")
        if isinstance(event, yaml.AliasEvent):  # they let a small file expand without limit
            raise InputError(f"{place}: YAML aliases (*name) are not read. Write the value out, or quote it.")


def _content(path: Path, node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value.lower() in NOTHING else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_content(path, item) for item in node.value]
    mapping = {}
    for key_node, value in node.value:
        key = str(_content(path, key_node)).strip().lower().replace("-", "_")
        if key in mapping:
            raise InputError(f"{path}, line {key_node.start_mark.line + 1}: '{key}' is set twice. Keep one.")
        mapping[key] = _content(path, value)
    return mapping
