"""The commands that begin an analysis."""

from pathlib import Path
from typing import Any

import click

from bets_cli.cli.options import AnalysisCommand, config_option, given
from bets_cli.errors import InputError

input_argument = click.argument("input", nargs=-1, type=click.Path(path_type=Path))
out_option = click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="The run folder.")


@click.command(cls=AnalysisCommand)
@input_argument
@out_option
@config_option
def run(config: Path | None, **options: Any) -> None:
    """Do everything, from expression tables to a network and its report.

    INPUT is one table, one table a replicate, or a text file that lists such tables. Repeating the
    command resumes it, and so does `bets run --out DIR` alone.
    """
    from bets_cli.analysis.report import write_report
    from bets_cli.cli.closing import closing_summary
    from bets_cli.execution.driver import run_through
    from bets_cli.workflow.resolve import resolve
    from bets_cli.workflow.start import start_run

    request = resolve(given(options), config)
    pipeline, account = start_run(request)
    click.echo("\n".join(account), err=True)
    run_through(pipeline, request.execution)
    write_report(request.out)
    click.echo(closing_summary(request.out))


@click.command(cls=AnalysisCommand)
@input_argument
@out_option
@config_option
def preprocess(config: Path | None, **options: Any) -> None:
    """Read the data and fix the settings in a new run folder.

    INPUT is one table, one table a replicate, or a text file that lists such tables.
    """
    from bets_cli.cli.closing import next_step
    from bets_cli.workflow.resolve import resolve
    from bets_cli.workflow.start import start_run

    pipeline, account = start_run(resolve(given(options), config))
    click.echo("\n".join([*account, next_step(pipeline.folder)]))


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="The same as FILE.")
def init(file: Path | None, out: Path | None) -> None:
    """Write a commented settings file to start from.

    FILE is analysis.yaml unless you name another; - prints it.
    """
    from bets_cli.run.atomic import write_text
    from bets_cli.workflow.template import config_template

    file = file or out or Path("analysis.yaml")
    if file == Path("-"):
        click.echo(config_template(), nl=False)
        return
    if file.exists():
        raise InputError(f"{file} exists already. Name another file, or remove it.")
    write_text(file, config_template())
    click.echo(f"Wrote {file}. Name your data in it, then: bets run --config {file}")
