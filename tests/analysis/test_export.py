import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from bets_cli.analysis import results
from bets_cli.analysis.export import FORMATS
from bets_cli.cli.results import EXPORT_FORMATS


@pytest.fixture
def export(bets, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "BATCH_ROWS", 16)

    def write(run, kind, *options, name="out"):
        bets("export", run, "--format", kind, "--out", tmp_path / name, *options)
        return tmp_path / name

    return write


def read(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def test_the_command_offers_every_format():
    assert set(EXPORT_FORMATS) == set(FORMATS)


def test_tsv_has_the_chosen_rows_of_the_ranking(export, fitted):
    edges = fitted.edges
    assert 16 < edges["significant"].sum() < 100 < len(edges)
    for options, expected in [
        ([], edges[edges["significant"]]),
        (["--top", 100], edges[:100]),
        (["--all"], edges),
    ]:
        pd.testing.assert_frame_equal(read(export(fitted.run, "tsv", *options)), expected, check_dtype=False)


@pytest.mark.parametrize(
    ("kind", "name", "options", "header"),
    [
        ("beeline", "rankedEdges.csv", {"sep": "\t"}, ["Gene1", "Gene2", "EdgeWeight"]),
        ("scenic", "adjacencies.tsv", {"sep": "\t"}, ["TF", "target", "importance"]),
        ("scenic", "adjacencies.csv", {}, ["TF", "target", "importance"]),
        ("dream", "prediction.txt", {"sep": "\t", "header": None}, [0, 1, 2]),
    ],
)
def test_ranked_lists_keep_names_exactly(export, awkward_run, kind, name, options, header):
    expected = pd.read_parquet(awkward_run / "edges.parquet").iloc[:, :3].set_axis(header, axis=1)
    found = pd.read_csv(export(awkward_run, kind, name=name), **options)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_graphml_opens_in_networkx_with_its_attributes(export, fitted, awkward_run, awkward_genes):
    graph = nx.read_graphml(export(fitted.run, "graphml", "--top", 60))
    assert (graph.is_directed(), len(graph.edges)) == (True, 60)
    for edge in fitted.edges[:60].to_dict("records"):
        found = graph.edges[edge.pop("regulator"), edge.pop("target")]
        assert found.pop("interaction") == {1: "activates", -1: "represses"}[edge["sign"]]
        assert found == pytest.approx(edge)
    assert list(nx.read_graphml(export(awkward_run, "graphml"))) == awkward_genes


def test_a_method_without_signs_or_coefficients(export, make_run):
    run = make_run([("a", "b")], "ab", sign=0, coefficient=np.nan, lag=0)
    assert export(run, "sif").read_text() == "a\tregulates\tb\n"
    assert "coefficient" not in nx.read_graphml(export(run, "graphml")).edges["a", "b"]
    assert read(export(run, "original-bets"))["Bootstrap:Mean"].isna().all()


def test_formulas_stay_text_in_a_spreadsheet(export, awkward_run, awkward_genes):
    expected = [f"'{gene}" if gene[0] in "=@" else gene for gene in awkward_genes]
    assert read(export(awkward_run, "tsv"))["regulator"].tolist() == expected


@pytest.mark.parametrize("kind", EXPORT_FORMATS)
def test_an_empty_network_has_no_rows(export, make_run, kind):
    path = export(make_run([("a", "b")], "ab", significant=False), kind)
    if kind == "graphml":
        assert len(nx.read_graphml(path)) == 0
    else:
        assert len(path.read_text().splitlines()) == (kind not in ("sif", "dream"))


def test_symbols_never_merge_two_genes(export, make_run, tmp_path):
    run = make_run([("E1", "E2"), ("E3", "E4")], ["E1", "E2", "E3", "E4"], sign=[1, -1])
    (tmp_path / "map.tsv").write_text("Gene name\tid\ttype\nFOS\tE1\tx\nJUN\tE2\tx\nJUN\tE3\tx\nNA\tE4\tx\n")
    symbols = "--symbols", tmp_path / "map.tsv"
    assert export(run, "sif", *symbols).read_text() == "FOS\tactivates\tJUN_E2\nJUN_E3\trepresses\tE4\n"
    assert read(export(run, "tsv", *symbols))["regulator_id"].tolist() == ["E1", "E3"]
    assert nx.read_graphml(export(run, "graphml", *symbols)).nodes["FOS"]["gene_id"] == "E1"


def test_original_bets_matches_the_original_program(bets, export, public_data, tmp_path):
    given = public_data / "original-bets/input"
    copies = "--permuted", given / "reps-rand.txt", "--second-permuted", given / "reps-urand.txt"
    penalty = "--alpha", 0.001, "--l1-ratio", 0.3, "--bootstraps", 100
    bets(
        "run",
        given / "reps.txt",
        *copies,
        *penalty,
        "--preset",
        "paper",
        "--workers",
        1,
        "--out",
        tmp_path / "run",
    )
    found = read(export(tmp_path / "run", "original-bets", "--all"), index_col=0)
    expected = read(public_data / "original-bets/expected/bootstrap-network.tsv", index_col=0)
    assert list(found) == list(expected)
    strongest = expected[:40]
    pd.testing.assert_frame_equal(found.loc[strongest.index], strongest, check_dtype=False, atol=0.011)


def test_nothing_of_the_run_is_overwritten(bets, awkward_run):
    before = (awkward_run / "edges.parquet").read_bytes()
    assert (
        "another file" in bets("export", awkward_run, "--out", awkward_run / "edges.parquet", status=2).stderr
    )
    assert (awkward_run / "edges.parquet").read_bytes() == before


def test_a_run_opens_without_its_shards_but_not_without_its_ranking(bets, export, fitted, tmp_path):
    run = shutil.copytree(fitted.run, tmp_path / "copy", ignore=shutil.ignore_patterns("shards"))
    assert len(read(export(run, "tsv"))) == fitted.edges["significant"].sum()
    (run / "edges.parquet").unlink()
    assert "no finished network" in bets("export", run, "--out", tmp_path / "none", status=2).stderr
    assert not (tmp_path / "none").exists()
