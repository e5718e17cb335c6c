"""`bets enrich`, `validate` and `eqtl`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bets_cli.cli.options import ExecutingCommand, given, json_option, run_argument
from bets_cli.cli.results import FILE, symbols_options, top_option

if TYPE_CHECKING:
    import pandas as pd
    from pydantic.fields import FieldInfo

# The data settings that have no bearing on a time course which is only read, not fitted.
NOT_FOR_VALIDATION = (
    "permuted",
    "second_permuted",
    "regulators",
    "targets",
    "prior",
    "prior_undirected",
    "centre",
)

BASES, PERMUTATIONS = click.IntRange(0, 10**9), click.IntRange(1, 10_000)


def number_option(name: str, allowed: click.ParamType, default: float, text: str) -> Any:
    return click.option(name, type=allowed, default=default, show_default=True, help=text)


seed_option = number_option("--seed", click.IntRange(min=0), 0, "Seed of the permutations.")


def out_option(name: str) -> Any:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option("--out", type=folder, help=f"Folder for the full tables.  [default: RUN/{name}]")


def _deliver(tables: dict[str, "pd.DataFrame"], out: Path, as_json: bool, text: str) -> None:
    from bets_cli.analysis.tables import save_table, tables_as_json

    for name, table in tables.items():
        save_table(table, out / f"{name}.tsv")
    click.echo(tables_as_json(tables) if as_json else f"{text}\n\nThe full results are in {out}")


@click.command()
@run_argument
@click.option("--annotation", type=FILE, required=True, help="Table of genes and their classes.")
@click.option(
    "--column", "columns", multiple=True, metavar="NAME", help="Use only this column; may be repeated."
)
@top_option
@symbols_options
@out_option("enrich")
@json_option
def enrich(
    run: Path,
    annotation: Path,
    columns: tuple[str, ...],
    top: int | None,
    symbols: Path | None,
    symbol_column: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Test gene classes among the regulators, and edges between classes."""
    from bets_cli.analysis import enrich as analysis
    from bets_cli.analysis.classes import read_classes
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.results import Results
    from bets_cli.analysis.tables import as_text

    results = Results(run)
    classes = read_classes(annotation, Genes.read(results.genes, symbols, symbol_column), columns)
    edges = results.edges_to_test(top)
    found = analysis.enrich(edges, classes, results.regulators, results.targets)
    tables = {
        "regulator_classes": found.regulators.sort_values("p_value", kind="stable"),
        "edge_classes": found.edges.sort_values("p_value", kind="stable"),
    }
    text = (
        f"Classes among {edges['regulator'].nunique():,} regulators, of {len(results.regulators):,} genes\n"
        f"{as_text(tables['regulator_classes'])}\n\n"
        f"Classes among {len(edges):,} edges\n{as_text(tables['edge_classes'])}\n\n"
        "One-sided Fisher tests, adjusted by Benjamini-Hochberg. One hub makes many edges, so believe\n"
        "a pair of classes only where `edges` is also well above `expected_from_degrees`."
    )
    _deliver(tables, out or run / "enrich", as_json, text)


class ValidateCommand(ExecutingCommand):
    def setting_fields(self) -> dict[str, "FieldInfo"]:
        from bets_cli.data.settings import DataSettings

        return {
            key: field for key, field in DataSettings.model_fields.items() if key not in NOT_FOR_VALIDATION
        }


@click.command(cls=ValidateCommand)
@run_argument
@click.argument("input", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--by-condition", is_flag=True, help="Test each condition on its own.")
@click.option("--preset", type=click.Choice(["paper"]), help="Only centre each series; fit no intercepts.")
@number_option("--permutations", PERMUTATIONS, 999, "How often the targets are shuffled.")
@seed_option
@top_option
@symbols_options
@out_option("validate")
@json_option
def validate(
    run: Path,
    by_condition: bool,
    preset: str | None,
    permutations: int,
    seed: int,
    top: int | None,
    symbols: Path | None,
    symbol_column: str | None,
    out: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Test the signed edges on an independent time course.

    INPUT is read as `bets run` reads it.
    """
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.independent import describe_validation, read_independent, validate_run
    from bets_cli.analysis.results import Results
    from bets_cli.data.settings import DataSettings
    from bets_cli.workflow import layers

    results = Results(run)
    genes = Genes.read(results.genes, symbols, symbol_column)
    settings = layers.validate(DataSettings, [layers.Layer(given(options))])
    course = read_independent(settings, results, genes)
    tables = validate_run(
        results,
        course,
        genes,
        top,
        by_condition,
        intercepts=not preset,
        permutations=permutations,
        seed=seed,
    )
    _deliver(tables, out or run / "validate", as_json, describe_validation(tables))


@click.command()
@run_argument
@click.option("--genotypes", type=FILE, required=True, help="Dosages from 0 to 2: variants by samples.")
@click.option("--expression", type=FILE, required=True, help="Normalised expression: genes by samples.")
@click.option("--covariates", type=FILE, help="Numeric covariates by samples.")
@click.option("--cis", type=FILE, help="Each regulator's variants: a gene and a variant a row.")
@click.option("--variant-positions", type=FILE, help="Columns variant, chr, pos.")
@click.option("--gene-positions", type=FILE, help="Columns gene, chr, start, end.")
@number_option("--window", BASES, 20_000, "Bases around a regulator that hold its variants.")
@number_option("--trans-distance", BASES, 1_000_000, "Skip a variant this near the target.")
@number_option("--min-maf", click.FloatRange(0, 0.5), 0.01, "Skip rarer variants.")
@number_option("--fdr", click.FloatRange(0, 1), 0.2, "The q-value at which a test is significant.")
@number_option("--permutations", PERMUTATIONS, 100, "How often the samples are shuffled.")
@seed_option
@click.option(
    "--plot",
    type=click.Choice(["png", "svg", "pdf", "none"], case_sensitive=False),
    default="png",
    show_default=True,
    help="Format of the Q-Q plot.",
)
@top_option
@symbols_options
@out_option("eqtl")
@json_option
def eqtl(
    run: Path,
    fdr: float,
    permutations: int,
    seed: int,
    plot: str,
    top: int | None,
    symbols: Path | None,
    symbol_column: str | None,
    out: Path | None,
    as_json: bool,
    **study: Any,
) -> None:
    """Test the edges as trans-eQTLs in a genotyped cohort."""
    from bets_cli.analysis.cohort import EqtlStudy, read_cohort
    from bets_cli.analysis.eqtl import plot_quantiles, trans_eqtls
    from bets_cli.analysis.genes import Genes
    from bets_cli.analysis.results import Results
    from bets_cli.analysis.tables import as_text

    results, out = Results(run), out or run / "eqtl"
    genes, edges = Genes.read(results.genes, symbols, symbol_column), results.edges_to_test(top)
    cohort = read_cohort(EqtlStudy(**study), edges, genes)
    found = trans_eqtls(
        cohort.tests,
        cohort.dosages,
        cohort.expression,
        cohort.covariates,
        permutations=permutations,
        seed=seed,
    )
    if plot != "none":
        plot_quantiles(found, out / f"qq.{plot}")
    tests = genes.labelled(found.tests).assign(significant=found.tests["q_value"] <= fdr)
    best = tests.drop_duplicates(["regulator", "target"])
    text = (
        f"Made {len(tests):,} tests of {len(best):,} of the {len(edges):,} edges, "
        f"in {cohort.dosages.shape[1]:,} samples.\n"
        f"At FDR {fdr:g}: {tests['significant'].sum():,} trans-eQTLs, "
        f"on {best['significant'].sum():,} edges.\n\n"
        f"Each edge's best variant\n{as_text(best)}"
    )
    _deliver({"tests": tests, "qq": found.quantiles}, out, as_json, text)
