import os

import pytest

from bets_cli.simulate.kinds import simulate
from tests.execution.harness import Trial


@pytest.fixture(autouse=True)
def only_on_the_test_cluster(request):
    if request.node.get_closest_marker("cluster") and "BETS_TEST_CLUSTER" not in os.environ:
        pytest.skip("needs the SLURM cluster that scripts/test_cluster.sh starts")


@pytest.fixture(scope="session")
def small_table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    simulate("kinetic", genes=16, series=4, points=10, seed=1).write(folder)
    return folder / "expression.tsv"


@pytest.fixture(scope="session")
def finished_run(bets, small_table, tmp_path_factory):
    """Made with one local thread. Its stages `tune` and `bootstrap` are large enough for arrays."""
    run = tmp_path_factory.mktemp("finished") / "run"
    for bootstraps in range(4, 25, 4):  # each raise adds a task, so there are six
        bets("preprocess", small_table, "--out", run, "--bootstraps", bootstraps)
    bets("bootstrap", run, "--workers", 1)
    bets("threshold", run)
    return run


@pytest.fixture
def make_trial(finished_run, tmp_path):
    trials = []

    def make(stage="bootstrap", finished=finished_run, name="run"):
        trials.append(Trial(finished, tmp_path, name).undo_from(stage))
        return trials[-1]

    yield make
    for trial in trials:
        trial.close()


@pytest.fixture
def trial(make_trial):
    """A run that lacks its bootstraps."""
    return make_trial()
