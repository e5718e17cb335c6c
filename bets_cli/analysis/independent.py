"""A run against the files of an independent time course: reading them, and the verdict in words."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from bets_cli.analysis.annotation import find_genes, with_labels
from bets_cli.analysis.results import Results
from bets_cli.analysis.tables import as_text
from bets_cli.analysis.validate import validate
from bets_cli.data.prepare import prepare
from bets_cli.data.settings import DataSettings
from bets_cli.data.timecourse import TimeCourse
from bets_cli.errors import InputError

logger = logging.getLogger(__name__)

LEVEL = 0.05
REGULATORS_SHOWN = 10


def read_independent(options: dict[str, Any], genes: pd.Index, labels: pd.Index) -> TimeCourse:
    """The genes that this time course shares with a run, under the run's names."""
    try:
        settings = DataSettings(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"--{'-'.join(map(str, problem['loc'][:1])).replace('_', '-')}: {problem['msg']}."
        ) from None
    data = prepare(settings, 1)
    logger.info("\n".join(data.account))
    found, columns = np.unique(find_genes(data.course.genes, genes, labels), return_index=True)
    found, columns = found[found >= 0], columns[found >= 0]
    if not len(found):
        raise InputError(
            f"{settings.input[0]} names none of the run's genes ({', '.join(genes[:3])}, ...). "
            "If it names genes another way, give a mapping table with --symbols."
        )
    logger.info(f"It has {len(found):,} of the run's {len(genes):,} genes.")
    return replace(
        data.course.map_series(lambda series: series.values[:, columns]), genes=tuple(genes[found])
    )


def validate_run(
    results: Results,
    course: TimeCourse,
    labels: pd.Index,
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
        tables[kind] = with_labels(table, results.genes, labels)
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
        f"Every pair's coefficient, regressed on what the network says of it\n{as_text(network, len(network))}\n\n"
        f"The same on sign, regulator by regulator\n{as_text(regulators, REGULATORS_SHOWN)}\n\n"
        "p_t_test takes pairs as independent, which they are not where there are hubs. Trust p_permutation."
    )
