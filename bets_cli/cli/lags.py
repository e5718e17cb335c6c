"""`bets lags`."""

import math
from pathlib import Path

import click

from bets_cli.cli.options import json_option, run_argument
from bets_cli.cli.results import FILE, symbols_options, top_option
from bets_cli.errors import InputError

MAX_DELAYS = 1000


def _parse_delays(context: click.Context, option: click.Option, text: str | None) -> list[float]:
    delays = [click.FLOAT(part) for part in (text or "").replace(",", " ").split()]
    if len(delays) > MAX_DELAYS or not all(0 <= delay < math.inf for delay in delays):
        raise click.BadParameter(f"give up to {MAX_DELAYS} times from 0 up, such as 0,10,20,30.")
    return delays


@click.command()
@run_argument
@click.option("--edges", type=FILE, help="Known edges to use, not the run's; it then need not be finished.")
@top_option
@click.option(
    "--min-correlation",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="Use a series only if its cross-correlation passes this.",
)
@click.option(
    "--max-sign-changes",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    help="And only if that changes sign at most this often a time point; 1 lets oscillations through.",
)
@click.option(
    "--delays",
    metavar="T,T,...",
    callback=_parse_delays,
    help="For uneven times: the delays to try, in the data's time unit.  [default: 0 to 6 median steps]",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, min_open=True),
    help="How far two samples' gap may be from a delay.  [default: a quarter of the delays' spacing]",
)
@symbols_options
@click.option("--out", type=FILE, help="Where to write the table.  [default: RUN/lags.tsv]")
@json_option
def lags(
    run: Path,
    edges: Path | None,
    top: int | None,
    min_correlation: float,
    max_sign_changes: float,
    delays: list[float],
    tolerance: float | None,
    symbols: Path | None,
    symbol_column: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Estimate each edge's delay by cross-correlation.

    Takes the run's significant edges. To choose --lag before fitting, make RUN with `bets preprocess`
    and give known --edges.
    """
    from bets_cli.analysis import lags as analysis
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.results import Results
    from bets_cli.analysis.tables import as_text, save_table, tables_as_json

    if edges and top:
        raise InputError("--edges and --top contradict each other. Give one of them.")
    results = analysis.RunData(run) if edges else Results(run)
    out = out or run / "lags.tsv"
    results.protect(out, edges, symbols)
    genes = Genes.read(results.genes, symbols, symbol_column)
    if edges:
        pairs = analysis.known_edges(edges, genes)
    else:
        pairs = results.edges_to_test(top)
        pairs = pairs.assign(regulator=genes.find(pairs["regulator"]), target=genes.find(pairs["target"]))
    criteria = analysis.Criteria(min_correlation, max_sign_changes, delays, tolerance)
    table = genes.labelled(analysis.estimate_lags(results.data.course, pairs, criteria))
    save_table(table, out)
    if as_json:
        click.echo(tables_as_json({"lags": table}))
        return
    known = table["lag"].dropna()
    spread = f" Their median lag is {known.median():.3g} time steps." if len(known) else ""
    click.echo(
        f"{as_text(table)}\n\nThe lag is determined for {len(known):,} of {len(table):,} edges."
        f"{spread}\nWhere it is not (-), `peak_lag` is the best guess. The full table is in {out}"
    )
