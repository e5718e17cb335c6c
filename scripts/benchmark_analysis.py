"""The analysis commands against the scripts that a user would otherwise write.

    python scripts/benchmark_analysis.py DATA [--genome]

DATA holds `a549/`. Its genes and time course get a random ranking, so that nothing has to be fitted. Both
sides read their files. The ratio of work leaves out starting Python and its imports; the other ratio has
them. A statsmodels loop is timed on its first fits and scaled to all of them.
--genome adds the time and peak memory of whole commands on a ranking of 20 million pairs.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import islice, permutations, product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import statsmodels.api as sm
from click.testing import CliRunner
from measuring import ONE_THREAD, python
from scipy.stats import fisher_exact
from sklearn import metrics
from threadpoolctl import threadpool_limits

from bets_cli.cli.main import cli
from bets_cli.data import store
from bets_cli.data.prepare import prepare
from bets_cli.data.settings import DataSettings
from bets_cli.data.timecourse import Prepared, TimeCourse
from bets_cli.run.atomic import write_json
from bets_cli.run.folder import EDGES, FORMAT_VERSION, MANIFEST, SUMMARY
from bets_cli.simulate.kinds import simulate

SIZES = {"100 genes": (100, 99, 200), "2,768 genes": (2768, 200, 32_000)}  # genes, pairs a target, edges
LOOP_FITS = 3000
PEOPLE, COVARIATES, VARIANTS_A_GENE, PERMUTATIONS = 278, 20, 10, 100
ENDS = ["regulator", "target"]
IMPORTS = {
    "statsmodels loop": "statsmodels.api",
    "scikit-learn": "sklearn.metrics",
    "SciPy": "scipy.stats",
    "pandas": "pandas",
    "networkx": "networkx",
}
random = np.random.default_rng(0)


def bets(*arguments: object) -> None:
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def seconds(work: Callable[[], object]) -> float:
    """CPU time, plus the time that `work` returns for the fits that it left undone."""
    start = time.process_time()
    undone = work()
    return time.process_time() - start + (undone if isinstance(undone, float) else 0)


def write_run(run: Path, course: TimeCourse, per_target: int, edges: int) -> None:
    """A finished folder. As in the paper, a sixth of the genes make all significant edges."""
    count, genes = len(course.genes), pa.array(course.genes)
    target = np.repeat(np.arange(count), per_target)
    steps = np.concatenate([random.choice(count - 1, per_target, replace=False) for _ in range(count)])
    regulator = (target + 1 + steps) % count
    score = random.random(len(target)) * np.where(regulator % 6, 0.1, 1)
    order = np.argsort(-score)
    coefficient, q_value = (
        random.normal(size=len(order)),
        np.minimum(0.2 * np.arange(1, len(order) + 1) / edges, 1),
    )
    ranking = {
        "regulator": genes.take(regulator[order]),
        "target": genes.take(target[order]),
        "score": score[order],
    }
    ranking |= {
        "sign": np.sign(coefficient).astype(int),
        "lag": np.ones(len(order), int),
        "coefficient": coefficient,
    }
    run.mkdir(parents=True)
    pq.write_table(
        pa.table(ranking | {"q_value": q_value, "significant": q_value <= 0.2}), run / EDGES, 250_000
    )
    store.save(Prepared(course, np.arange(count), np.arange(count)), run)
    manifest = {"settings": {"method": "random", "lag": 2}, "stages": {}, "versions": {"bets": ""}}
    write_json(run / MANIFEST, {"format_version": FORMAT_VERSION, **manifest})
    write_json(
        run / SUMMARY,
        {"edges": int(np.sum(q_value <= 0.2)), "fdr": 0.2, "method": "random", "description": ""},
    )
    known = random.choice(len(order), edges, replace=False)
    pa.table(ranking).select(ENDS).take(known).to_pandas().to_csv(run / "gold.tsv", sep="\t", index=False)


class Scripts:
    """Input files for one run, and each command as one would write it with the usual libraries."""

    def __init__(self, run: Path, course: TimeCourse) -> None:
        self.run, self.genes = run, pd.Index(course.genes)
        parts = [pd.DataFrame(one.values[::2][:5], range(5), self.genes) for one in course.series[:3]]
        pd.concat(parts).to_csv(run / "other.tsv", sep="\t", index_label="Time")
        people, regulators = [f"P{index}" for index in range(PEOPLE)], self.genes[::6]
        variants = [f"rs{index}" for index in range(len(regulators) * VARIANTS_A_GENE)]
        tables = {
            "genotypes": pd.DataFrame(random.binomial(2, 0.3, (len(variants), PEOPLE)), variants, people),
            "expression": pd.DataFrame(random.normal(size=(len(self.genes), PEOPLE)), self.genes, people),
            "covariates": pd.DataFrame(random.normal(size=(COVARIATES, PEOPLE)), columns=people).add_prefix(
                "c", 0
            ),
            "cis": pd.DataFrame({"regulator": regulators.repeat(VARIANTS_A_GENE)}, variants),
        }
        self.cohort = [part for name in tables for part in (f"--{name}", run / f"{name}.tsv")]
        for name, table in tables.items():
            table.round(4).to_csv(run / f"{name}.tsv", sep="\t", index_label="id")

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.run / name, sep="\t", index_col=0)

    def network(self) -> pd.DataFrame:
        return pd.read_parquet(self.run / EDGES, filters=[("significant", "==", True)])

    def matrix(self, edges: pd.DataFrame, values: object) -> np.ndarray:
        square = np.zeros((len(self.genes),) * 2)
        square[tuple(self.genes.get_indexer(edges[end]) for end in ENDS)] = values
        return square[~np.eye(len(square), dtype=bool)]

    def validate(self) -> float:
        values = self.read("other.tsv").to_numpy().reshape(3, 5, -1)
        values = values - values.mean(axis=1, keepdims=True)
        now, past, count = values[:, 1:].reshape(12, -1), values[:, :-1].reshape(12, -1), len(self.genes)
        pairs = list(islice(permutations(range(count), 2), LOOP_FITS))
        loop = seconds(lambda: [sm.OLS(now[:, g], past[:, [r, g]]).fit().params for r, g in pairs])
        return loop * (count * (count - 1) / len(pairs) - 1)

    def eqtl(self, rounds: int) -> float:
        dosages, levels, covariates = (
            self.read(f"{name}.tsv") for name in ("genotypes", "expression", "covariates")
        )
        tests = self.network().merge(self.read("cis.tsv").reset_index(), on="regulator")
        given, some = sm.add_constant(covariates.to_numpy().T), tests.head(LOOP_FITS // 3)
        rows = list(
            zip(levels.loc[some["target"]].to_numpy(), dosages.loc[some["id"]].to_numpy(), strict=True)
        )
        loop = seconds(lambda: [sm.OLS(y, np.column_stack([x, given])).fit().pvalues for y, x in rows])
        return loop * (rounds * len(tests) / len(rows) - 1)

    def evaluate(self) -> None:
        edges = pd.read_parquet(self.run / EDGES, columns=[*ENDS, "score"])
        truth, score = self.matrix(self.read("gold.tsv").reset_index(), 1), self.matrix(edges, edges["score"])
        metrics.average_precision_score(truth, score)
        metrics.roc_auc_score(truth, score)

    def enrich(self, annotation: Path) -> None:
        table, edges = (
            pd.read_csv(annotation, sep="\t", index_col="Ensembl ID").loc[self.genes],
            self.network(),
        )
        classes = {name: table["type"].isin([name, "both"]) for name in ("immune", "metabolic")}
        classes |= {"TF": table["TF"] == 1, "other": (table["type"] == "other") & (table["TF"] == 0)}
        for member in classes.values():
            cells = np.bincount(2 * member + self.genes.isin(edges["regulator"]), minlength=4)
            fisher_exact(cells.reshape(2, 2), alternative="greater")
        for first, second in product(classes.values(), repeat=2):
            pairs = first.sum() * second.sum() - (first & second).sum()
            found = np.sum(edges["regulator"].map(first) & edges["target"].map(second))
            rest = len(table) * (len(table) - 1) - pairs - len(edges) + found
            fisher_exact([[found, pairs - found], [len(edges) - found, rest]], alternative="greater")

    def tsv(self) -> None:
        pd.read_parquet(self.run / EDGES).to_csv(self.run / "all.tsv", sep="\t", index=False)

    def graphml(self) -> None:
        graph = nx.from_pandas_edgelist(self.network(), *ENDS, edge_attr=True, create_using=nx.DiGraph)
        nx.write_graphml(graph, self.run / "network.graphml")


def compare(data: Path, folder: Path) -> None:
    whole = prepare(DataSettings(input=[data / "a549/reps.txt"], transform="none"), 2).course
    annotation = data / "a549/annotation.tsv"
    print("| Command | Size | CPU seconds | Alternative | Ratio of work | With start-up |")
    print("|---" * 6 + "|")
    for size, (genes, per_target, edges) in SIZES.items():
        run = folder / str(genes)
        course = whole.map_series(lambda series, genes=genes: series.values[:, :genes])
        course = TimeCourse(whole.genes[:genes], course.series)
        write_run(run, course, per_target, edges)
        usual, tries = Scripts(run, course), range(2 if genes < 1000 else 1)  # the first also imports
        eqtl = ["eqtl", run, *usual.cohort, "--plot", "none", "--permutations"]
        cases = [
            ("validate", ["validate", run, run / "other.tsv"], "statsmodels loop", usual.validate),
            ("eqtl", [*eqtl, PERMUTATIONS], "statsmodels loop", partial(usual.eqtl, 1 + PERMUTATIONS)),
            ("eqtl --permutations 1", [*eqtl, 1], "statsmodels loop", partial(usual.eqtl, 2)),
            ("evaluate", ["evaluate", run, "--gold", run / "gold.tsv"], "scikit-learn", usual.evaluate),
            (
                "enrich",
                ["enrich", run, "--annotation", annotation],
                "SciPy",
                partial(usual.enrich, annotation),
            ),
            ("export --all", ["export", run, "--all", "--out", run / "out"], "pandas", usual.tsv),
            (
                "export graphml",
                ["export", run, "--format", "graphml", "--out", run / "out"],
                "networkx",
                usual.graphml,
            ),
            ("report", ["report", run], "", None),
        ]
        for name, arguments, alternative, script in cases:
            ours = min(seconds(partial(bets, *arguments)) for _ in tries)
            whole_command = python("-m", "bets_cli", *arguments).cpu
            against = " | | "
            if script:
                theirs = min(seconds(script) for _ in tries)
                overall = (theirs + start_up(alternative)) / whole_command
                against = f"{alternative} | {theirs / ours:,.1f}x | {overall:,.1f}x"
            print(f"| `{name}` | {size} | {whole_command:.2f} | {against} |", flush=True)


@cache
def start_up(alternative: str) -> float:
    return python("-c", f"import pandas, pyarrow.parquet, {IMPORTS[alternative]}").cpu


def measure_genome(run: Path) -> None:
    python(__file__, run, "--write-genome")  # not here, as a child inherits this process's peak
    print("| Command, on 20,000 genes and 20 million pairs | CPU seconds | GiB |\n|---|---|---|")
    for name, *options in [
        ["report"],
        ["evaluate", "--gold", run / "gold.tsv"],
        ["export", "--out", run / "out"],
    ]:
        usage = python("-m", "bets_cli", name, run, *options)
        print(f"| `{name}` | {usage.cpu:.1f} | {usage.gib:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--genome", action="store_true")
    parser.add_argument("--write-genome", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.environ.update(ONE_THREAD)
    if arguments.write_genome:
        write_run(arguments.data, simulate("null", genes=20_000, series=7, points=12).course, 1000, 230_000)
        return
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if arguments.genome:
            measure_genome(Path(folder) / "genome")
            print()
        compare(arguments.data.resolve(), Path(folder))


if __name__ == "__main__":
    main()
