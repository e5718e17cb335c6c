"""Transforms, filters, filling, resampling and covariates, against known truths and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import interpolate, stats

from bets_cli.data.prepare import prepare
from bets_cli.data.settings import AS_GIVEN, DataSettings
from bets_cli.simulate.kinds import simulate
from tests.data.courses import counts, design, first_gene, numbered, sample_sheet, says

SHEET = sample_sheet(["all"], 3, [0, 1, 2, 4, 6, 8, 12])
COUNTS, SIZES = counts(200, SHEET)
KINETIC = simulate("kinetic", genes=30, series=3, points=7).course.stacked().T
TABLES = {
    "library size": COUNTS,
    "Transform: log2": COUNTS / SIZES,
    "square root": pd.DataFrame(KINETIC, COUNTS.index[:30], SHEET.index),
    "Transform: none": np.log2(COUNTS + 1),
    "none, since": np.log2(COUNTS + 1) - 8,
}


def cleaned(table, sheet=SHEET, **options):
    return prepare(DataSettings(**options), 1, table, sheet)


@pytest.mark.parametrize("picked", TABLES)
@settings(max_examples=5)
@given(st.floats(1e-6, 1e6))
def test_the_automatic_transform_ignores_units(picked, factor):
    plain, scaled = cleaned(TABLES[picked]), cleaned(TABLES[picked] * factor)
    assert says(plain, picked) and says(scaled, picked)
    assert plain.course.genes == scaled.course.genes
    np.testing.assert_allclose(
        plain.course.z_scored().stacked(), scaled.course.z_scored().stacked(), atol=1e-6
    )


@pytest.mark.parametrize(("genes", "responding"), [(2000, 0.1), (200, 0.4), (12, 0.3)])
def test_size_factors_are_pulled_by_responding_genes_less_than_a_median_is(genes, responding):
    table, sizes = counts(genes, SHEET, responding=responding)
    prepared = cleaned(table + 1, pseudocount=0, filter_genes=False)
    logs = np.log(table + 1)
    ours = logs.iloc[0] - prepared.course.stacked()[:, 0] * np.log(2)
    median_of_ratios = logs.sub(logs.mean(axis=1), axis=0).median()
    assert np.std(ours - np.log(sizes)) < min(np.std(median_of_ratios - np.log(sizes)), 0.06)


def test_explicit_transforms(read):
    table = "gene,0,1,2\nA,1,4,16\nB,2,1,3\n"
    assert first_gene(read(table, transform="sqrt")) == [[1, 2, 4]]
    assert first_gene(read(table, transform="log")) == [[0, 2, 4]]
    assert first_gene(read(table, transform="log", pseudocount=1))[0][0] == 1


def test_default_filters(write):
    table = COUNTS + 10
    table.loc["silent"], table.loc["rare"] = 0, [0, 1, 2] * 7
    table.loc["late"] = 40 * (SHEET["time"] == 12)
    assert cleaned(table).course.genes[200:] == ("late",)
    assert cleaned(table, keep_genes=write("keep", "RARE")).course.genes[200:] == ("rare", "late")
    assert len(cleaned(table, **AS_GIVEN).course.genes) == 203


def test_filters_on_request(read):
    table = "gene,0,1,2\nlow,0,1,0\nflat,9,9.1,9\nup,5,6,9\ndown,9,5,1\n"
    assert read(table, min_level=1, min_samples=2).course.genes == ("flat", "up", "down")
    assert read(table, min_change=0.5).course.genes == ("low", "up", "down")
    assert read(table, most_variable=2).course.genes == ("up", "down")
    assert read(table, most_variable=2, keep_genes="flat").course.genes == ("flat", "up", "down")
    prepared = read(table, genes="down\nlow\nother\n", regulators="up\ndown\n")
    assert (prepared.course.genes, prepared.regulators.tolist()) == (("low", "down"), [1])
    assert says(prepared, "matched no gene: other") and says(prepared, "the filters dropped up")


def test_the_test_of_change_is_anova():
    table = np.log(COUNTS / SIZES + 1)
    p_values = stats.f_oneway(*(table[own.index] for _, own in SHEET.groupby("time")), axis=1).pvalue
    expected = tuple(table.index[stats.false_discovery_control(p_values) <= 0.1])
    assert cleaned(table, transform="none", change_fdr=0.1).course.genes == expected


def test_missing_values(read):
    table = "gene,0,1,4,5,6\nA,NA,2,NA,10,\nB,1,2,,3,\nC,,,,4,\nD,1,1,,2,\n"
    prepared = read(table)
    assert (prepared.course.genes, first_gene(prepared)) == (("A", "B", "D"), [[2, 2, 8, 10]])
    assert says(prepared, "Interpolated 1 sample") and says(prepared, "Filled 1 missing value")
    dropped = read(table, missing="drop")
    assert (dropped.course.genes, first_gene(dropped)) == (("B", "D"), [[1, 2, 3]])


def spline_of_least_gcv(times, values):
    """SciPy's own search for the penalty can stop at a local minimum."""

    def gcv(penalty):
        hat = interpolate.make_smoothing_spline(times, np.eye(len(times)), lam=penalty)(times)
        return np.sum((values - hat @ values) ** 2) / (len(times) - np.trace(hat)) ** 2

    return interpolate.make_smoothing_spline(times, values, lam=min(np.geomspace(1e-4, 1e3, 200), key=gcv))


@pytest.mark.parametrize("curve", ["linear", "cubic", "smoothing"])
def test_resampling(curve):
    times = np.array([0, 0.5, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 15, 16.5])
    values = np.sin(times / 2) + np.random.default_rng(1).normal(0, 0.15, len(times))
    table = pd.DataFrame([values, times], ["A", "B"], [f"{time}h" for time in times])
    (series,) = cleaned(table, None, resample="120min", interpolation=curve).course.series
    oracle = {
        "linear": lambda grid: np.interp(grid, times, values),
        "cubic": interpolate.make_interp_spline(times, values, bc_type="natural"),
        "smoothing": spline_of_least_gcv(times, values),
    }[curve]
    assert series.times.tolist() == list(range(0, 17, 2))
    np.testing.assert_allclose(
        series.values[:, 0], oracle(series.times), atol=0.01 if curve == "smoothing" else 1e-9
    )


def test_averaging_and_centring(read):
    table = numbered(["0", "1", "2", "0", "1"])
    averaged = read(table, average_replicates=True)
    assert (design(averaged), first_gene(averaged)) == ([("all", "all", [0, 1, 2])], [[1.5, 2.5, 2]])
    assert first_gene(read(table, centre="series")) == [[-1, 0, 1], [-0.5, 0.5]]
    np.testing.assert_allclose(
        read(table, centre="z-score").course.stacked()[:, 0], stats.zscore(range(5), ddof=1)
    )


def test_covariates_go_and_the_response_stays(write):
    random = np.random.default_rng(0)
    sheet = SHEET.assign(day=random.choice(["mon", "tue", "wed"], len(SHEET)))
    hidden = sheet["time"] / 10 + random.normal(size=len(sheet))
    response = np.outer([1, -2], sheet["time"])
    table = pd.DataFrame(
        response + np.outer([3, 1], hidden + 2 * (sheet["day"] == "tue")), ["A", "B"], sheet.index
    )
    covariates = write("sv.csv", hidden.rename("SV1")[::-1].to_csv())
    course = cleaned(table, sheet, transform="none", batch_column="day", covariates=covariates).course
    np.testing.assert_allclose(course.stacked() - course.stacked()[0], response.T, atol=1e-9)
