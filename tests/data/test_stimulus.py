from dataclasses import replace

import numpy as np
import pytest

from bets_cli.data.stimulus import resolve_stimulus, stimulus_columns
from bets_cli.errors import InputError
from bets_cli.simulate.kinds import simulate


@pytest.mark.parametrize("seed", range(2000, 2003))
def test_timing_is_found(seed):
    _, said = resolve_stimulus(simulate("kinetic", seed=seed).course, "auto")
    assert said == "A stimulus was found in the data, from time 0 to 300."


@pytest.mark.parametrize("kind", ["null", "var"])
def test_none_is_found_where_there_is_none(kind):
    course, said = resolve_stimulus(simulate(kind, series=8, points=20, seed=2000).course, "auto")
    assert "found absent" in said
    assert stimulus_columns(course, 1).size == 0


def test_a_given_window_covers_its_share_of_each_step():
    course, said = resolve_stimulus(simulate("null", series=2, points=5).course, "1:2.5")
    assert "given" in said
    np.testing.assert_array_equal(stimulus_columns(course, 1), np.kron(np.eye(2), [[0], [1], [0.5], [0]]))


def test_replicates_of_a_condition_share_a_column():
    course, _ = resolve_stimulus(simulate("null", conditions=3, series=2, points=3).course, "0:1")
    np.testing.assert_array_equal(stimulus_columns(course, 1), np.kron(np.eye(3), [[1], [0], [1], [0]]))


def test_the_sheet_wins_over_a_search_but_not_over_none():
    course = simulate("null", series=1, points=4).course
    course = replace(course, series=(replace(course.series[0], stimulus=np.array([0, 4.0, 2, 0])),))
    kept, said = resolve_stimulus(course, "auto")
    assert "sample sheet" in said
    np.testing.assert_array_equal(stimulus_columns(kept, 1), [[0], [1], [0.5]])
    assert stimulus_columns(resolve_stimulus(course, "none")[0], 1).size == 0


@pytest.mark.parametrize(
    ("setting", "message"), [("soon", "START:END"), ("3:1", "before"), ("50:60", "from 0 to 11")]
)
def test_bad_windows_are_refused(setting, message):
    with pytest.raises(InputError, match=message):
        resolve_stimulus(simulate("null").course, setting)
