import numpy as np
import pytest

from bets_cli.simulate.kinds import simulate


def stacked(truth):
    return np.array([series.values for series in truth.course.series])


def memory(values):
    """The correlation of one point's departure from its replicates with the next one's."""
    departures = values - values.mean(axis=0)
    return np.corrcoef(departures[:, 1:].ravel(), departures[:, :-1].ravel())[0, 1]


@pytest.mark.parametrize("kind", ["kinetic", "null"])
def test_only_one_culture_remembers_its_noise(kind):
    one, separate = (
        memory(stacked(simulate(kind, series=20, shared_response=True, separate_cultures=separate)))
        for separate in (False, True)
    )
    assert one > 0.2
    assert abs(separate) < 0.05


def test_true_edges_act_with_their_sign():
    truth = simulate("kinetic", genes=30, series=300)
    values = stacked(truth)
    before, after = values[:, 11:-1].reshape(-1, 30), values[:, 12:].reshape(-1, 30)  # the stimulus is off
    effects = np.linalg.lstsq(np.column_stack([before, np.ones(len(before))]), after)[0]
    ends = tuple(truth.edges[end].map(truth.course.genes.index) for end in ("regulator", "target"))
    assert np.mean(np.sign(effects[ends]) == truth.edges["sign"]) > 0.9
    assert truth.edges["regulator"].value_counts().max() >= 8


def test_edge_free_genes_are_independent():
    truth = simulate("null", genes=10, series=400)
    assert truth.edges.empty
    assert np.abs(np.corrcoef(truth.course.stacked().T) - np.eye(10)).max() < 0.1


def test_other_data_are_never_overwritten(bets, tmp_path):
    for _ in range(2):
        bets("simulate", "kinetic", "--out", tmp_path)
    before = (tmp_path / "expression.tsv").read_bytes()
    assert "holds other data" in bets("simulate", "kinetic", "--seed", 1, "--out", tmp_path, status=2).output
    assert (tmp_path / "expression.tsv").read_bytes() == before
