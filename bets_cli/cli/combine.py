"""`bets combine`."""

from pathlib import Path

import click


@click.command()
@click.argument("runs", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RUN...")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Folder to write.")
@click.option(
    "--fdr",
    type=click.FloatRange(0, 1, min_open=True),
    help="False discovery rate of the network.  [default: the lowest of the runs']",
)
def combine(runs: tuple[Path, ...], out: Path, fdr: float | None) -> None:
    """Make a consensus of runs on the same genes, by mean rank.

    The folder can be evaluated, exported and reported on like a run. A significant edge needs the support
    of at least half the runs, each at a stricter FDR than the one asked for.
    """
    from bets_cli.analysis import consensus
    from bets_cli.analysis.report import write_report
    from bets_cli.cli.closing import closing_summary

    consensus.combine(runs, out, fdr)
    write_report(out)
    click.echo(closing_summary(out))
