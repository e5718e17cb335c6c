import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import kstest
from statsmodels.stats.multitest import multipletests

from bets_cli.analysis.eqtl import trans_eqtls
from bets_cli.errors import InputError


def cohort(random, genes, samples=120, variants_a_gene=3):
    """Dosages, expression and covariates with no eQTL, though ancestry drives both of the first two."""
    people = [f"P{index}" for index in range(samples)]
    covariates = pd.DataFrame(random.normal(size=(3, samples)), ["ancestry", "age", "depth"], people)
    variants = [f"{gene}_v{k}" for gene in genes for k in range(variants_a_gene)]
    frequency = 0.3 + 0.15 * np.tanh(covariates.loc["ancestry"].to_numpy())
    dosages = pd.DataFrame(random.binomial(2, frequency, (len(variants), samples)), variants, people)
    levels = random.normal(size=(len(genes), 3)) @ covariates.to_numpy() + random.normal(
        size=(len(genes), samples)
    )
    return dosages, pd.DataFrame(levels, list(genes), people), covariates


def pairs_to_test(random, genes, count):
    ends = [(first, second) for first in genes for second in genes if first != second]
    chosen = [ends[index] for index in random.choice(len(ends), count, replace=False)]
    rows = [(first, second, f"{first}_v{k}") for first, second in chosen for k in range(3)]
    return pd.DataFrame(rows, columns=["regulator", "target", "variant"])


GENES = [f"g{index}" for index in range(40)]


def test_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    dosages, expression, covariates = cohort(random, GENES)
    batch = np.arange(120) % 2
    redundant = pd.concat(
        [covariates, pd.DataFrame([batch, 1 - batch, batch * 0], columns=covariates.columns)]
    )
    found = trans_eqtls(
        pairs_to_test(random, GENES, 30), dosages, expression, redundant, permutations=2
    ).tests
    assert len(found) == 90
    for row in found.itertuples():
        columns = np.column_stack([dosages.loc[row.variant], covariates.T, batch, np.ones(120)])
        fit = sm.OLS(expression.loc[row.target].to_numpy(), columns).fit()
        assert (row.slope, row.t, row.p_value) == pytest.approx(
            (fit.params[0], fit.tvalues[0], fit.pvalues[0])
        )
    np.testing.assert_allclose(found["p_adjusted"], multipletests(found["p_value"], method="fdr_bh")[1])


def test_null_data_gives_uniform_p_values_and_few_discoveries():
    random = np.random.default_rng(1)
    found = [
        trans_eqtls(pairs_to_test(random, GENES, 100), *cohort(random, GENES), permutations=20)
        for _ in range(60)
    ]
    assert kstest(np.concatenate([one.tests["p_value"] for one in found]), "uniform").pvalue > 0.01
    assert np.mean([one.tests["q_value"].min() <= 0.2 for one in found]) <= 0.3
    quantiles = pd.concat(one.quantiles for one in found).groupby("expected").mean()
    np.testing.assert_allclose(quantiles["null"], quantiles.index, atol=0.01)


def test_finds_planted_effects():
    random = np.random.default_rng(2)
    dosages, expression, covariates = cohort(random, GENES, samples=250)
    tests = pairs_to_test(random, GENES, 300)
    planted = tests.drop_duplicates("target").head(20)
    expression.loc[planted["target"]] += 0.6 * dosages.loc[planted["variant"]].to_numpy()
    found = trans_eqtls(tests, dosages, expression, covariates).tests.query("q_value <= 0.1")
    assert len(found.merge(planted)) == 20
    assert len(found) <= 26


def test_too_many_covariates_are_refused():
    random = np.random.default_rng(3)
    with pytest.raises(InputError, match="too few"):
        trans_eqtls(pairs_to_test(random, GENES, 5), *cohort(random, GENES, samples=5))


@pytest.fixture
def study(bets, make_run, tmp_path):
    """g0 -> g1 is real. Each gene has variants 20,001 before it, inside it and 20,000 after it."""
    dosages, expression, covariates = cohort(np.random.default_rng(4), GENES[:4])
    expression.loc["g1"] += dosages.loc["g0_v2"]
    genes = pd.DataFrame(
        {"chr": ["chr1", "chr2", "chr3", "chr1"], "start": [10**6] * 3 + [1_500_000]}, GENES[:4]
    )
    genes["end"] = genes["start"] + 5000
    positions = (genes["start"].to_numpy()[:, None] + [-20_001, 10, 25_000]).ravel()
    variants = pd.DataFrame({"chr": np.repeat([1, 2, 3, 1], 3), "pos": positions}, dosages.index)
    run = make_run([("g0", "g2"), ("g0", "g1"), ("g0", "g3"), ("g2", "g3")], GENES[:4])
    tables = {"genotypes": dosages, "expression": expression, "covariates": covariates}
    tables |= {"gene-positions": genes, "variant-positions": variants}

    def command(*options, status=0, **changed):
        for name, table in (tables | changed).items():
            if table is not None:
                table.to_csv(tmp_path / f"{name}.tsv", sep="\t", index_label="id", na_rep="NA")
                options += (f"--{name}", tmp_path / f"{name}.tsv")
        result = bets("eqtl", run, "--json", "--plot", "none", *options, status=status)
        return result.stderr if status else pd.DataFrame(json.loads(result.stdout)["tests"])

    return command, tables, run


def test_command_finds_variants_by_position_and_skips_those_near_the_target(study):
    command, _, run = study
    found = command("--plot", "svg")
    assert found.loc[0, ["regulator", "target", "variant", "significant"]].tolist() == [
        "g0",
        "g1",
        "g0_v2",
        True,
    ]
    expected = {(f"{a}_v{k}", b) for a, b in [("g0", "g1"), ("g0", "g2"), ("g2", "g3")] for k in (1, 2)}
    assert set(zip(found["variant"], found["target"], strict=True)) == expected
    assert "6 trans-eQTL tests" in (run / "eqtl/qq.svg").read_text()
    assert len(command("--trans-distance", 0)) == 8


def test_command_matches_samples_by_name_and_takes_given_variants(study):
    command, tables, _ = study
    expected = command()
    turned = {"covariates": tables["covariates"].T, "genotypes": tables["genotypes"].T}
    pd.testing.assert_frame_equal(
        command(expression=tables["expression"].iloc[::-1, ::-1], **turned), expected
    )
    cis = pd.DataFrame({"gene": ["g0"]}, ["g0_v2"])
    found = command(cis=cis, **{"gene-positions": None, "variant-positions": None})
    assert (len(found), found["p_value"][0]) == (3, pytest.approx(expected["p_value"][0]))


def test_command_fills_missing_dosages_and_refuses_other_faults(study):
    command, tables, _ = study
    dosages = tables["genotypes"].astype(float)
    dosages.loc["g0_v2", "P3"] = np.nan
    filled = dosages.fillna(dosages.loc["g0_v2"].mean())
    pd.testing.assert_frame_equal(command(genotypes=dosages), command(genotypes=filled))
    assert "-9 for g0_v2 in P3" in command(genotypes=dosages.fillna(-9), status=2)
    assert "no sample in common" in command(expression=tables["expression"].add_prefix("x"), status=2)
    assert "no value for" in command(covariates=tables["covariates"].mask(lambda table: table > 2), status=2)
    assert "--gene-positions" in command(**{"gene-positions": None}, status=2)
