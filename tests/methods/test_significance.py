import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bets_cli.methods.significance import fdr_curve

scores = st.lists(st.integers(0, 12).map(float), max_size=40).map(np.array)


@given(scores, st.lists(scores, max_size=4), st.integers(1, 4), st.sampled_from(["strict", "paper"]))
def test_q_value_is_the_least_fdr_of_any_cutoff_that_keeps_the_edge(real, blocks, surrogates, rule):
    null = np.concatenate([[], *blocks])

    def fdr(cutoff):
        reals, nulls = (real >= cutoff).sum(), (null >= cutoff).sum()
        return (
            (1 + nulls) / (surrogates * reals) if rule == "strict" else nulls / (nulls + surrogates * reals)
        )

    expected = [min(1, *(fdr(cutoff) for cutoff in real if cutoff <= score)) for score in real]
    assert fdr_curve(real, blocks, surrogates, rule).q_value(real) == pytest.approx(expected)


def test_noise_seldom_yields_an_edge():
    random = np.random.default_rng(0)
    curves = [fdr_curve(random.random(200), random.random((3, 200)), 3, "strict") for _ in range(500)]
    assert np.mean([curve.q_values.min() <= 0.2 for curve in curves]) < 0.15
