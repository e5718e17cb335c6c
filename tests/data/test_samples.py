"""Times, and how samples become series."""

import pytest

from bets_cli.data.design import row_count
from bets_cli.data.read.times import parse_time
from tests.data.courses import design, first_gene, numbered, says


@pytest.mark.parametrize(
    ("text", "time"),
    {
        "0.5": (0.5, None), "0_5": (0.5, None), "T12": (12, None), "ZT4": (4, None), "X30": (30, None),
        "30min": (30, "min"), "2 Hours": (2, "h"), "1,5h": (1.5, "h"), "00h30m": (0.5, "h"),
        "1:30": (1.5, "h"), "Day8": (8, "d"), "D-1": (-1, "d"), "24hpi": (24, "h"), "-15 min": (-15, "min"),
        "early": None, "S1": None, "2020-01-02": None, "1-2h": None, "": None,
    }.items(),
)  # fmt: skip
def test_time_spellings(text, time):
    assert parse_time(text) == time


def test_mixed_units_out_of_order(read):
    prepared = read(numbered(["2h", "0", "Day1", "30min", "1 h"]))
    assert (design(prepared), prepared.course.time_unit) == ([("all", "1", [0, 0.5, 1, 2, 24])], "h")
    assert first_gene(prepared) == [[1, 3, 4, 0, 2]]


@pytest.mark.parametrize(
    ("header", "series"),
    [
        ("0,0,3,3,6,6", [[0, 2, 4], [1, 3, 5]]),
        ("X0,X0.1,X3,X3.1,X6,X6.1", [[0, 2, 4], [1, 3, 5]]),
        ("0,0.1,0.2,1,2", [[0, 1, 2, 3, 4]]),
        ("0,3,6,0,6,0,3,6", [[0, 1, 2], [3, 4], [5, 6, 7]]),
        ("wt_0h_rep2,wt_1h_rep2,ko_0h_rep2,ko_1h_rep2,ko_0h_rep10,ko_1h_rep10", [[2, 3], [4, 5], [0, 1]]),
    ],
)
def test_series_from_the_header(read, header, series):
    assert first_gene(read(numbered(header.split(",")))) == series


def test_dream_series_restart_where_time_stops_increasing(read):
    rows = [f"{time};{row},5;1" for row, time in enumerate(["0", "500", "1.000", "0", "500", "750", "1.000"])]
    prepared = read("\n".join(["Time;A;B", *rows]))
    assert [times for *_, times in design(prepared)] == [[0, 500, 1000], [0, 500, 750, 1000]]


def with_sheet(read, header, rows, **settings):
    names = [f"s{number}" for number in range(len(rows))]
    sheet = [f"sample,{header}", *reversed([f"{name},{row}" for name, row in zip(names, rows, strict=True)])]
    return read(numbered(names), samples="\n".join(sheet), **settings)


def test_without_replicates_samples_pair_by_name_and_the_account_says_so(read):
    prepared = with_sheet(read, "hour", ["0", "0", "1", "1", "2"])
    assert first_gene(prepared) == [[0, 2, 4], [1, 3]]
    assert says(prepared, "in the order of their names")


def test_an_unknown_column_keeps_its_series_apart(read):
    assert first_gene(with_sheet(read, "hour,flask", ["0,a", "0,b", "1,b", "1,a"])) == [[0, 3], [1, 2]]


def test_columns_that_name_the_sample_or_its_time_are_no_conditions(read):
    rows = ["0,t0,m1", "0,t0,m2", "1,t1,m3", "1,t1,m4"]
    assert design(with_sheet(read, "day,group,animal", rows)) == [("all", "1", [0, 1]), ("all", "2", [0, 1])]


def test_genotypes_that_differ_in_letter_case_stay_apart(read):
    assert with_sheet(read, "day,genotype", ["0,AA", "1,AA", "0,Aa", "1,Aa"]).course.conditions == [
        "AA",
        "Aa",
    ]


@pytest.mark.parametrize("control", ["untreated", "T0", ""])
def test_a_shared_control(read, control):
    rows = [f"0,{control},1,0", f"0,{control},2,0", "1,dex,2,1", "1,dex,1,1", "1,lps,1,2"]
    rows += ["2,dex,1,1", "2,dex,2,1"]
    prepared = with_sheet(read, "time,treatment,rep,stimulus", rows)
    assert first_gene(prepared) == [[0, 3, 5], [1, 2, 6], [0, 4]]
    assert prepared.course.series[2].stimulus.tolist() == [2, 2]
    assert says(prepared, "shared control")


def test_each_genotype_starts_from_its_own_control(read):
    prepared = with_sheet(read, "time,genotype,treatment", ["0,wt,none", "0,ko,none", "1,wt,dex", "1,ko,dex"])
    assert first_gene(prepared) == [[1, 3], [0, 2]]


@pytest.mark.parametrize(
    ("first", "series"), [("mock", [[0, 1, 2], [0, 3, 4]]), ("mut", [[0, 1, 2], [3, 4]])]
)
def test_a_full_series_lends_its_start_only_if_it_is_a_control(read, first, series):
    rows = [f"0,{first}", f"1,{first}", f"2,{first}", "1,virus", "2,virus"]
    assert first_gene(with_sheet(read, "time,condition", rows)) == series


@pytest.mark.parametrize(
    ("holes", "series", "rows"),
    [("bridge", [[5, 6, 7, 8]], 7), ("fill", [[5, 6, 6.5, 7, 8]], 8), ("split", [[5, 6], [7, 8]], 6)],
)
def test_holes(read, holes, series, rows):
    prepared = read(numbered(["0", "1", "2", "3", "4", "0", "1", "3", "4"]), holes=holes)
    assert (first_gene(prepared)[1:], row_count(prepared.course, 1)) == (series, rows)
    assert says(prepared, "2 lacks 2")


def test_choosing_conditions_and_dropping_samples(read):
    rows = [f"{time},{condition}" for condition in "abc" for time in range(3)]
    prepared = with_sheet(read, "time,condition", rows, conditions="A,c", drop_samples=["s0"])
    assert first_gene(prepared) == [[1, 2], [6, 7, 8]]
    sheet = "sample,time\na,0\nb,1\nfailed,2\n"
    assert first_gene(read(numbered(["a", "blank1", "b"]), samples=sheet, drop_samples="blank*,failed")) == [
        [0, 2]
    ]


def test_merging(read):
    rows = ["0,1,L1", "0,1,L2", "1,1,L1", "1,1,L2"]
    assert first_gene(with_sheet(read, "time,rep,lane", rows, merge_samples="sum")) == [[1, 5]]
    table = "gene,0,1\nA,1,2\nB,0,1\nA,3,NA\n"
    assert first_gene(read(table, merge_genes="mean")) == [[2, 2]]
    assert first_gene(read(table, merge_genes="sum")) == [[4, 4]]


def test_a_series_too_short_for_the_lag_is_dropped_aloud(read):
    prepared = read(numbered(["0", "1", "2", "0", "1"]), lag=2)
    assert first_gene(prepared) == [[0, 1, 2]]
    assert says(prepared, "too short for lag 2")
