#!/usr/bin/env python3
"""Accuracy, stated against realised FDR, and CPU time of the methods, as Markdown tables.

python scripts/verify.py accuracy DATA --methods bets,kinetic --sets dream4,simulated
python scripts/verify.py cultures --methods bets,kinetic
python scripts/verify.py edge-free --methods bets,kinetic

DATA holds folders of `*timeseries.tsv` files beside their `*goldstandard*.tsv` (docs/reproduce.md).
`--set KEY=VALUE` changes a setting of every run, such as `--set preset=paper`.
"""

import time
from itertools import takewhile
from pathlib import Path

import click
import numpy as np
import pandas as pd
from measuring import print_rows

from bets_cli import infer
from bets_cli.analysis.evaluate import evaluate
from bets_cli.data.lists import read_edge_list, read_gene_list
from bets_cli.methods.registry import METHODS
from bets_cli.simulate.kinds import simulate

methods_option = click.option(
    "--methods", default=",".join(METHODS), callback=lambda context, option, text: text.split(",")
)
settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=lambda context, option, pairs: dict(p.split("=") for p in pairs),
)
first_seed_option = click.option(
    "--first-seed", default=1000, help="Defaults were chosen on seeds below 1000."
)


@click.group(help=__doc__)
def verify():
    pass


@verify.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--sets", default="", help="Only folders whose path contains one of these.")
@click.option("--series", type=int, help="Use only the first N series of each data set.")
@click.option("--each", is_flag=True, help="A row a network, not a folder.")
@methods_option
@settings_option
def accuracy(data, sets, series, each, methods, settings):
    """Score each method on each folder of data sets."""
    groups = {}
    for file in sorted(data.rglob("*timeseries.tsv")):
        name = file.relative_to(data)
        if any(wanted in str(name) for wanted in sets.split(",")):
            groups.setdefault(str(name if each else name.parent), []).append(file)
    print_rows(
        {"Data": name, "Method": method}
        | summarise([score_file(file, series, method, settings) for file in files])
        for name, files in groups.items()
        for method in methods
    )


@verify.command()
@click.option("--runs", default=5)
@first_seed_option
@methods_option
@settings_option
def cultures(runs, first_seed, methods, settings):
    """Simulated networks where each sample is a separate culture, under several conditions."""

    def score_seed(method, conditions, seed):
        truth = simulate(
            "kinetic", conditions=conditions, series=3, points=12, separate_cultures=True, seed=seed
        )
        return score(long_table(truth.course), truth.edges, truth.course.genes, method, settings)

    print_rows(
        {"Conditions": conditions, "Method": method}
        | summarise([score_seed(method, conditions, first_seed + run) for run in range(runs)])
        for conditions in (4, 8, 12)
        for method in methods
    )


@verify.command("edge-free")
@click.option("--runs", default=20)
@click.option("--genes", default=50)
@click.option("--points", default=12)
@first_seed_option
@methods_option
@settings_option
def edge_free(runs, genes, points, first_seed, methods, settings):
    """How many runs report any edge when there is none, by the number of replicates."""

    def alarms(method, **design):
        seeds = range(first_seed, first_seed + runs)
        courses = (simulate("null", genes=genes, points=points, seed=seed, **design).course for seed in seeds)
        return sum(
            infer(long_table(course), method=method, **settings).significant.any() for course in courses
        )

    print_rows(
        {"Method": method, "Shared response": "yes" if shared else "no"}
        | {count: f"{alarms(method, series=count, shared_response=shared)}/{runs}" for count in (1, 2, 3, 8)}
        for method in methods
        for shared in (False, True)
    )


def long_table(course):
    return pd.concat(
        pd.DataFrame(series.values, pd.Index(series.times, name="time"), pd.Index(course.genes, name="gene"))
        .stack()
        .reset_index(name="value")
        .assign(condition=series.condition, series=series.name)
        for series in course.series
    )


def gold_of(file):
    """The gold standard whose name starts most like the data's; of several, the signed or fuller one."""

    def likeness(gold):
        return len(list(takewhile(bool, map(str.__eq__, gold.name, file.name)))), gold.name

    edges = read_edge_list(max(file.parent.glob("*goldstandard*.tsv"), key=likeness))
    return edges[edges.weight != 0]


def score_file(file, series, method, settings):
    table = pd.read_csv(file, sep="\t")
    if series:
        table = table[(table.iloc[:, 0].diff() <= 0).cumsum() < series]
    if (file.parent / "regulators.txt").exists():
        settings = settings | {"regulators": read_gene_list(file.parent / "regulators.txt")}
    return score(table, gold_of(file), list(table.columns[1:]), method, settings)


def score(table, gold, genes, method, settings):
    start = time.process_time()
    edges = infer(table, method=method, **settings)
    seconds = time.process_time() - start
    scores = evaluate(edges, gold, settings.get("regulators", genes), genes)
    return scores | {"seconds": seconds, "fdr": float(settings.get("fdr", 0.2))}


def summarise(scores):
    runs = pd.DataFrame(scores)
    right_signs = (runs.sign_accuracy.astype(float) * runs.signs_compared).sum()
    return {
        "AUPR": f"{runs.aupr.mean():.3f}",
        "AUROC": f"{runs.auroc.mean():.3f}",
        "Edges": f"{runs.edges.mean():.1f}",
        "True": f"{runs.true_positives.mean():.1f}",
        "Stated FDR": f"{runs.fdr.mean():.0%}",
        "False": share(runs.edges.sum() - runs.true_positives.sum(), runs.edges.sum()),
        "Realised FDR": f"{((runs.edges - runs.true_positives) / runs.edges.clip(lower=1)).mean():.0%}",
        "Signs right": share(right_signs, runs.signs_compared.sum()),
        "CPU s": f"{np.median(runs.seconds):.1f}",  # the median leaves out the run that loads the kernels
    }


def share(part, whole):
    return f"{part / whole:.0%}" if whole else ""


if __name__ == "__main__":
    verify()
