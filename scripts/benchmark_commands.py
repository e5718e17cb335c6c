"""Wall time, CPU time and peak memory of whole commands on simulated data, on two cores.

    python scripts/benchmark_commands.py [SECTION...]

The sections are commands (a small and a large input), start (the demo, with and without compiled kernels),
genome and genome-kinetic (20,000 genes). All run by default, in about 25 minutes.
"""

import argparse
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from measuring import bets, print_rows

ROOT = Path(__file__).resolve().parent.parent
SEED = 1000


def simulated(folder, kind, genes, *options):
    return bets("simulate", kind, "--genes", genes, "--seed", SEED, "--out", folder, *options)


def cost(usage):
    return {"Wall s": f"{usage.wall:.1f}", "CPU s": f"{usage.cpu:.1f}", "GiB": f"{usage.gib:.2f}"}


def every_command(folder, genes):
    run, other = folder / "run", folder / "other"
    inputs = folder / "counts.tsv", "--samples", folder / "samples.csv"
    yield "--help", bets("--help")
    yield "init", bets("init", folder.with_suffix(".yaml"))
    yield "simulate", simulated(folder, "counts", genes, "--conditions", 4)
    yield "preprocess", bets("preprocess", *inputs, "--bootstraps", 100, "--out", run)
    for name in ("estimate", "permute", "tune", "fit-gene", "bootstrap", "aggregate", "threshold", "status"):
        yield name, bets(name, run)
    yield "run --method kinetic", bets("run", *inputs, "--method", "kinetic", "--out", other)
    yield "combine", bets("combine", run, other, "--out", folder / "consensus")
    yield "report", bets("report", run)
    yield "evaluate", bets("evaluate", run, "--gold", folder / "gold.tsv")
    yield "export --all", bets("export", run, "--all", "--out", folder / "all.tsv")
    yield "lags --top 1000", bets("lags", run, "--top", 1000)
    yield "plot-edge", bets("plot-edge", run, "G1", "G2", "--out", folder / "edge.png")


def commands(scratch):
    small, large = (dict(every_command(scratch / str(genes), genes)) for genes in (50, 3000))
    for name in small:
        yield {
            "Command": f"`{name}`",
            "50 genes: wall s": f"{small[name].wall:.2f}",
            "3,000 genes: wall s": f"{large[name].wall:.2f}",
            "GiB": f"{large[name].gib:.2f}",
        }


def start(scratch):
    bets("simulate", "kinetic", "--out", scratch / "demo")
    demo = "run", scratch / "demo/expression.tsv", "--config", ROOT / "configs/demo.yaml"
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch / "kernels")):
        for index, name in enumerate(("The demo, compiling its kernels", "The demo again")):
            yield {"Run": name} | cost(bets(*demo, "--out", scratch / f"demo{index}"))


def on_genome(scratch, runs):
    data = scratch / "genome"
    simulated(data, "kinetic", 20_000, "--series", 7, "--points", 12)
    some = data / "some.txt"
    some.write_text("\n".join(f"G{gene}" for gene in range(1, 151)))
    for options in runs:
        out = Path(tempfile.mkdtemp(dir=scratch)) / "run"
        words = [some if word == "150-genes" else word for word in options.split()]
        usage = bets("run", data / "expression.tsv", *words, "--out", out)
        scores = json.loads(bets("evaluate", out, "--gold", data / "gold.tsv", "--json").output)
        found = {"Edges": scores["edges"], "True": scores["true_positives"]}
        yield {"20,000 genes, 7 x 12 points": f"`{options}`"} | cost(usage) | found


GENOME_RUNS = [
    "--targets 150-genes --bootstraps 100",
    "--targets 150-genes --bootstraps 1000",
    "--alpha 0.16 --bootstraps 10",
    "--method prior-ridge",  # its scores are dense, so the reducers get the most pairs that they ever can
]
SECTIONS = {
    "commands": commands,
    "start": start,
    "genome": partial(on_genome, runs=GENOME_RUNS),
    "genome-kinetic": partial(on_genome, runs=["--method kinetic"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    with tempfile.TemporaryDirectory() as folder:
        for section in parser.parse_args().sections:
            print_rows(SECTIONS[section](Path(folder)))
            print()
