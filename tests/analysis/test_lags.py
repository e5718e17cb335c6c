"""`bets lags`."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.stattools import ccf

from bets_cli.analysis.lags import Criteria, cross_correlation, estimate_lags
from bets_cli.data.timecourse import Series, TimeCourse
from tests.methods.granger_data import delayed, dream_table


@given(points=st.integers(2, 40), seed=st.integers(0, 1000))
def test_cross_correlation_is_statsmodels(points, seed):
    regulator, target = np.random.default_rng(seed).normal(size=(2, points, 1))
    expected = ccf(target[:, 0], regulator[:, 0], adjusted=False)
    np.testing.assert_allclose(cross_correlation(regulator, target)[:, 0], expected, atol=1e-9)


def pulses(times):
    """G1 follows G0 by 20 minutes, and G2 falls 10 minutes after it. G3 is noise."""
    starts = np.array([[60.0], [70], [80]])
    first, second, third = (np.exp(-(((times - starts - delay) / 15) ** 2)) for delay in (0, 20, 10))
    noise = np.random.default_rng(1).normal(size=first.shape)
    return dream_table(np.stack([first, second, -third, noise], axis=2), times)


def lags_of(bets, table, folder, *options):
    table.to_csv(folder / "data.tsv", sep="\t", index=False)
    (folder / "known.tsv").write_text("G0\tG1\t+\ng0\tG2\t-\nG0\tG3\t+\nG0\tG9\t+\n")
    bets("preprocess", folder / "data.tsv", "--method", "pairwise", "--out", folder / "run")
    result = bets("lags", folder / "run", "--edges", folder / "known.tsv", "--json", *options)
    return pd.DataFrame(json.loads(result.stdout)["lags"])


def test_even_times(bets, tmp_path):
    found = lags_of(bets, pulses(10.0 * np.arange(30)), tmp_path)
    np.testing.assert_array_equal(found.lag, [2, 1, np.nan])
    np.testing.assert_array_equal(found.delay, [20, 10, np.nan])
    assert list(found.series) == [3, 3, 0]
    assert found.correlation[0] > 0.9 > -0.9 > found.correlation[1]


@pytest.mark.parametrize("options", [[], ["--delays", "0,10,20,30,60", "--tolerance", 3]])
def test_uneven_times(bets, tmp_path, options):
    times = np.array([0, 30, 40, 50, 60, 70, 80, 90, 100, 110, 130, 160, 200.0])
    np.testing.assert_array_equal(lags_of(bets, pulses(times), tmp_path, *options).delay, [20, 10, np.nan])


def test_noise_gets_a_delay_at_the_stated_level():
    random, times = np.random.default_rng(0), np.array([0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 16, 20.0])
    edge = pd.DataFrame({"regulator": [0], "target": [1], "sign": [0]})

    def delay():
        course = TimeCourse(("a", "b"), (Series("all", "1", times, random.normal(size=(13, 2))),))
        return estimate_lags(course, edge, Criteria(0.5, 0.1)).delay[0]

    assert 0.02 < np.isfinite([delay() for _ in range(400)]).mean() < 0.08


def test_a_runs_own_edges(bets, tmp_path):
    dream_table(delayed(points=30)).to_csv(tmp_path / "data.tsv", sep="\t", index=False)
    bets("run", tmp_path / "data.tsv", "--method", "pairwise", "--out", tmp_path / "run")
    bets("lags", tmp_path / "run", "--top", 1, "--max-sign-changes", 1)
    [edge] = pd.read_csv(tmp_path / "run" / "lags.tsv", sep="\t").itertuples()
    assert (edge.regulator, edge.target, edge.lag, edge.peak_lag) == ("G0", "G1", 2, 2)
    assert "--delays" in bets("lags", tmp_path / "run", "--top", 1, "--delays", "500", status=2).stderr
    assert "--delays" in bets("lags", tmp_path / "run", "--delays", "soon", status=2).stderr
