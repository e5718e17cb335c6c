"""Options that commands share. Those for settings are made from the settings models, when first needed."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo


def _parse_partition(
    context: click.Context, option: click.Option, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,18})\s*/\s*(\d{1,18})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"'{text}' must be I/N with 1 <= I <= N, such as 3/10.")
    return int(match[1]), int(match[2])


run_argument = click.argument("run", type=click.Path(path_type=Path))
config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="Settings in YAML; see `bets init`."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
partition_option = click.option(
    "--partition",
    metavar="I/N",
    callback=_parse_partition,
    help="Do only share I of N of this stage's tasks.",
)


class ExecutingCommand(click.Command):
    """A command with an option for each execution setting. Its function takes them as `**options`."""

    def setting_fields(self) -> dict[str, "FieldInfo"]:
        from bets_cli.execution.settings import ExecutionSettings

        return ExecutionSettings.model_fields

    @cached_property
    def setting_options(self) -> list[click.Parameter]:
        from bets_cli.workflow.fields import nested_model

        declared = {parameter.name for parameter in self.params}
        fields = self.setting_fields().items()
        return [
            _option(key, field) for key, field in fields if key not in declared and not nested_model(field)
        ]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        *declared, help_option = super().get_params(ctx)
        return [*declared, *self.setting_options, help_option]


class AnalysisCommand(ExecutingCommand):
    """Likewise, with the settings of the data and of every method too."""

    def setting_fields(self) -> dict[str, "FieldInfo"]:
        from bets_cli.methods.registry import METHODS
        from bets_cli.workflow.resolve import analysis_fields

        fields = analysis_fields() | super().setting_fields()
        method = fields["method"]
        return fields | {"method": type(method)(default=method.default, description=f"{', '.join(METHODS)}.")}


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {key: value for key, value in options.items() if value is not None and value != ()}


def _option(key: str, field: "FieldInfo") -> click.Option:
    from bets_cli.workflow.fields import choices, is_list, is_path, type_parts

    name, parts = key.replace("_", "-"), type_parts(field.annotation)
    text = field.description or ""
    if bool in parts:
        default = f"  [default: {'on' if field.default else 'off'}]"
        return click.Option([f"--{name}/--no-{name}"], default=None, help=text + default)
    if isinstance(field.default, str | int | float):
        text += f"  [default: {field.default}]"
    kind = "FILE" if is_path(field) else "N" if int in parts else "X" if float in parts else "TEXT"
    return click.Option(
        [f"--{name}"], metavar="|".join(choices(field)) or kind, multiple=is_list(field), help=text
    )
