"""The commented settings file that `bets init` writes."""

import textwrap
from collections.abc import Iterator, Mapping

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from bets_cli.execution.settings import ExecutionSettings
from bets_cli.workflow.config_file import format_config
from bets_cli.workflow.fields import choices, nested_model
from bets_cli.workflow.resolve import analysis_fields

OPENING = """\
## Run this with: bets run --config FILE
## Paths are relative to this file. Options on the command line win over it.
## Each setting below shows its default: remove the "# " before it to change it.

## The expression table, or a list of tables, one a replicate.
input: expression.tsv
## The run folder.
out: run
"""


def config_template() -> str:
    fields = analysis_fields() | ExecutionSettings.model_fields
    del fields["input"]
    return OPENING + "\n".join(_commented(fields)) + "\n"


def _commented(fields: Mapping[str, FieldInfo], indent: str = "") -> Iterator[str]:
    for key, field in fields.items():
        one_of = f" One of: {', '.join(choices(field))}." if choices(field) else ""
        yield ""
        yield from (f"## {indent}{line}" for line in textwrap.wrap(f"{field.description or ''}{one_of}", 100))
        if block := nested_model(field):
            yield f"# {indent}{key}:"
            yield from filter(None, _commented(block.model_fields, indent + "  "))
        else:
            default = to_jsonable_python(field.get_default(call_default_factory=True))
            yield from (f"# {indent}{line}" for line in format_config({key: default}).splitlines())
