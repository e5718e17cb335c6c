"""The commands for a SLURM cluster."""

import json
import logging
import shlex
from pathlib import Path
from typing import Any

import click

from bets_cli.cli.options import ExecutingCommand, config_option, given, json_option, run_argument
from bets_cli.run.folder import RunFolder

log = logging.getLogger(__name__)


@click.command(cls=ExecutingCommand)
@run_argument
@config_option
@json_option
def estimate(run: Path, config: Path | None, as_json: bool, **options: Any) -> None:
    """Estimate core-hours, memory and disk by timing a sample of the work."""
    from bets_cli.execution.estimate import describe_estimate, estimate_run
    from bets_cli.workflow.resolve import resolve_execution

    found = estimate_run(RunFolder.open(run), resolve_execution(run, given(options), config))
    click.echo(json.dumps(found, indent=1) if as_json else describe_estimate(found))


@click.command(cls=ExecutingCommand)
@run_argument
@config_option
@click.option("--dry-run", is_flag=True, help="Print the job scripts, and submit nothing.")
def submit(run: Path, config: Path | None, dry_run: bool, **options: Any) -> None:
    """Queue the remaining stages as SLURM job arrays, and exit."""
    from bets_cli.execution.slurm.scripts import shipped_templates
    from bets_cli.execution.slurm.submit import plan_submission
    from bets_cli.workflow.resolve import resolve_execution

    plan = plan_submission(RunFolder.open(run), resolve_execution(run, given(options), config))
    for job in plan.queued:
        click.echo(f"{job.id}\t{job.name}\talready queued")
    if not plan.links:
        click.echo(
            f"Nothing to submit: {'what is missing is queued' if plan.queued else 'the run is complete'}."
        )
    elif dry_run:
        click.echo(plan.preview(), nl=False)
        log.info(
            "Nothing was submitted. To edit these scripts, copy %s and set slurm.templates.",
            shipped_templates(),
        )
    else:
        for job, link in zip(plan.submit(), plan.links, strict=True):
            click.echo(f"{job.id}\t{job.name}\t{f'array of {link.jobs}' if link.parts else 'single job'}")
        log.info("Submitted. You may log out; follow the run with `bets status %s`.", shlex.quote(str(run)))


@click.command()
@run_argument
def cancel(run: Path) -> None:
    """Stop a run's SLURM jobs. Finished work is kept."""
    from bets_cli.execution.slurm.folder import SlurmFolder

    ids = SlurmFolder(RunFolder.open(run).path).cancel()
    click.echo(f"Cancelled {', '.join(ids)}." if ids else f"{run} has no jobs in the queue.")
