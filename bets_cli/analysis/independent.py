"""A run against the files of an independent time course: reading them, and the verdict in words."""

import logging
from dataclasses import replace
from typing import Any

import pandas as pd

from bets_cli.analysis.genes import Genes
from bets_cli.analysis.results import Results
from bets_cli.analysis.tables import as_text
from bets_cli.analysis.validate import validate
from bets_cli.data.prepare import prepare
from bets_cli.data.settings import DataSettings
from bets_cli.data.timecourse import TimeCourse

logger = logging.getLogger(__name__)

LEVEL = 0.05
REGULATORS_SHOWN = 10


def read_independent(settings: DataSettings, results: Results, genes: Genes) -> TimeCourse:
    """The genes that this time course shares with a run, under the run's names."""
    if set(settings.input) & set(results.inputs):
        logger.warning("The run was fitted on this file. Only samples that it did not use can test it.")
    data = prepare(settings, 1)
    rows = genes.find_rows(data.course.genes, settings.input[0])
    logger.info("\n".join([*data.account, f"It has {len(rows):,} of the run's {len(genes.names):,} genes."]))
    return replace(data.course.map_series(lambda series: series.values[:, rows]), genes=tuple(rows.index))


def validate_run(
    results: Results,
    course: TimeCourse,
    genes: Genes,
    top: int | None,
    by_condition: bool,
    **options: Any,
) -> dict[str, pd.DataFrame]:
    """The tables of `validate`; with `by_condition`, those of all conditions, one under another."""
    edges = results.edges_to_test(top)
    parts = {"all": course}
    if by_condition:
        parts = {
            name: replace(course, series=tuple(one for one in course.series if one.condition == name))
            for name in course.conditions
        }
    found = {
        name: validate(edges, part, results.regulators, results.targets, **options)
        for name, part in parts.items()
    }
    tables = {}
    for kind in ("network", "regulators", "edges"):
        table = pd.concat({name: getattr(one, kind) for name, one in found.items()}, names=["condition"])
        table = table.reset_index(level=0, drop=not by_condition).reset_index(drop=True)
        tables[kind] = genes.labelled(table)
    return tables


def describe_validation(tables: dict[str, pd.DataFrame]) -> str:
    network, edges = tables["network"], tables["edges"]
    verdicts = []
    for row in network[network["predictor"] == "sign"].to_dict("records"):
        subject = f"Condition {row['condition']}" if "condition" in row else "This time course"
        verb = "supports" if row["slope"] > 0 else "contradicts"
        verb = verb if row["p_permutation"] <= LEVEL else "neither supports nor contradicts"
        verdicts.append(f"{subject} {verb} the network's signs (permutation p = {row['p_permutation']:.3g}).")
    regulators = tables["regulators"].sort_values(["p_permutation", "p_t_test"])
    return (
        "\n".join(verdicts)
        + f"\n{edges['agrees'].sum():,} of {len(edges):,} fitted edges keep their sign.\n\n"
        f"Every pair's coefficient, regressed on what the network says of it\n"
        f"{as_text(network, len(network))}\n\n"
        f"The same on sign, regulator by regulator\n{as_text(regulators, REGULATORS_SHOWN)}\n\n"
        "p_t_test takes pairs as independent, which they are not where there are hubs. Trust p_permutation."
    )
