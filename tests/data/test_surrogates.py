from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bets_cli.data.surrogates import choose_surrogates
from bets_cli.data.timecourse import Prepared, Series, TimeCourse
from bets_cli.simulate.kinds import simulate


def surrogates_of(course, kind="exchange"):
    genes = np.arange(len(course.genes))
    return choose_surrogates(Prepared(course, genes, genes), kind, 3, seed=0)


def autocorrelation(values):
    centred = values - values.mean(axis=0)
    return (centred[1:] * centred[:-1]).sum(axis=0) / (centred**2).sum(axis=0)


@given(
    st.lists(
        st.tuples(st.sampled_from("abcd"), st.sets(st.integers(0, 12), min_size=3)), min_size=1, max_size=6
    )
)
def test_any_design_gets_surrogates_of_its_own_shape(design):
    random = np.random.default_rng(0)
    series = [
        Series(condition, str(index), np.array(sorted(times), float), random.normal(size=(len(times), 4)))
        for index, (condition, times) in enumerate(design)
    ]
    course = TimeCourse(tuple("wxyz"), tuple(series))
    surrogates = surrogates_of(course)
    assert 1 <= surrogates.count <= 3
    for number in range(1, surrogates.count + 1):
        values = surrogates.make(number).stacked()
        assert values.shape == course.stacked().shape
        assert np.isfinite(values).all()
        np.testing.assert_array_equal(values, surrogates.make(number).stacked())


@pytest.mark.parametrize("replicates", [2, 3, 8])
def test_every_series_gets_another_replicates_regulators(replicates):
    course = simulate("null", genes=5, series=replicates, conditions=2).course
    surrogates = surrogates_of(course)
    assert surrogates.count == min(3, replicates - 1)
    for index, own in enumerate(course.series):
        copies = [surrogates.make(k + 1).series[index].values for k in range(surrogates.count)]
        donors = {
            series for series in course.series for copy in copies if np.array_equal(copy, series.values)
        }
        assert len(donors - {own}) == surrogates.count
        assert {donor.condition for donor in donors} == {own.condition}


@pytest.mark.parametrize(("genes", "points"), [(200, 21), (10, 200)])
def test_a_lone_series_keeps_trend_and_autocorrelation(genes, points):
    course = simulate("null", genes=genes, series=1, points=points, shared_response=True).course
    real, copy = course.stacked(), surrogates_of(course).make(1).stacked()
    np.testing.assert_allclose(copy.std(axis=0), real.std(axis=0))
    assert np.abs(autocorrelation(copy) - autocorrelation(real)).mean() < 0.06
    halves = [
        np.diff([half.mean(axis=0) for half in np.array_split(values, 2)], axis=0) for values in (real, copy)
    ]
    assert np.corrcoef(*halves)[0, 1] > 0.95
    assert np.corrcoef(np.diff(real, axis=0).ravel(), np.diff(copy, axis=0).ravel())[0, 1] < 0.6


def test_distinct_perturbations_are_exchanged_but_doses_are_not():
    course = simulate("null", genes=60, series=3, conditions=4, shared_response=True).course
    assert "another condition" in surrogates_of(course).description
    assert "another replicate" in surrogates_of(course, "replicates").description

    noise = simulate("null", genes=60, series=3, conditions=4).course
    response = np.outer(np.linspace(0, 1, 12), np.random.default_rng(0).normal(size=60))
    doses = [
        replace(series, values=series.values + index // 3 * response)
        for index, series in enumerate(noise.series)
    ]
    assert "another replicate" in surrogates_of(replace(noise, series=tuple(doses))).description


def test_shuffling_keeps_each_genes_values_within_its_series():
    course = simulate("null", genes=30, series=2).course
    for own, copy in zip(course.series, surrogates_of(course, "shuffle").make(1).series, strict=True):
        np.testing.assert_array_equal(np.sort(copy.values, axis=0), np.sort(own.values, axis=0))
        assert autocorrelation(copy.values).mean() < 0.1 < autocorrelation(own.values).mean()
