"""The table of methods, and the pipeline that any of them makes of a run folder."""

from functools import partial
from pathlib import Path

from bets_cli.data.timecourse import Prepared
from bets_cli.errors import InputError
from bets_cli.methods.base import Method
from bets_cli.methods.bets.method import Bets, Enet
from bets_cli.methods.kinetic.method import Kinetic
from bets_cli.methods.lassos import AdaptiveLasso, GroupedLasso, Lasso
from bets_cli.methods.pairwise import Pairwise
from bets_cli.methods.prior_ridge import PriorRidge
from bets_cli.methods.scores import gather_scores
from bets_cli.methods.study import Study
from bets_cli.methods.summary import conclude
from bets_cli.methods.swing.method import SwingCommunity, SwingForest, SwingLasso, SwingPls
from bets_cli.run.folder import EDGES, FDR_CURVE, NETWORK, NULL_SCORES, SCORES, SUMMARY, RunFolder
from bets_cli.run.pipeline import Pipeline, Stage

METHODS: dict[str, type[Method]] = {
    "bets": Bets,
    "enet": Enet,
    "kinetic": Kinetic,
    "swing-rf": SwingForest,
    "swing-lasso": SwingLasso,
    "swing-plsr": SwingPls,
    "swing-community": SwingCommunity,
    "group-lasso": GroupedLasso,
    "adaptive-lasso": AdaptiveLasso,
    "lasso": Lasso,
    "prior-ridge": PriorRidge,
    "pairwise": Pairwise,
}


def method_of(folder: RunFolder) -> type[Method]:
    name = folder.settings["method"]
    if name not in METHODS:
        raise InputError(f"{folder.path} holds a {name}, which has no stages. Make it again to change it.")
    return METHODS[name]


def open_method(folder: RunFolder, data: Prepared | None = None) -> Method:
    method = method_of(folder)
    return method(Study(folder, method.settings_model.model_validate(folder.settings), data))


def pipeline_of(method: Method) -> Pipeline:
    study = method.study
    stages = [
        study.permute_stage(),
        *method.stages(),
        Stage(
            "aggregate", reduce=lambda: gather_scores(study, method.scores()), outputs=(SCORES, NULL_SCORES)
        ),
        Stage("threshold", reduce=partial(conclude, method), outputs=(EDGES, NETWORK, FDR_CURVE, SUMMARY)),
    ]
    return Pipeline(study.folder, stages)


def open_pipeline(path: Path) -> Pipeline:
    return pipeline_of(open_method(RunFolder.open(path)))
