"""Real files, read as their sources describe them."""

import pandas as pd
import pytest

from bets_cli.data.prepare import prepare
from bets_cli.data.settings import AS_GIVEN, DataSettings
from tests.data.courses import design, says

FLY = [0.5, 1, 2, 3, 4, 5, 6, 8, 12, 24]


@pytest.mark.parametrize(
    ("name", "options", "genes", "times", "first_value"),
    [
        (
            "fission_counts.csv",
            {"samples": "fission_samples.csv"},
            300,
            [[0, 15, 30, 60, 120, 180]] * 6,
            None,
        ),
        ("salmonella_write_table.csv", {}, 300, [[0, 10, 20, 60]] * 3, 119),
        (
            "drosophila_cpm.txt",
            {"sample_pattern": "(?P<replicate>.)_C_(?P<time>.+)"},
            37,
            [FLY, FLY, FLY[:2] + FLY[4:]],
            422.210910074749,
        ),
        ("circadian_repeated_times.csv", {}, 5, [list(range(0, 48, 3))] * 3, -0.3452829),
        ("circadian_missing_time.txt", {}, 20, [list(range(20, 63, 6))], 100.2),
        ("gnw_decimal_comma.tsv", {}, 16, [list(range(0, 1101, 20))] * 10, 0.7883041),
        ("GSE3431_series_matrix.txt", {"times": "order"}, 300, [list(range(36))], 0.055618618),
    ],
)
def test_as_saved(public_data, monkeypatch, name, options, genes, times, first_value):
    monkeypatch.chdir(public_data / "as-saved")
    prepared = prepare(DataSettings(input=name, **AS_GIVEN, **options), 2)
    assert (len(prepared.course.genes), [own for *_, own in design(prepared)]) == (genes, times)
    first_value = first_value or pd.read_csv(name, float_precision="round_trip")["mut_0_r1"][0]
    assert prepared.course.stacked()[0, 0] == first_value


def test_a549_with_its_sheet(public_data):
    folder = public_data / "a549"
    course = prepare(DataSettings(input=folder / "reps.txt", samples=folder / "samples.tsv"), 2).course
    assert [series.condition for series in course.series] == ["exposure"] * 4 + ["withdrawal"] * 3
    assert course.series[-1].times.tolist() == [0, 0.5, *range(1, 9), 10, 12]
    last = pd.read_csv(folder / "withdrawal_rep3.txt", sep="\t", index_col=0, float_precision="round_trip")
    assert (course.series[-1].values == last.T.to_numpy()).all()


def test_benchmarks_keep_their_genes_and_get_the_right_transform(public_data):
    paths = list(public_data.rglob("*timeseries.tsv"))
    assert paths
    for path in paths:
        prepared = prepare(DataSettings(input=path), 2)
        is_logged = path.parent.name in ("hela9", "yeast-cell-cycle")
        assert says(prepared, "Transform: none" if is_logged else "square root"), path
        assert not says(prepared, "Dropped"), path
