"""`bets simulate`."""

from pathlib import Path
from typing import Any

import click

KIND_NAMES = ("kinetic", "counts", "null", "var", "modular")


@click.command()
@click.argument("kind", type=click.Choice(KIND_NAMES, case_sensitive=False), metavar="KIND")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Folder to write."
)
@click.option("--genes", type=click.IntRange(min=2), help="Number of genes.")
@click.option("--series", type=click.IntRange(min=1), help="Series (replicates) in each condition.")
@click.option("--points", type=click.IntRange(min=3), help="Time points in each series.")
@click.option("--conditions", type=click.IntRange(min=1), help="Conditions, each with its own stimulus.")
@click.option(
    "--separate-cultures/--one-culture",
    default=None,
    help="Harvest a separate culture for each sample, or follow one culture through each series.",
)
@click.option("--shared-response", is_flag=True, default=None, help="Give replicates a response in common.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Random seed.")
def simulate(kind: str, out: Path, **design: Any) -> None:
    """Make a time course whose true network is known.

    Writes OUT/expression.tsv and OUT/gold.tsv. Each KIND has its own default size.

    \b
    kinetic  nonlinear mRNA and protein kinetics, with hubs, stimuli and noise
    counts   the same as RNA-seq counts in several conditions, with a sample sheet
    null     no edges: independent, autocorrelated genes
    var      a random linear autoregression; fit it with --lag 5
    modular  1-3-9 modules with delays of 1 to 3; also writes OUT/prior.tsv
    """
    from bets_cli.simulate import kinds

    for path in kinds.simulate(kind, **design).write(out):
        click.echo(path)
