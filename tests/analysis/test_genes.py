from pathlib import Path

import pandas as pd
import pytest

from bets_cli.analysis.genes import Genes
from bets_cli.errors import InputError

NAMES = pd.Index(["ENSG00000170345.9", "ENSG00000177606.6"])


@pytest.mark.parametrize(
    "text",
    [
        "Gene stable ID,Gene type,Gene name\nENSG00000177606,coding,JUN\nENSG00000170345,coding,FOS\n",
        "ENSG00000170345.12\tFOS\nENSG00000177606.8\tJUN\n",
        "\tid\tSYMBOL\tGENENAME\n1\tensg00000170345\tFOS\tlong\n2\tensg00000177606\tJUN\tlonger\n",
    ],
)
def test_mapping_tables_as_biomart_awk_and_r_write_them(tmp_path, text):
    (tmp_path / "map.txt").write_text(text)
    genes = Genes.read(NAMES, tmp_path / "map.txt")
    assert list(genes.labels) == ["FOS", "JUN"]
    assert list(genes.find(["Jun", "ENSG00000170345", "MYC"])) == [1, 0, -1]


def test_an_unclear_mapping_is_refused_until_its_column_is_named(tmp_path):
    path = tmp_path / "map.tsv"
    path.write_text(f"id\thuman\tmouse\n{NAMES[0]}\tFOS\tFos\n")
    with pytest.raises(InputError, match="--symbol-column"):
        Genes.read(NAMES, path)
    assert list(Genes.read(NAMES, path, "Mouse").labels) == ["Fos", NAMES[1]]
    with pytest.raises(InputError, match="does not name the run's genes"):
        Genes.read(pd.Index(["G1"]), path)


def test_the_row_with_the_exact_spelling_is_taken():
    assert Genes.read(pd.Index(["Dl"])).find_rows(["dl", "Dl"], Path("fly.tsv")).to_dict() == {"Dl": 1}
