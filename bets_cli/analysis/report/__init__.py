"""One self-contained HTML page about a run. Its figures are inline SVG, which needs no plotting library."""

import shlex
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bets_cli.analysis.genes import Genes
from bets_cli.analysis.report import evidence, network
from bets_cli.analysis.report.drawing import draw_network
from bets_cli.analysis.report.samples import describe_samples
from bets_cli.analysis.results import Results
from bets_cli.run.atomic import write_text
from bets_cli.run.folder import REPORT


def write_report(
    run: Path, symbols: Path | None = None, symbol_column: str | None = None, out: Path | None = None
) -> Path:
    """Write the report of a finished run, with gene symbols from a mapping table if one is given."""
    results = Results(run)
    results.protect(out, symbols)
    labels = Genes.read(results.genes, symbols, symbol_column).labels
    rows = network.table_rows(results)
    degrees = network.Degrees(results, rows)
    pages = Environment(loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined)
    pages.filters["count"] = _counted
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = pages.get_template("page.html").render(
        name=run.resolve().name,
        run=shlex.quote(str(run)),
        summary=results.summary,
        manifest=results.folder.manifest,
        samples=describe_samples(results),
        degrees=degrees,
        regulators=network.top_regulators(results, degrees, rows, labels),
        drawing=draw_network(rows, labels),
        table=network.table_content(results, rows, labels),
        tuning=evidence.tuning_surface(results),
        null_chart=evidence.real_against_null(results),
        fdr=evidence.edges_against_fdr(results),
    )
    out = out or run / REPORT
    write_text(out, page)
    return out


def _counted(number: int, noun: str = "", plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}" if noun else f"{number:,}"
