"""`bets report`, `export`, `evaluate` and `plot-edge`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from bets_cli.cli.options import json_option, run_argument
from bets_cli.errors import InputError

EXPORT_FORMATS = ("tsv", "graphml", "sif", "dream", "beeline", "scenic", "original-bets")
FILE = click.Path(dir_okay=False, path_type=Path)

top_option = click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help="Take the N best pairs, significant or not."
)


def symbols_options(command: Callable[..., Any]) -> Callable[..., Any]:
    table = click.option("--symbols", type=FILE, help="Table that maps the run's gene names to symbols.")
    column = click.option("--symbol-column", metavar="NAME", help="Its column of symbols, if not obvious.")
    return table(column(command))


@click.command()
@run_argument
@click.option("--out", type=FILE, help="Where to write it.  [default: RUN/report.html]")
@symbols_options
def report(run: Path, out: Path | None, symbols: Path | None, symbol_column: str | None) -> None:
    """Write a run's report: one HTML file that opens offline."""
    from bets_cli.analysis.report import write_report

    click.echo(write_report(run, symbols, symbol_column, out))


@click.command()
@run_argument
@click.option(
    "--format",
    "kind",
    type=click.Choice(EXPORT_FORMATS, case_sensitive=False),
    default="tsv",
    show_default=True,
)
@click.option("--out", type=FILE, required=True, help="File to write.")
@top_option
@click.option("--all", "everything", is_flag=True, help="Take the whole ranking.")
@symbols_options
def export(
    run: Path,
    kind: str,
    out: Path,
    top: int | None,
    everything: bool,
    symbols: Path | None,
    symbol_column: str | None,
) -> None:
    """Write the significant edges for a spreadsheet, Cytoscape or another program."""
    from bets_cli.analysis.export import write_edges
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.results import Results

    if top and everything:
        raise InputError("--top and --all contradict each other. Give one of them.")
    results = Results(run)
    results.protect(out, symbols)
    labels = Genes.read(results.genes, symbols, symbol_column).labels
    count = write_edges(results, kind, out, labels, sys.maxsize if everything else top)
    click.echo(f"Wrote {count:,} edge{'s' * (count != 1)} to {out}")
    if not (count or top or everything):
        click.echo("No edge is significant. --top N writes the best N pairs as hypotheses.", err=True)


@click.command()
@run_argument
@click.option(
    "--gold", type=FILE, required=True, help="Known edges: regulator, target, and optionally 1/0 or +/-."
)
@click.option("--undirected", is_flag=True, help="The known edges have no direction, as in BioGRID.")
@click.option(
    "--curves", type=FILE, help="Draw the PR and ROC curves (.png, .svg, .pdf) or list them (.tsv)."
)
@symbols_options
@json_option
def evaluate(
    run: Path,
    gold: Path,
    undirected: bool,
    curves: Path | None,
    symbols: Path | None,
    symbol_column: str | None,
    as_json: bool,
) -> None:
    """Score a run against a known network."""
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.known_network import describe_scores, evaluate_run, plot_curves
    from bets_cli.analysis.results import Results
    from bets_cli.analysis.tables import save_table

    results = Results(run)
    results.protect(curves, gold, symbols)
    evaluation = evaluate_run(
        results, gold, Genes.read(results.genes, symbols, symbol_column), not undirected
    )
    if curves and curves.suffix.lower() == ".tsv":
        save_table(evaluation.curve, curves)
    elif curves:
        plot_curves(evaluation, curves)
    click.echo(json.dumps(evaluation.scores, indent=1) if as_json else describe_scores(evaluation.scores))


@click.command("plot-edge")
@run_argument
@click.argument("regulator")
@click.argument("target")
@click.option(
    "--out", type=FILE, help="A .png, .svg or .pdf file.  [default: RUN/plots/REGULATOR_TARGET.png]"
)
@click.option(
    "--lag", type=click.IntRange(0, 1000), help="Time points between the two.  [default: the edge's lag]"
)
@symbols_options
def plot_edge(
    run: Path,
    regulator: str,
    target: str,
    out: Path | None,
    lag: int | None,
    symbols: Path | None,
    symbol_column: str | None,
) -> None:
    """Draw an edge over time, raw and given the target's other regulators."""
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.plot_edge import default_path, draw_edge, fit_edge
    from bets_cli.analysis.results import Results

    results = Results(run)
    genes = Genes.read(results.genes, symbols, symbol_column)
    ends = [genes.find_one(name) for name in (regulator, target)]
    fit = fit_edge(results, results.genes[ends[0]], results.genes[ends[1]], lag)
    regulator, target = genes.labels[ends]
    out = out or default_path(run, regulator, target)
    draw_edge(fit, regulator, target, results.data.course.time_unit, out)
    click.echo(f"{regulator} -> {target}: {fit.verdict}")
    click.echo(f"Slope {fit.raw_slope:+.3g} as measured, {fit.conditional_slope:+.3g} given {fit.given}.")
    click.echo(out)
