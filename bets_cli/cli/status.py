"""`bets status`, which must answer at once and so imports nothing heavy."""

import json
from pathlib import Path

import click

from bets_cli.cli.options import json_option, run_argument
from bets_cli.run.folder import NETWORK, RunFolder
from bets_cli.run.status import run_status


@click.command()
@run_argument
@json_option
def status(run: Path, as_json: bool) -> None:
    """Show what is done, what is missing, and what to type next."""
    state = run_status(RunFolder.open(run))
    if as_json:
        click.echo(json.dumps(state, indent=1))
        return
    for stage in state["stages"]:
        tasks = f"{stage['finished']}/{stage['tasks']} tasks" if stage["tasks"] else ""
        click.echo(f"{stage['name']:<12}{'done' if stage['done'] else 'to do':<7}{tasks}".rstrip())
    click.echo(f"Next: {state['next']}" if state["next"] else f"Complete. The network is {run / NETWORK}.")
