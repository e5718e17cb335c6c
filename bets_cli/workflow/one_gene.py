"""A quick look at one gene's regulators, before or instead of a whole run."""

from pathlib import Path

import pandas as pd

from bets_cli.errors import InputError
from bets_cli.execution.driver import run_through
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.methods.bets.method import Enet
from bets_cli.methods.registry import open_method, pipeline_of
from bets_cli.run.folder import RunFolder
from bets_cli.workflow.layers import unknown


def fit_one_gene(run: Path, gene: str, execution: ExecutionSettings) -> pd.DataFrame:
    method = open_method(RunFolder.open(run))
    if not isinstance(method, Enet):
        raise InputError(f"{run} is a run of {method.settings.method}; --gene is for methods bets and enet.")
    genes = method.study.course.genes
    if gene not in genes:
        raise unknown(str(run), "gene", gene, genes)
    run_through(pipeline_of(method), execution, "tune")
    return method.regulators_of(genes.index(gene))
