"""`bets status`, which must answer at once and so imports nothing heavy."""

import json
import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from bets_cli.cli.options import json_option, run_argument
from bets_cli.run.folder import NETWORK, RunFolder
from bets_cli.run.status import run_status


@click.command()
@run_argument
@json_option
def status(run: Path, as_json: bool) -> None:
    """Show what is done, what is missing, and what to type next."""
    from bets_cli.execution.slurm.status import job_status

    folder = RunFolder.open(run)
    slurm = job_status(folder)  # first, so that a job that ends meanwhile has its work counted
    state: dict[str, Any] = run_status(folder) | {"slurm": slurm}
    if state["next"] and slurm["jobs"] and not slurm["active"]:
        state["next"] = shlex.join(["bets", "submit", str(run)])
    if as_json:
        click.echo(json.dumps(state, indent=1))
        return
    for stage in state["stages"]:
        tasks = f"{stage['finished']}/{stage['tasks']} tasks" if stage["tasks"] else ""
        click.echo(f"{stage['name']:<12}{'done' if stage['done'] else 'to do':<7}{tasks}".rstrip())
    if state["next"] or slurm["active"] or slurm["failure"]:
        for line in _job_lines(slurm):
            click.echo(line)
    if not state["next"]:
        click.echo(f"Complete. The network is {run / NETWORK}.")
    elif slurm["active"]:
        click.echo(f"Next: wait for the jobs, or stop them with {shlex.join(['bets', 'cancel', str(run)])}")
    else:
        click.echo(f"Next: {state['next']}")


def _job_lines(slurm: dict[str, Any]) -> Iterator[str]:
    if slurm["queue_error"]:
        yield f"The jobs' states are unknown: {slurm['queue_error']}"
    if slurm["jobs"]:
        yield "\nSLURM jobs:"
        for job in slurm["jobs"]:
            states = ", ".join(f"{count} {state}" for state, count in job["states"].items())
            reasons = f" ({', '.join(job['waiting_for'])})" if job["waiting_for"] else ""
            yield f"  {job['id']:<10}{job['name']:<20}{states}{reasons}"
        yield ""
    if failure := slurm["failure"]:
        yield f"Job {failure['id']} ({failure['state']}) left work undone. The end of {failure['log']}:"
        yield textwrap.indent(failure["log_end"] or "(nothing)", "  ") + "\n"
