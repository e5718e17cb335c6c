import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics

from bets_cli.analysis.evaluate import evaluate, evaluate_ranking
from bets_cli.analysis.pairs import Pairs

GENES = list("abcde")
PAIRS = list(permutations(GENES, 2))
some_genes = st.lists(st.sampled_from(GENES), min_size=2, unique=True)


def frame(pairs, **columns):
    return pd.DataFrame(list(pairs), columns=["regulator", "target"]).assign(**columns)


@settings(max_examples=80)
@given(
    st.dictionaries(st.sampled_from(PAIRS), st.integers(-2, 3)),
    st.lists(st.sampled_from([*PAIRS, ("a", "a"), ("a", "unknown")]), min_size=3),
    some_genes,
    some_genes,
    st.booleans(),
)
def test_agrees_with_scikit_learn_on_ties_absent_pairs_and_gene_lists(
    scores, gold, regulators, targets, directed
):
    key = tuple if directed else frozenset
    allowed = [(first, second) for first, second in PAIRS if first in regulators and second in targets]
    candidates = list({key(pair) for pair in allowed})
    truth = [pair in set(map(key, gold)) for pair in candidates]
    assume(any(truth) and not all(truth))
    best = np.array(
        [max((s for pair, s in scores.items() if key(pair) == one), default=-9) for one in candidates]
    )
    edges = frame(scores, score=np.array(list(scores.values()), dtype=float))
    edges = edges.assign(sign=0, significant=edges["score"] >= 2)

    found = evaluate(edges, frame(gold), regulators, targets, directed=directed)
    assert found["pairs"] == len(candidates)
    assert found["aupr"] == pytest.approx(metrics.average_precision_score(truth, best))
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(truth, best))
    expected = metrics.precision_recall_fscore_support(truth, best >= 2, average="binary", zero_division=0)
    assert (found["precision"] or 0, found["recall"], found["f1"]) == pytest.approx(expected[:3])
    ranked = edges.sort_values("score", ascending=False)
    batches = [ranked[:2], ranked[2:7], ranked[7:]]
    assert evaluate_ranking(batches, frame(gold), Pairs(regulators, targets, directed)).scores == found


def test_early_precision_shares_out_a_tie_and_signs_count_among_true_significant_edges():
    edges = frame(PAIRS[:5], score=[3, 2, 2, 2, 1], sign=[1, 1, -1, 1, 1], significant=[True] * 4 + [False])
    found = evaluate(edges, frame([PAIRS[0], PAIRS[1], PAIRS[4]], sign=[1, -1, 1]), GENES)
    assert found["early_precision"] == pytest.approx((1 + 2 / 3) / 3)
    assert (found["sign_accuracy"], found["signs_compared"]) == (0.5, 2)


def test_intervals_cover_the_true_precision_when_errors_cluster_in_targets():
    random, genes = np.random.default_rng(0), [f"g{index}" for index in range(84)]
    edges = frame(
        [(first, second) for second in genes[4:] for first in genes[:4]], score=1.0, significant=True
    )
    covered = []
    for _ in range(120):
        gold = edges[random.random(len(edges)) < np.repeat(random.choice([0.2, 1.0], 80), 4)]
        low, high = evaluate(edges, gold, genes)["precision_interval"]
        covered.append(low <= 0.6 <= high)
    assert 0.89 <= np.mean(covered) < 1


def test_command_scores_a_real_run(bets, fitted, tmp_path):
    result = bets(
        "evaluate", fitted.run, "--gold", fitted.gold, "--json", "--curves", tmp_path / "curves.tsv"
    )
    gold = pd.read_csv(fitted.gold, sep="\t", header=None, dtype=str)
    true = {(row[0], row[1]) for row in gold.to_numpy() if row[2] != "0"}
    pairs = list(permutations([f"G{index}" for index in range(1, 31)], 2))
    score = fitted.edges.set_index(["regulator", "target"])["score"].reindex(pairs, fill_value=-1)
    aupr = metrics.average_precision_score([pair in true for pair in pairs], score)
    assert json.loads(result.stdout)["aupr"] == pytest.approx(aupr)
    assert pd.read_csv(tmp_path / "curves.tsv", sep="\t").iloc[-1, :2].tolist() == [len(pairs), len(true)]
    text = bets("evaluate", fitted.run, "--gold", fitted.gold, "--curves", tmp_path / "curves.svg").stdout
    assert f"{aupr:.3f}" in text
    assert f"AUPR {aupr:.3f}" in (tmp_path / "curves.svg").read_text()


def test_command_says_which_pairs_count(bets, make_run, tmp_path):
    run = make_run([("G1", "G2"), ("G1", "G3")], ["G1", "G2", "G3"], regulators=[0])
    gold = tmp_path / "gold.tsv"
    gold.write_text("G1\tG2\t1\nG1\tG3\t0\nG3\tG1\t1\nG1\tG9\t1\n")
    text = bets("evaluate", run, "--gold", gold).stdout
    assert "1 regulators and 3 targets only" in text
    assert "Left out 2" in text
    assert (
        json.loads(bets("evaluate", run, "--gold", gold, "--undirected", "--json").stdout)["gold_edges"] == 2
    )
    gold.write_text("TP53\tMDM2\t1\n")
    assert "--symbols" in bets("evaluate", run, "--gold", gold, status=2).stderr
    (tmp_path / "map.tsv").write_text("id\tsymbol\nG1\tTP53\nG2\tMDM2\n")
    mapped = bets("evaluate", run, "--gold", gold, "--symbols", tmp_path / "map.tsv", "--json")
    assert json.loads(mapped.stdout)["aupr"] == 1
