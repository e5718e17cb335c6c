import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from tests.methods import published_bets

TIGHT = {"tol": 1e-13, "max_iter": 200_000}
GENES = [f"g{index}" for index in range(7)]


@pytest.fixture
def copies(tmp_path):
    """Real data and two shuffled copies, as arrays and as the original program's files."""
    random = np.random.default_rng(3)
    real = random.normal(size=(3, 13, len(GENES)))
    for t in range(1, 13):
        real[:, t, 1:4] += 0.9 * real[:, t - 1, :3]
    arrays = {"real": real, "first": random.permuted(real, axis=1), "second": random.permuted(real, axis=1)}
    for name, replicates in arrays.items():
        for index, values in enumerate(replicates):
            table = pd.DataFrame(values.T, GENES, [f"t{t}_rep{index}" for t in range(13)])
            table.to_csv(tmp_path / f"{name}{index}.txt", sep="\t", index_label="gene")
        (tmp_path / f"{name}.txt").write_text("".join(f"{name}{index}.txt\n" for index in range(3)))
    files = [tmp_path / "real.txt", "--permuted", tmp_path / "first.txt"]
    return arrays, [*files, "--second-permuted", tmp_path / "second.txt", "--preset", "paper"]


def as_matrix(edges, column):
    table = edges.pivot(index="regulator", columns="target", values=column)
    return table.reindex(index=GENES, columns=GENES).fillna(0).to_numpy(float)


@pytest.mark.parametrize(
    ("estimator", "options", "lag"),
    [
        (ElasticNet(0.1, l1_ratio=0.3, **TIGHT), ["--alpha", 0.1, "--l1-ratio", 0.3], 2),
        (Lasso(0.05, **TIGHT), ["--penalty", "lasso", "--alpha", 0.05], 1),
        (Ridge(10.0), ["--penalty", "ridge", "--alpha", 10], 3),
    ],
)
def test_matches_the_plain_reference(bets, tmp_path, copies, estimator, options, lag):
    arrays, arguments = copies
    bets("run", *arguments, *options, "--lag", lag, "--bootstraps", 12, "--out", tmp_path / "run")
    edges = pd.read_parquet(tmp_path / "run/edges.parquet")

    real, first, second = (published_bets.design(values, lag) for values in arrays.values())
    frequency, mean, lags = published_bets.frequencies(estimator, real, first, 12)
    null, _, _ = published_bets.frequencies(estimator, second, first, 12)
    np.testing.assert_allclose(as_matrix(edges, "frequency"), frequency)
    np.testing.assert_allclose(as_matrix(edges, "coefficient"), mean, atol=1e-7)
    np.testing.assert_array_equal(as_matrix(edges, "lag"), lags * (frequency > 0))
    np.testing.assert_array_equal(as_matrix(edges, "sign"), np.sign(mean))
    cutoffs = np.unique(frequency[frequency > 0])
    cutoff = min(
        c for c in cutoffs if (null >= c).sum() / ((null >= c).sum() + (frequency >= c).sum()) <= 0.2
    )
    np.testing.assert_array_equal(as_matrix(edges, "significant"), frequency >= cutoff)
    assert json.loads((tmp_path / "run/summary.json").read_text())["threshold"] == pytest.approx(cutoff)


@pytest.mark.parametrize(
    ("penalty", "estimator", "points"),
    [
        ("enet", ElasticNet(0.1, l1_ratio=0.5, **TIGHT), 25),
        ("lasso", Lasso(0.1, **TIGHT), 6),
        ("ridge", Ridge(10), 12),
    ],
)
def test_tuning_is_exact_leave_one_out(bets, tmp_path, copies, penalty, estimator, points):
    arrays, arguments = copies
    bets("preprocess", *arguments, "--penalty", penalty, "--out", tmp_path / "run")
    bets("tune", tmp_path / "run")
    tuning = pd.read_parquet(tmp_path / "run/tuning.parquet").set_index(["alpha", "l1_ratio"])

    responses, predictors = published_bets.design(arrays["real"], 2)
    predicted = cross_val_predict(
        estimator, predictors.reshape(len(responses), -1), responses, cv=LeaveOneOut()
    )
    assert len(tuning) == points
    point = (estimator.alpha, getattr(estimator, "l1_ratio", 0.0))
    assert tuning.mse[point] == pytest.approx(np.mean((predicted - responses) ** 2), rel=1e-7)


def test_single_fit_and_one_gene(bets, tmp_path, copies):
    arrays, arguments = copies
    bets("run", *arguments, "--method", "enet", "--alpha", 0.1, "--l1-ratio", 0.5, "--out", tmp_path / "run")
    real, first, _ = (published_bets.design(values, 2) for values in arrays.values())
    kept = published_bets.network(ElasticNet(0.1, l1_ratio=0.5, **TIGHT), real, first, np.arange(33))

    network = pd.read_csv(tmp_path / "run/network.tsv", sep="\t")
    np.testing.assert_allclose(as_matrix(network, "score"), np.abs(kept).max(axis=0), atol=1e-7)
    strongest = bets("fit-gene", tmp_path / "run", "--gene", "g2").stdout.splitlines()[1].split("\t")
    assert strongest[:3] == ["g1", "g2", "1"]
    assert float(strongest[3]) == pytest.approx(kept[0, 1, 2], abs=1e-7)


def test_reproduces_the_original_program(bets, tmp_path, public_data):
    given, expected = public_data / "original-bets/input", public_data / "original-bets/expected"
    bets(
        *("run", given / "reps.txt", "--preset", "paper", "--bootstraps", 100, "--out", tmp_path / "run"),
        *("--permuted", given / "reps-rand.txt", "--second-permuted", given / "reps-urand.txt"),
    )
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert (summary["alpha"], summary["l1_ratio"]) == (0.001, 0.3)

    tuning = pd.read_parquet(tmp_path / "run/tuning.parquet").set_index(["alpha", "l1_ratio"])
    for row in pd.read_csv(expected / "cross-validation.tsv", sep="\t").itertuples():
        point = tuple(round(float(part), 6) for part in row.hyper.strip("()").split(","))
        assert tuning.mse[point] == pytest.approx(row.mse_avg, rel=0.005)

    ours = pd.read_parquet(tmp_path / "run/edges.parquet").set_index(["regulator", "target"]).frequency
    theirs = pd.read_csv(expected / "bootstrap-network.tsv", sep="\t").set_index(["Cause", "Effect"])
    difference = ours.sub(theirs["Bootstrap:Freq"].rename_axis(ours.index.names), fill_value=0)
    assert difference.abs().max() <= 0.02 + 1e-9
