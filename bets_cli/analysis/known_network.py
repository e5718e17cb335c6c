"""A run against a file of known edges: the scores, in words and as curves."""

from pathlib import Path
from typing import Any

from bets_cli.analysis.evaluate import COLUMNS, Evaluation, evaluate_ranking
from bets_cli.analysis.figures import ACCENT, ACTIVATING, GREY, figure
from bets_cli.analysis.genes import Genes
from bets_cli.analysis.pairs import Pairs
from bets_cli.analysis.results import Results
from bets_cli.data.lists import read_edge_list
from bets_cli.errors import InputError


def evaluate_run(results: Results, gold: Path, genes: Genes, directed: bool = True) -> Evaluation:
    known = read_edge_list(gold)
    known = known[known["weight"] != 0]
    if known.empty:
        raise InputError(f"{gold} lists no true edge. Give a regulator and a target a line, with 1 or +/-.")
    ends = {end: genes.find(known[end]) for end in ("regulator", "target")}
    shared = (ends["regulator"] >= 0) & (ends["target"] >= 0)
    if not shared.any():
        raise genes.not_in(gold)
    usable = known[shared].assign(**{end: results.genes[found[shared]] for end, found in ends.items()})
    pairs = Pairs(results.regulators, results.targets, directed)
    evaluation = evaluate_ranking(results.ranking(COLUMNS), usable, pairs)
    evaluation.scores.update(
        gold_rows_left_out=len(known) - int((pairs.numbers(usable) >= 0).sum()),
        genes=len(results.genes),
        regulators=len(results.regulators),
        targets=len(results.targets),
        fdr=results.summary.get("fdr"),
    )
    return evaluation


def describe_scores(scores: dict[str, Any]) -> str:
    def with_interval(name: str) -> str:
        interval = scores[f"{name}_interval"]
        return _number(scores[name]) + (
            "  95% interval {:.3f} to {:.3f}".format(*interval) if interval else ""
        )

    kind = "ordered" if scores["directed"] else "unordered"
    scope = f"all {scores['pairs']:,} {kind} pairs of {scores['genes']:,} genes"
    if min(scores["regulators"], scores["targets"]) < scores["genes"]:
        scope = (
            f"the {scores['pairs']:,} {kind} pairs of the run's {scores['regulators']:,} regulators "
            f"and {scores['targets']:,} targets only"
        )
    lines = [f"{scores['gold_edges']:,} known edges among {scope}."]
    if scores["gold_rows_left_out"]:
        lines.append(f"Left out {scores['gold_rows_left_out']:,} known edges that are not among those pairs.")
    lines += [
        "",
        "The ranking",
        f"  AUPR             {scores['aupr']:.3f}  chance {scores['aupr_chance']:.3g}",
        f"  AUROC            {_number(scores['auroc'])}  chance 0.5",
        f"  Early precision  {scores['early_precision']:.3f}  in the top {scores['gold_edges']:,}; "
        f"{scores['early_precision_ratio']:.1f} times chance",
        "",
        f"The network: {scores['edges']:,} significant, of which {scores['true_positives']:,} known",
        f"  Precision        {with_interval('precision')}",
        f"  Recall           {with_interval('recall')}",
        f"  F1               {with_interval('f1')}",
    ]
    if scores["signs_compared"]:
        lines.append(
            f"  Sign accuracy    {scores['sign_accuracy']:.3f}  of {scores['signs_compared']:,} edges"
        )
    return "\n".join(lines)


def _number(value: float | None) -> str:
    return "none " if value is None else f"{value:.3f}"


def plot_curves(evaluation: Evaluation, path: Path) -> None:
    scores, curve = evaluation.scores, evaluation.curve
    with figure(path, (8.4, 4)) as drawn:
        precision, roc = drawn.subplots(1, 2)
        # In steps, so that the area under the line is the average precision.
        steps = curve[curve["true"].diff().fillna(curve["true"]) > 0]
        heights = [steps["precision"].iloc[0], *steps["precision"]]
        precision.step([0, *steps["recall"]], heights, where="pre", color=ACCENT, label="ranking")
        precision.axhline(scores["aupr_chance"], color=GREY, linestyle="--", label="chance")
        if scores["edges"]:
            precision.plot(scores["recall"], scores["precision"], "o", color=ACTIVATING, label="cutoff")
        precision.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.03), title=f"AUPR {scores['aupr']:.3f}")
        precision.legend()
        roc.plot([0, *curve["false_positive_rate"]], [0, *curve["recall"]], color=ACCENT)
        roc.plot([0, 1], [0, 1], color=GREY, linestyle="--")
        roc.set(
            xlabel="False positive rate",
            ylabel="True positive rate",
            title=f"AUROC {_number(scores['auroc'])}",
        )
