"""The `bets` command: its table of commands, and the one place where errors become exit statuses."""

import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from bets_cli import __version__
from bets_cli.errors import BetsError

# Each command's module, in working order. A module is imported only when its command is wanted.
SECTIONS = {
    "Start here": {"run": "start", "init": "start", "simulate": "simulate", "status": "status"},
    "Stage by stage": {"preprocess": "start"}
    | dict.fromkeys(["permute", "tune", "fit-gene", "bootstrap", "aggregate", "threshold", "work"], "stages"),
    "On a cluster": dict.fromkeys(["estimate", "submit", "cancel"], "cluster"),
    "Results": dict.fromkeys(["report", "export", "evaluate", "plot-edge"], "results")
    | {"combine": "combine"},
    "Follow-up": {"lags": "lags"} | dict.fromkeys(["enrich", "validate", "eqtl"], "followup"),
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}
INTERRUPTED = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), _load(name).get_short_help_str(80)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("bets_cli"), logging.StreamHandler()
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            return super().invoke(ctx)
        except BetsError as error:
            message, status = f"Error: {error}", error.exit_status
        except BrokenPipeError:
            raise  # click ends quietly, as `bets ... | head` should
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            reason = os.strerror(error.errno) if error.errno else error
            message, status = (
                f"Error: {place}{reason}. Finished work is kept; repeat the command to go on.",
                1,
            )
        except KeyboardInterrupt:
            message, status = (
                "\nInterrupted. Finished work is kept; repeat the command to go on.",
                INTERRUPTED,
            )
        finally:
            logger.removeHandler(handler)
        click.echo(message, err=True)
        ctx.exit(status)


def _load(name: str) -> click.Command:
    return getattr(import_module(f"bets_cli.cli.{MODULES[name]}"), name.replace("-", "_"))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="bets")
def cli() -> None:
    """Infer directed, signed gene regulatory networks from expression time courses.

    \b
    bets run counts.tsv --samples samples.csv --out run/
    """


def main() -> None:
    # Tasks are the parallelism. BLAS threads on top of them exhaust the process limits of login nodes.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    try:
        cli(prog_name="bets")
    except SystemExit as end:
        if end.code == INTERRUPTED:  # do not wait for the tasks that threads are still in
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
