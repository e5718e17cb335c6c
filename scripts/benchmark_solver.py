"""The elastic-net solvers against celer and scikit-learn, in CPU time on one thread. Takes about 4 minutes.

    python scripts/benchmark_solver.py DATA [SECTION...]

DATA holds `a549/` and `dream4/`. The sections are commands, grid, peers, sizes and compile; all by default.
Peers run at their default tolerances, on arrays made beforehand. Our fits are exact, and include the set-up
of each bootstrap and the edge-FDR rule.
"""

import argparse
import multiprocessing
import os
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import celer
import numpy as np
from measuring import ONE_THREAD, bets, seconds
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from threadpoolctl import threadpool_limits

from bets_cli.methods.bets.method import Enet
from bets_cli.methods.bets.regressions import REAL, Design
from bets_cli.methods.bets.tuning import L1_RATIOS, PAPER_ALPHAS
from bets_cli.methods.registry import open_method
from bets_cli.run.folder import RunFolder
from bets_cli.simulate.kinds import simulate
from bets_cli.solvers.elastic_net import Penalty, Regressions, fit, leave_one_out, tally

Rows = Iterator[tuple[str, str, str]]  # what was measured, its time, its ratio

GRID = [(alpha, ratio) for alpha in PAPER_ALPHAS["enet"] for ratio in L1_RATIOS["enet"]]
A549_POINT, DREAM4_POINT = (0.01, 0.1), (0.001, 0.3)
BOOTSTRAPS = 100
EVERY = 7  # the commands fit every seventh gene of A549, on all its regulators
PAPER = ("--preset", "paper")


def elastic_net(alpha: float, ratio: float) -> Penalty:
    return Penalty(alpha * ratio, alpha * (1 - ratio))


def prepare(table: Path, scratch: Path, *options: object) -> tuple[Path, Design]:
    run = Path(tempfile.mkdtemp(dir=scratch)) / "run"
    bets("preprocess", table, "--out", run, *options)
    bets("permute", run)
    return run, cast(Enet, open_method(RunFolder.open(run))).design


def spread(design: Design, count: int) -> np.ndarray:
    targets = design.study.targets
    return targets[np.linspace(0, len(targets) - 1, min(count, len(targets))).astype(int)]


def regressions(design: Design, count: int) -> list[Regressions]:
    sources = dict.fromkeys(source for contest in design.contests.values() for source in contest)
    return [design.regressions(source, spread(design, count)) for source in sources]


def our_fit(design: Design, penalty: Penalty, bootstraps: int = 2, targets: int = 200) -> float:
    """Seconds a bootstrap fit, over the paper's real and null regressions."""
    problems = regressions(design, targets)
    counts = design.study.bootstrap_counts(range(bootstraps), design.rows)
    shape = design.settings.lag, len(design.study.regulators)
    work = partial(tally, problems, [(0, 1), (2, 3)], penalty, counts, *shape, 0.05)
    return seconds(work) / (bootstraps * len(problems) * problems[0].responses.shape[1])


def our_fold(design: Design, penalties: list[Penalty], targets: int) -> float:
    problem = design.regressions(REAL, spread(design, targets))
    return seconds(partial(leave_one_out, problem, penalties)) / (len(penalties) * problem.responses.size)


def peer_fit(design: Design, estimator: Any, targets: int, fold: bool = False) -> float:
    """Seconds a fit, on a bootstrap of the real and null regressions or on a fold of the real one."""
    problems = [design.regressions(REAL, spread(design, targets))] if fold else regressions(design, targets)
    times: list[float] = []
    for problem in problems:
        for target, hidden in enumerate(problem.hidden):
            counts = design.study.bootstrap_counts(range(len(times), len(times) + 1), design.rows)[0]
            rows = np.arange(design.rows)
            rows = np.delete(rows, target) if fold else np.repeat(rows, counts)
            columns = np.hstack([np.delete(problem.shared, hidden, axis=1), problem.own[:, :, target]])
            work = partial(estimator.fit, np.asfortranarray(columns[rows]), problem.responses[rows, target])
            if not times:
                work()  # imports and first-call costs are not the peer's solver
            times.append(seconds(work))
    return float(np.mean(times))


def bare_product(design: Design) -> float:
    """Seconds a fit for one float32 BLAS product of a bootstrap's columns with the residuals."""
    shared = design.regressions(REAL, spread(design, 1)).shared
    columns = shared[design.study.bootstrap_counts(range(1), design.rows)[0] > 0].astype(np.float32)
    residuals = np.ascontiguousarray(columns[:, :200].T)
    out = residuals @ columns
    return min(seconds(partial(np.matmul, residuals, columns, out=out)) for _ in range(20)) / len(out)


def micro(duration: float) -> str:
    return f"{duration * 1e6:,.0f} µs"


def commands(data: Path, scratch: Path) -> Rows:
    table, targets = data / "a549/reps.txt", scratch / "targets.txt"
    design = prepare(table, scratch, *PAPER)[1]
    genes = design.study.course.genes[::EVERY]
    targets.write_text("\n".join(genes))
    alpha, ratio = A549_POINT

    def stages(*options: object) -> tuple[float, float]:
        run = prepare(table, scratch, "--targets", targets, "--bootstraps", BOOTSTRAPS, *options)[0]
        tune, _, bootstrap = (
            bets(name, run, "--workers", 1).cpu for name in ("tune", "fit-gene", "bootstrap")
        )
        return tune, bootstrap

    paper = stages(*PAPER, "--alpha", alpha, "--l1-ratio", ratio)[1]
    ours = paper / (4 * len(genes) * BOOTSTRAPS)
    yield f"A549 {A549_POINT}, a fit: the whole `bets bootstrap` command", micro(ours), ""
    for name, peer in {
        "celer": peer_fit(design, celer.ElasticNet(alpha, l1_ratio=ratio), 25),
        "scikit-learn": peer_fit(design, ElasticNet(alpha, l1_ratio=ratio), 10),
    }.items():
        yield f"... {name}", micro(peer), f"{peer / ours:.0f}x ours"
    floor = bare_product(design)
    yield (
        "... one bare float32 product (a fit takes about 4)",
        micro(floor),
        f"ours is {ours / floor:.0f} of them",
    )

    thousand = paper * 1000 / BOOTSTRAPS
    tuning = bets("tune", prepare(table, scratch, "--targets", targets, *PAPER)[0], "--workers", 1).cpu
    yield (
        f"`bets tune`, 25 points, {len(genes)} targets",
        f"{tuning:.1f} s",
        f"{tuning / thousand:.2f} of 1,000 bootstraps",
    )
    default_tuning, default = stages()
    yield "`bets bootstrap`, default settings", f"{default:.1f} s", f"{default / paper:.2f}x the paper preset"
    whole = default_tuning + default * 1000 / BOOTSTRAPS
    yield (
        "... with tuning, scaled to 1,000",
        f"{whole:.0f} s",
        f"{whole / (tuning + thousand):.2f}x the paper preset",
    )


def grid(data: Path, scratch: Path) -> Rows:
    design = prepare(data / "a549/reps.txt", scratch, *PAPER)[1]
    sweeps = [[our_fit(design, elastic_net(*point)) for point in GRID] for _ in range(3)]
    times = dict(zip(GRID, np.median(sweeps, axis=0), strict=True))
    dearest = max(times, key=times.__getitem__)
    yield f"A549 {A549_POINT}, a fit: the solver alone", micro(times[A549_POINT]), ""
    yield (
        f"... the dearest grid point, {dearest}",
        micro(times[dearest]),
        f"{times[dearest] / times[A549_POINT]:.2f}x",
    )


def peers(data: Path, scratch: Path) -> Rows:
    def row(name: str, pairs: list[tuple[float, float]]) -> tuple[str, str, str]:
        ours, theirs = np.array(pairs).T
        worst = f" ({(theirs / ours).min():.0f}x at the worst point)" if len(pairs) > 1 else ""
        return name, micro(ours.mean()), f"{theirs.sum() / ours.sum():.0f}x scikit-learn{worst}"

    tall = prepare(data / "dream4/insilico_size100_1_timeseries.tsv", scratch, *PAPER)[1]
    wide = prepare(data / "a549/reps.txt", scratch, *PAPER)[1]
    theirs = peer_fit(tall, ElasticNet(DREAM4_POINT[0], l1_ratio=DREAM4_POINT[1]), 25)
    yield row(f"DREAM4 {DREAM4_POINT}, a fit", [(our_fit(tall, elastic_net(*DREAM4_POINT), 20), theirs)])
    theirs = float(np.mean([peer_fit(tall, ElasticNet(a, l1_ratio=r), 20, fold=True) for a, r in GRID]))
    yield row(
        "DREAM4 tuning, a fold", [(our_fold(tall, [elastic_net(*point) for point in GRID], 20), theirs)]
    )
    for name, design, targets in (("DREAM4", tall, 10), ("A549", wide, 3)):
        lassos = [
            (our_fit(design, Penalty(alpha, 0.0)), peer_fit(design, Lasso(alpha), targets))
            for alpha in PAPER_ALPHAS["lasso"]
        ]
        yield row(f"{name} lasso, a fit, over its grid", lassos)
        ridge = our_fit(design, Penalty(0.0, 1 / design.rows), 10), peer_fit(design, Ridge(1.0), 10)
        yield row(f"{name} ridge, a fit", [ridge])


def sizes(data: Path, scratch: Path) -> Rows:
    def simulated(genes: int, series: int, points: int, *options: object) -> Design:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        simulate("kinetic", genes=genes, series=series, points=points).write(folder)
        return prepare(folder / "expression.tsv", scratch, *PAPER, *options)[1]

    penalty = elastic_net(*DREAM4_POINT)
    small, large = (our_fit(simulated(genes, 7, 12), penalty, 20, 75) for genes in (2000, 20_000))
    yield "Simulated, 2,000 genes by 70 rows, a fit", micro(small), ""
    yield "... 20,000 genes", micro(large), f"{large / small:.1f}x"
    for lag in (2, 5):
        design = simulated(200, 40, 50 + lag, "--lag", lag)
        yield f"200 genes by 2,000 rows at lag {lag}, a fit", micro(our_fit(design, penalty, 1)), ""
        yield "... a fold", micro(our_fold(design, [penalty], 4)), ""


def use_every_kernel() -> None:
    random = np.random.default_rng(0)
    for columns in (10, 1000):
        shared, responses = random.normal(size=(10, columns)), random.normal(size=(10, 1))
        problem = Regressions(shared, responses, np.ones((10, 1, 1)), np.array([[-1]]), free_own=False)
        for penalty in (Penalty(0.1, 0.1), Penalty(0.0, 0.1)):
            fit(problem, penalty)
            leave_one_out(problem, [penalty])
            tally([problem], [(0, 0)], penalty, np.ones((1, 10), np.int64), 1, columns, 0.05)


def time_first_use(cache: Path) -> float:
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    return seconds(use_every_kernel)


def compile_time(data: Path, scratch: Path) -> Rows:
    for name in ("Compiling every elastic-net kernel", "... loading them"):
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            yield name, f"{fresh.apply(time_first_use, [scratch / 'kernels']):.1f} s", ""


SECTIONS = {"commands": commands, "grid": grid, "peers": peers, "sizes": sizes, "compile": compile_time}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    arguments = parser.parse_args()
    os.environ.update(ONE_THREAD)
    warnings.filterwarnings("ignore", message="Objective did not converge")
    use_every_kernel()
    print("| Measured | CPU time | Ratio |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for section in arguments.sections:
            for cells in SECTIONS[section](arguments.data, Path(scratch)):
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
