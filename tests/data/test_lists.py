import numpy as np
import pytest

from bets_cli.data.lists import read_edge_list, read_gene_list, read_matrix, read_text_table
from bets_cli.data.names import match_names
from bets_cli.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "NA\n007\n1-Mar\n",
        "\ufeffGene\r\n NA \r\n\r\n007\r\n1-Mar\r\nNA",
        "# from the screen\nNA\n007\n1-Mar",
        "My regulators\n\nNA\n007\n1-Mar",
        "NA, 007, 1-Mar",
        "score;Gene symbol\n1,5;NA\n2;007\n3;1-Mar\n",
        '"","x"\n"1","NA"\n"2","007"\n"3","1-Mar"\n',
    ],
)
def test_gene_lists(write, text):
    assert read_gene_list(write("genes.txt", text)) == ["NA", "007", "1-Mar"]


@pytest.mark.parametrize(
    ("text", "weights", "signs"),
    [
        ("A\tB\nB\tNA\n", [1, 1], [0, 0]),
        ("A\tB\t1\nB\tNA\t0\n", [1, 0], [0, 0]),
        ("A B +\nB NA -\n", [1, 1], [1, -1]),
        ("A;B;0,5\nB;NA;-2\n", [0.5, 2], [1, -1]),
        ("up,down,strength\nA,B,3\nB,NA,4\n", [3, 4], [0, 0]),
        ("Cause-Effect\tCause\tEffect\nA-B\tA\tB\nB-NA\tB\tNA\n", [1, 1], [0, 0]),
        ("Gene1,Gene2,Type\nA,B,+\nB,NA,-\n", [1, 1], [1, -1]),
        ("target\tregulator\tscore\tsign\tlag\nB\tA\t0.9\t-1\t2\nNA\tB\t0.8\t1\t1\n", [0.9, 0.8], [-1, 1]),
        ("A\tactivates\tB\nB\trepresses\tNA\n", [1, 1], [1, -1]),
        (
            "#BioGRID Interaction ID\tOfficial Symbol Interactor A\tOfficial Symbol Interactor B\tScore\n"
            "103\tA\tB\t-\n117\tB\tNA\t0.3\n",
            [1, 1],
            [0, 0],
        ),
    ],
)
def test_edge_lists(write, text, weights, signs):
    expected = {"regulator": ["A", "B"], "target": ["B", "NA"], "weight": weights, "sign": signs}
    assert read_edge_list(write("edges.txt", text)).to_dict("list") == expected


def test_a_slip_in_the_first_edge_is_not_taken_for_a_header(write):
    with pytest.raises(InputError, match="line 1"):
        read_edge_list(write("edges.txt", "A,B,high\nB,C,1\nA,C,2\n"))


def test_priors_are_matched_and_made_distinct(read):
    table, prior = "gene,0,1\nA,1,2\nB,2,1\nC,0,1\n", "a,b,1\nA,B,3\nA,A,1\nA,X,1\nB,C,0\n"
    assert read(table, prior=prior).prior.to_numpy().tolist() == [[0, 1, 3]]
    assert read(table, prior=prior, prior_undirected=True).prior.to_numpy().tolist() == [[0, 1, 3], [1, 0, 3]]


def test_names_match_exactly_before_loosely():
    known = ["dl", "Dl", "TP53", "ENSG01.7"]
    assert match_names(["Dl", "dl", "DL", "tp53", "ENSG01", "x"], known).tolist() == [1, 0, -1, 2, 3, -1]


def test_tables_and_matrices(write):
    path = write("table.csv", "snp;s1;s2\n007;0,5;NA\n")
    assert read_text_table(path).to_dict("list") == {"snp": ["007"], "s1": ["0,5"], "s2": ["NA"]}
    assert read_text_table(path, header=False)[0].tolist() == ["snp", "007"]
    np.testing.assert_array_equal(read_matrix(path).loc["007", ["s1", "s2"]], [0.5, np.nan])
