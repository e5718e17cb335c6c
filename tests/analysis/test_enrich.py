import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, fisher_exact

from bets_cli.analysis.classes import read_classes
from bets_cli.analysis.enrich import enrich
from bets_cli.analysis.genes import Genes
from bets_cli.errors import InputError


def test_agrees_with_counting_every_pair():
    random, genes = np.random.default_rng(0), pd.Index([f"g{index}" for index in range(30)])
    classes = pd.DataFrame(random.random((30, 3)) < 0.4, genes, list("xyz"))
    regulators, targets = genes[:22], genes[8:]
    pairs = pd.DataFrame(permutations(genes, 2), columns=["regulator", "target"])
    pairs = pairs[pairs["regulator"].isin(regulators) & pairs["target"].isin(targets)]
    is_edge = (random.random(len(pairs)) < 0.2) & pairs["regulator"].isin(genes[::2]).to_numpy()
    found = enrich(pairs[is_edge], classes, regulators, targets)

    def check(table, members, picked):
        tests = [fisher_exact(pd.crosstab(member, picked), alternative="greater") for member in members]
        np.testing.assert_allclose(table[["odds_ratio", "p_value"]], tests)
        np.testing.assert_allclose(table["p_adjusted"], false_discovery_control(table["p_value"]))

    check(
        found.regulators, classes.loc[regulators].to_numpy().T, regulators.isin(pairs["regulator"][is_edge])
    )
    sources, sinks = (classes.loc[pairs[end]].reset_index(drop=True) for end in ("regulator", "target"))
    check(found.edges, [sources[a] & sinks[b] for a, b in found.edges[["from", "to"]].to_numpy()], is_edge)
    shares = sources[is_edge].mean()["x"] * sinks[is_edge].mean()["y"]
    assert found.edges["expected_from_degrees"][1] == pytest.approx(shares * is_edge.sum())


@pytest.mark.parametrize(
    "text",
    [
        "name\tid\ttype\tTF\nA\tG1\timmune\t1\nB\tG2\tboth\t0\nC\tG3\tmetabolic\t0\nD\tG4\tother\t0\n",
        "id,classes\nG1,Immune; TF\nG2,immune|metabolic\nG3,metabolic\nG9,TF\n",
        "class\tid\nimmune\tG1\nTF\tG1\nimmune\tG2\nmetabolic\tG2\nmetabolic\tG3\n",
        "G1\timmune, TF\nG2\timmune, metabolic\nG3\tmetabolic\n",
        "id\timmune\tmetabolic\tTF\nG1\tTRUE\tno\tx\nG2\tTRUE\tyes\t\nG3\tFALSE\tyes\t\n",
    ],
)
def test_layouts_of_one_annotation(tmp_path, text):
    genes = pd.Index(["G1", "G2", "G3", "G4"])
    (tmp_path / "classes.txt").write_text(text)
    classes = read_classes(tmp_path / "classes.txt", Genes.read(genes))
    found = {name.lower(): list(genes[classes[name]]) for name in classes}
    assert found == {"immune": ["G1", "G2"], "metabolic": ["G2", "G3"], "tf": ["G1"], "other": ["G4"]}
    with pytest.raises(InputError, match="no column 'pathway'"):
        read_classes(tmp_path / "classes.txt", Genes.read(genes), ["pathway"])


def test_a_stray_cell_in_a_yes_no_column_is_named(tmp_path):
    (tmp_path / "classes.tsv").write_text("gene\tTF\nG1\t1.00\nG2\t0\nG3\t#DIV/0!\n")
    with pytest.raises(InputError, match="'#DIV/0!' in the yes/no column TF"):
        read_classes(tmp_path / "classes.tsv", Genes.read(pd.Index(["G1", "G2", "G3"])))


def test_the_papers_annotation_gives_the_papers_classes(public_data):
    path = public_data / "a549/annotation.tsv"
    genes = pd.Index(pd.read_csv(path, sep="\t")["Ensembl ID"])
    sizes = read_classes(path, Genes.read(genes)).sum().to_dict()
    assert sizes == {"TF": 226, "immune": 109, "metabolic": 120, "other": 2349}


def test_command(bets, make_run, tmp_path):
    run = make_run([("G1", "G3"), ("G2", "G3")], ["G1", "G2", "G3", "G4"], significant=False)
    annotation = tmp_path / "classes.tsv"
    annotation.write_text("gene\tclass\nG1\t=SUM(A1)\nG2\t=SUM(A1)\n")
    assert "--top" in bets("enrich", run, "--annotation", annotation, status=2).stderr
    best = json.loads(bets("enrich", run, "--annotation", annotation, "--top", 2, "--json").stdout)[
        "regulator_classes"
    ][0]
    assert (best["class"], best["odds_ratio"], best["p_value"]) == ("=SUM(A1)", None, pytest.approx(1 / 6))
    assert "\n'=SUM(A1)\t2\t2\t" in (run / "enrich/regulator_classes.tsv").read_text()
