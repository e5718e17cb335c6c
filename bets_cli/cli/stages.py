"""The commands that each do one stage of a run."""

from pathlib import Path
from typing import Any

import click

from bets_cli.cli.options import ExecutingCommand, config_option, given, partition_option, run_argument
from bets_cli.errors import InputError

Partition = tuple[int, int] | None


def _work(run: Path, stage: str, config: Path | None, partition: Partition = None, **options: Any) -> None:
    from bets_cli.cli.closing import next_step
    from bets_cli.execution.driver import run_stage
    from bets_cli.methods.registry import open_pipeline
    from bets_cli.workflow.resolve import resolve_execution

    pipeline = open_pipeline(run)
    run_stage(pipeline, resolve_execution(run, given(options), config), stage, partition)
    click.echo(next_step(pipeline.folder))


def _stage_command(stage: str, summary: str) -> click.Command:
    @click.command(stage, cls=ExecutingCommand, help=summary)
    @run_argument
    @partition_option
    @config_option
    def command(**options: Any) -> None:
        _work(stage=stage, **options)

    return command


permute = _stage_command("permute", "Make the edge-free surrogate data sets.")
tune = _stage_command("tune", "Choose the penalty by leave-one-out cross-validation.")
bootstrap = _stage_command("bootstrap", "Fit the real and null bootstraps.")
aggregate = _stage_command("aggregate", "Merge the shards into a score for each pair of genes.")


@click.command(cls=ExecutingCommand)
@run_argument
@click.option("--stage", required=True, metavar="NAME", help="One of the stages that `bets status` lists.")
@partition_option
@config_option
def work(**options: Any) -> None:
    """Do any stage of any method."""
    _work(**options)


@click.command("fit-gene", cls=ExecutingCommand)
@run_argument
@click.option("--gene", metavar="NAME", help="Fit this gene alone, and print its regulators.")
@partition_option
@config_option
def fit_gene(run: Path, gene: str | None, config: Path | None, partition: Partition, **options: Any) -> None:
    """Fit each gene once on all rows, with the edge FDR."""
    if gene is None:
        _work(run, "fit-gene", config, partition, **options)
        return
    if partition:
        raise InputError("--gene fits one gene, which cannot be shared out. Leave out --partition.")
    from bets_cli.analysis.tables import as_tsv
    from bets_cli.workflow.one_gene import fit_one_gene
    from bets_cli.workflow.resolve import resolve_execution

    regulators = fit_one_gene(run, gene, resolve_execution(run, given(options), config))
    click.echo("".join(as_tsv(regulators)), nl=False)


@click.command(cls=ExecutingCommand)
@run_argument
@click.option("--fdr", type=float, metavar="Q", help="Cut again at this FDR, without fitting.")
@config_option
def threshold(run: Path, fdr: float | None, **options: Any) -> None:
    """Cut the ranking at the FDR, and write the network."""
    from bets_cli.workflow.revise import cut_again

    if fdr is not None:
        cut_again(run, fdr)
    _work(run, "threshold", **options)
