from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm

from bets_cli.analysis.plot_edge import fit_edge
from bets_cli.analysis.results import Results


def test_the_conditional_sign_can_oppose_the_raw_one(make_run):
    random = np.random.default_rng(0)
    values = random.normal(size=(4, 20, 3))
    cause, other, target = values.transpose(2, 0, 1)
    cause += 2 * other
    target[:, 1:] = 0.5 * cause[:, :-1] - 3 * other[:, :-1] + 0.1 * target[:, 1:]
    run = make_run([("cause", "target"), ("other", "target")], ["cause", "other", "target"], values=values)
    fit = fit_edge(Results(run), "cause", "target")
    expected = sm.OLS(target[:, 1:].ravel(), sm.add_constant(values[:, :-1].reshape(-1, 3))).fit()
    assert fit.raw_slope < 0 < fit.conditional_slope == pytest.approx(expected.params[1])
    points = fit.points.dropna()
    centred = points["cause"] - points["cause"].mean()
    np.testing.assert_allclose(points["residual"], expected.resid + expected.params[1] * centred, atol=1e-10)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_formats(bets, fitted, tmp_path, suffix, start):
    regulator, target = fitted.edges.iloc[0, :2]
    bets("plot-edge", fitted.run, regulator, target, "--out", tmp_path / f"edge.{suffix}")
    assert (tmp_path / f"edge.{suffix}").read_bytes().startswith(start)


def test_names_stay_text_and_an_unranked_pair_can_be_drawn(bets, awkward_run, awkward_genes, tmp_path):
    bets("plot-edge", awkward_run, awkward_genes[3], "<script>", "--out", tmp_path / "edge.svg")
    texts = list(ElementTree.parse(tmp_path / "edge.svg").getroot().itertext())
    assert f"{awkward_genes[3]} → <script>: not in the run's ranking" in texts


def test_mistakes_are_explained(bets, fitted, tmp_path):
    assert "Did you mean" in bets("plot-edge", fitted.run, "G1", "G22x", status=2).stderr
    assert "different genes" in bets("plot-edge", fitted.run, "G1", "G1", status=2).stderr
    assert "too short" in bets("plot-edge", fitted.run, "G1", "G2", "--lag", 30, status=2).stderr
    assert (
        ".svg" in bets("plot-edge", fitted.run, "G1", "G2", "--out", tmp_path / "edge.doc", status=2).stderr
    )
    assert not list(tmp_path.iterdir())
