"""The stated FDR of the two main methods, on seeds that no default was chosen on."""

import json

import pytest

from bets_cli import infer
from bets_cli.analysis.evaluate import evaluate
from bets_cli.data.lists import read_edge_list
from bets_cli.simulate.kinds import simulate
from tests.methods.granger_data import table_of

METHODS = {"bets": {"bootstraps": 30}, "kinetic": {"method": "kinetic", "sweeps": 20}}


def alarms(settings, seeds, **design):
    tables = (table_of(simulate("null", genes=25, seed=seed, **design)) for seed in seeds)
    return sum(infer(table, **settings).significant.any() for table in tables)


@pytest.mark.parametrize("method", METHODS)
def test_edge_free_data_seldom_give_an_edge(method):
    designs = [
        {"series": count, "shared_response": shared} for count in (1, 2, 3, 8) for shared in (False, True)
    ]
    assert sum(alarms(METHODS[method], range(2000, 2003), **design) for design in designs) <= 0.2 * 24


def test_the_published_null_raises_false_alarms():
    settings = {"preset": "paper", "bootstraps": 30, "alpha": 0.1, "l1_ratio": 0.5}
    assert alarms(settings, range(2000, 2003), series=8, shared_response=True) >= 2


@pytest.mark.parametrize(("method", "aupr", "true_edges"), [("bets", 0.3, 30), ("kinetic", 0.52, 60)])
def test_dream4(public_data, method, aupr, true_edges):
    folder = public_data / "dream4"
    edges = infer(folder / "insilico_size100_1_timeseries.tsv", **METHODS[method])
    gold = read_edge_list(folder / "insilico_size100_1_goldstandard.tsv")
    scores = evaluate(edges, gold[gold.weight != 0], [f"G{gene}" for gene in range(1, 101)])
    assert scores["aupr"] > aupr
    assert scores["true_positives"] >= true_edges
    assert scores["precision"] >= 0.75


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_network_is_explained_and_still_ranked(bets, tmp_path, method):
    bets("simulate", "null", "--genes", 15, "--seed", 2000, "--out", tmp_path)
    options = [part for key, value in METHODS[method].items() for part in (f"--{key}", value)]
    output = bets("run", tmp_path / "expression.tsv", "--out", tmp_path / "run", *options).stdout
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert summary["edges"] == 0
    assert summary["why_few_edges"] in " ".join(output.split())
    assert "--top" in output
