import numpy as np
import pandas as pd
import pytest

from bets_cli import infer
from bets_cli.methods import edges as edge_stage
from bets_cli.methods import scores

COLUMNS = [
    "regulator",
    "target",
    "score",
    "sign",
    "lag",
    "coefficient",
    "q_value",
    "significant",
    "frequency",
]


@pytest.fixture(scope="module")
def table(small_course):
    return pd.read_csv(small_course / "expression.tsv", sep="\t")


@pytest.fixture(scope="module")
def edges(table):
    return infer(table, bootstraps=30)


def test_layout(edges):
    assert list(edges.columns) == COLUMNS
    assert edges.score.is_monotonic_decreasing
    assert edges.q_value.is_monotonic_increasing
    assert (edges.regulator != edges.target).all()
    assert not edges.duplicated(["regulator", "target"]).any()
    assert edges.significant.equals(edges.q_value <= 0.2)


def test_sorting_in_bands_changes_nothing(table, edges, monkeypatch):
    monkeypatch.setattr(edge_stage, "BAND_ROWS", 9)
    monkeypatch.setattr(edge_stage, "BATCH_ROWS", 4)
    pd.testing.assert_frame_equal(infer(table, bootstraps=30), edges)


def test_lists_each_targets_best_and_every_significant_edge(table):
    everything = infer(table, bootstraps=30, fdr=0.6)
    wanted = everything[(everything.groupby("target").cumcount() < 1) | everything.significant]
    assert wanted.target.duplicated().any()
    assert len(wanted) < len(everything)
    pd.testing.assert_frame_equal(
        infer(table, bootstraps=30, fdr=0.6, top_regulators=1), wanted.reset_index(drop=True)
    )


def test_candidates_are_capped(table, edges, monkeypatch):
    monkeypatch.setattr(scores, "MIN_CANDIDATES", 2)
    capped = infer(table, bootstraps=30, top_regulators=2)
    assert capped.score.tolist() == edges.groupby("target").head(2).score.tolist()


@pytest.mark.parametrize("preset", [None, "paper"])
def test_gene_order_does_not_matter(table, preset):
    reordered = table[["Time", *table.columns[:0:-1]]]
    pd.testing.assert_frame_equal(*(infer(data, bootstraps=30, preset=preset) for data in (table, reordered)))


@pytest.mark.parametrize(("transform", "factor"), [("auto", 1e4), ("none", 1e-3)])
def test_units_do_not_matter(table, transform, factor):
    scaled = (table * factor).assign(Time=table.Time * 60)
    pd.testing.assert_frame_equal(
        *(infer(data, bootstraps=30, transform=transform) for data in (table, scaled))
    )


def test_seed_changes_the_draws(table, edges):
    assert not np.array_equal(infer(table, bootstraps=30, seed=1).frequency[:40], edges.frequency[:40])


def test_regulator_and_target_lists(table):
    regulators, targets = list(table.columns[1:6]), list(table.columns[4:10])
    edges = infer(table, bootstraps=30, regulators=regulators, targets=targets)
    assert set(edges.regulator) == set(regulators)
    assert set(edges.target) <= set(targets)


def test_a_formula_stays_text_in_the_network(table, edges, tmp_path):
    renamed = infer(
        table.rename(columns={edges.regulator[0]: "=SUM(A1)"}), bootstraps=30, fdr=1, out=tmp_path
    )
    assert renamed.regulator[0] == "=SUM(A1)"
    assert (tmp_path / "network.tsv").read_text().splitlines()[1].startswith("'=SUM(A1)\t")
