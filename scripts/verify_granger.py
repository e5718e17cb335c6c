#!/usr/bin/env python3
"""The published experiments of SWING, the group lasso and CGC-2SPR, as Markdown tables.

\b
python scripts/verify_granger.py swing DATA/dream4 DATA/simulated/swing10
python scripts/verify_granger.py var
python scripts/verify_granger.py modular
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from measuring import print_rows
from verify import first_seed_option, gold_of, long_table, settings_option

from bets_cli import infer
from bets_cli.analysis.evaluate import evaluate
from bets_cli.simulate.kinds import simulate


@click.group(help=__doc__)
def verify():
    pass


@verify.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@settings_option
def swing(folders, settings):
    """SWING-RF against its baseline, one forest on same-time predictors."""

    def row(file):
        table = pd.read_csv(file, sep="\t")
        points = int((table.iloc[:, 0].diff() <= 0).cumsum().value_counts().max())
        forms = {"SWING-RF": {}, "Unwindowed": {"window": points, "min_lag": 0, "lag": 0}}
        scores = {
            name: evaluate(
                infer(table, method="swing-rf", surrogates=1, **settings, **form),
                gold_of(file),
                list(table.columns[1:]),
            )
            for name, form in forms.items()
        }
        return {"Data": file.stem} | {
            f"{name} {key.upper()}": f"{found[key]:.3f}"
            for name, found in scores.items()
            for key in ("aupr", "auroc")
        }

    print_rows(row(file) for folder in folders for file in sorted(folder.glob("*timeseries.tsv")))


@verify.command()
@click.option("--runs", default=18)
@first_seed_option
def var(runs, first_seed):
    """F1 of the edges that each lasso selects."""
    truths = [simulate("var", seed=first_seed + run) for run in range(runs)]

    def f1(truth, **settings):
        edges = infer(long_table(truth.course), lag=5, **settings)
        return evaluate(edges.assign(significant=edges.selected), truth.edges, truth.course.genes)["f1"]

    forms = [("lasso", None), ("adaptive-lasso", None), ("group-lasso", "paper"), ("group-lasso", None)]
    print_rows(
        {"Method": method, "Settings": preset or "default"}
        | spread([f1(truth, method=method, preset=preset) for truth in truths])
        for method, preset in forms
    )


@verify.command()
@click.option("--runs", default=10)
@first_seed_option
def modular(runs, first_seed):
    """F1 of as many top edges as there are true ones."""
    scores = {"CGC-2SPR": [], "Ridge": [], "Prior": []}
    for run in range(runs):
        truth = simulate("modular", seed=first_seed + run)
        settings = {"method": "prior-ridge", "lag": 3, "surrogates": 1, "top_regulators": 100}
        rankings = (
            infer(long_table(truth.course), prior=truth.prior, **settings),
            infer(long_table(truth.course), **settings),
            truth.prior.assign(score=1.0),
        )
        for found, edges in zip(scores.values(), rankings, strict=True):
            found.append(evaluate(edges, truth.edges, truth.course.genes)["early_precision"])
    print_rows({"Ranking": name} | spread(found) for name, found in scores.items())


def spread(values):
    return {"F1": f"{np.mean(values):.3f}", "SD": f"{np.std(values, ddof=1):.3f}"}


if __name__ == "__main__":
    verify()
