"""Bad input ends in one message that names the file and the place, and leaves no run folder."""

import gzip

import pytest

from bets_cli.data.read import limits
from bets_cli.errors import InputError
from tests.data.courses import numbered

GOOD = "gene,0,1,2\nA,1,2,3\nB,3,1,2\n"
NAMED = numbered(["a", "b", "c"])
SHEET = "sample,time\na,0\nb,1\nc,2\n"


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (GOOD + "A,1,1,2\n", {}, "table.txt has duplicate genes: A.*--merge-genes"),
        (numbered("abb"), {"samples": SHEET}, "table.txt has duplicate samples: b"),
        (numbered("01223"), {}, "table.txt has duplicate samples: 2"),
        ("Time,A,B,A\n0,1,2,3\n1,2,3,4\n", {}, "duplicate genes: A"),
        ("gene,time,value\nA,0,1\nA,0,2\nB,0,1\nA,1,1\nB,1,1\n", {}, "duplicate genes: A"),
        (GOOD + "C,1,low,2\n", {}, r"table.txt, line 4 \(C\), column 1: 'low' is not a number"),
        (GOOD + "\nC,1,2,-Inf\n", {}, r"line 5 \(C\), column 2: the value is infinite"),
        (GOOD + "C,1", {}, "line 4.*cut off"),
        (GOOD + "C", {}, "line 4.*cut off"),
        (GOOD + "C,1,2,3,4\n", {}, "line 4: column 5 has a value but no heading"),
        (GOOD + ",1,2,3\n", {}, "line 4: no gene name"),
        ("gene\t0\t1\nA\t1,234\t5\nB\t6\t7\n", {}, "line 2.*decimals or thousands"),
        ("G1,5,2,9\nG2,1,2,3\nG3,3,2,1\n", {}, "no header"),
        ("A,B,C\n0.5,1,2\n0.7,2,3\n", {"times": "order"}, "no gene names"),
        ("", {}, "table.txt is empty"),
        ("\n \n", {}, "table.txt is empty"),
        ("gene,0,1,2\n", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x81", {}, "not a text file"),
        ("!series_matrix_table_begin\n" + GOOD, {}, "cut off"),
        ("gone.txt\n", {}, "table.txt lists gone.txt, which is not there"),
        (NAMED, {}, "table.txt gives no times.*--samples.*--times order"),
        (numbered(["t00", "t05", "t1", "t2"]), {}, "gives no times"),
        (numbered(["wt_0h", "wt_0_5h", "wt_1h", "wt_2h"]), {}, "gives no times"),
        (numbered(["0", "1", "two"]), {}, "two is not a time"),
        (NAMED, {"times": "0,1"}, "2 times, but .*table.txt has 3"),
        (NAMED, {"sample_pattern": r"(?P<time>\d)"}, "does not match a, b, c"),
        (NAMED, {"samples": SHEET.replace("c,", "x,")}, "only the table has c; only the sheet has x"),
        (NAMED, {"samples": SHEET + "d,3\n"}, "the table has a, b, c; only the sheet has d"),
        (NAMED, {"samples": SHEET + "c,3\n"}, "samples.txt has duplicate samples.*: c"),
        (NAMED, {"samples": SHEET.replace("1", "soon")}, "samples.txt, line 3, column time: 'soon' is not a"),
        (NAMED, {"samples": "sample,time\na,0\nb,30\nc,1h\n"}, "line 3.*'30' has no unit"),
        (NAMED, {"samples": SHEET.replace("time", "when")}, "--time-column one of sample, when"),
        (NAMED, {"samples": SHEET, "condition_column": "strain"}, "no column 'strain'"),
        (NAMED, {"samples": "sample,time,rep\na,0,1\nb,1,1\nc,1,1\n"}, "b, c are all .*--merge-samples"),
        (GOOD, {"lag": 3}, "3 time points, too few for lag 3"),
        (GOOD, {"regulators": "TP53\n"}, "regulators.txt names none.*TP53.*A, B"),
        (GOOD, {"prior": "X,Y\n"}, "prior.txt has no edge"),
        (GOOD, {"conditions": "wt"}, "no condition 'wt'"),
        (GOOD, {"drop_samples": "9"}, "matches no sample"),
        (GOOD, {"permuted": "gene,0,1\nA,1,2\nB,2,1\n"}, "permuted.txt has series of 2 points"),
        (GOOD, {"resample": "1e"}, "give a step"),
        (GOOD, {"resample": "0.000001"}, "the limit is 20,000"),
        (GOOD + "C,-3,1,2\n", {"transform": "log"}, "C is -3 in 0"),
        (GOOD + "C,NA,1,2\n", {"missing": "refuse"}, "C has no value in 0"),
    ],
)
def test_message(read, table, settings, message):
    with pytest.raises(InputError, match=message):
        read(table, **settings)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.parquet", "a.h5ad"])
def test_cut_off_binary_files(read, write, name):
    with pytest.raises(InputError, match=f"{name}.* cut off"):
        read(write(name, gzip.compress(GOOD.encode())[:-9]))


def test_limits(read):
    with pytest.raises(InputError, match="250,001 genes, and the limit is 250,000"):
        read("gene,0,1\n" + "".join(f"G{number},1,2\n" for number in range(limits.MAX_GENES + 1)))
    with pytest.raises(InputError, match="20,001 samples, and the limit is 20,000"):
        read("Time,A,B\n" + "".join(f"{time},1,2\n" for time in range(limits.MAX_SAMPLES + 1)))


def test_the_command_exits_2_and_leaves_nothing(bets, write, tmp_path):
    table = write("table.csv", GOOD + "C,1,low,2\n")
    result = bets("preprocess", table, "--out", tmp_path / "run", status=2)
    assert len(result.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [table]
