"""Two workers against one, dask against threads, `bets estimate` against the truth, and a projection.

    python scripts/benchmark_cluster.py DATA [FINISHED_RUN...]

DATA holds `dream4/` and `a549/`. Each FINISHED_RUN is made again by `bets preprocess` and estimated, and
the estimate is compared with the CPU time in its summary. Needs two idle cores.
"""

import argparse
import json
import shutil
import tempfile
import time
from math import ceil
from pathlib import Path

from measuring import bets, print_rows

from bets_cli.execution.executor import open_executor
from bets_cli.execution.settings import ExecutionSettings
from bets_cli.methods.registry import open_pipeline
from bets_cli.run.folder import CONFIG, SUMMARY
from bets_cli.simulate.kinds import simulate

FIXED_PENALTY = ("--alpha", 0.01, "--l1-ratio", 0.1)
IDLE_TASKS = 1000
GENOME = {"genes": 20_000, "series": 7, "points": 12}
PROJECTED_CORES = 1000
BOOTSTRAPS = 1000


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    print_rows(dict(zip(header, row, strict=True)) for row in rows)


def compare_executors(data: Path, run: Path, bootstraps: int) -> None:
    a549 = data / "a549/reps.txt"
    bets("preprocess", a549, "--out", run, "--preset", "paper", *FIXED_PENALTY, "--bootstraps", bootstraps)
    bets("fit-gene", run)  # also compiles the kernels
    seconds = {}
    for name, options in {
        "one thread": ("--workers", 1),
        "two threads": ("--workers", 2),
        "dask, two workers": ("--workers", 2, "--executor", "dask"),
    }.items():
        shutil.rmtree(run / "shards/bootstrap", ignore_errors=True)
        (run / "stages/bootstrap.json").unlink(missing_ok=True)
        seconds[name] = bets("bootstrap", run, *options).wall
    one, two, _ = seconds.values()
    table(
        f"The whole `bets bootstrap` command, start-up included, on A549 with {bootstraps} bootstraps:",
        ["Workers", "Wall time", "Speed, one thread = 1", "Speed, two threads = 1"],
        [[name, f"{wall:.1f} s", f"{one / wall:.2f}", f"{two / wall:.2f}"] for name, wall in seconds.items()],
    )


def scheduling_seconds(run: Path) -> float:
    """CPU time of the scheduler and driver for one task, timed on a task that finds its shard written."""
    pipeline = open_pipeline(run)
    task = pipeline.folder.tasks("bootstrap")[0]
    with open_executor(pipeline, ExecutionSettings(executor="dask", workers=1)) as executor:
        list(executor("bootstrap", [task]))
        start = time.process_time()
        count = len(list(executor("bootstrap", [task] * IDLE_TASKS)))
        return (time.process_time() - start) / count


def check_estimates(finished: list[Path], scratch: Path) -> None:
    rows = []
    for index, run in enumerate(finished):
        fresh = scratch / f"fresh{index}"
        bets("preprocess", "--config", run / CONFIG, "--out", fresh)
        usage = bets("estimate", fresh, "--json")
        estimated, cost = json.loads(usage.output)["cpu_seconds"], usage.cpu
        real = sum(json.loads((run / SUMMARY).read_bytes())["cpu_seconds"].values())
        rows.append(
            [run.name, f"{real:.1f} s", f"{estimated:.1f} s", f"{estimated / real:.2f}", f"{cost:.1f} s"]
        )
    table(
        "`bets estimate` straight after `bets preprocess`, against the run's own CPU time:",
        ["Run", "Real", "Estimated", "Ratio", "Cost of estimating"],
        rows,
    )


def project(scratch: Path, per_task: float, bootstraps: int) -> None:
    simulate("null", **GENOME).write(scratch / "genome")
    runs = {count: scratch / f"genome{count}" for count in (bootstraps, BOOTSTRAPS)}
    for count, run in runs.items():
        bets("preprocess", scratch / "genome/expression.tsv", "--out", run, "--bootstraps", count)
    planned = open_pipeline(runs[BOOTSTRAPS]).folder
    rows, total = [], 0.0
    for stage in json.loads(bets("estimate", runs[bootstraps], "--json").output)["stages"]:
        tasks = len(planned.tasks(stage["name"]))
        work = (
            stage["tasks"]
            * stage["task_seconds"]
            * (BOOTSTRAPS / bootstraps if stage["name"] == "bootstrap" else 1)
        )
        task = work / tasks if tasks else 0.0
        parts = [ceil(tasks / PROJECTED_CORES) * task, tasks * per_task, stage["reducer_seconds"]]
        rows.append([stage["name"], str(tasks), f"{task:.1f} s", *(f"{part:.1f} s" for part in parts)])
        total += sum(parts)
    table(
        f"A projection, not a measurement: {GENOME['genes']:,} simulated genes, {GENOME['series']} series of "
        f"{GENOME['points']} points, default settings, on {PROJECTED_CORES:,} cores. Tasks and reducers are "
        f"timed on a sample with {bootstraps} bootstraps and scaled to {BOOTSTRAPS:,}. Scheduling costs "
        f"{1000 * per_task:.1f} ms a task. Queueing, starting jobs and a slower file system come on top.",
        ["Stage", "Tasks", "One task", "All tasks", "Scheduling", "Merge"],
        rows,
    )
    print(f"\nProjected wall time: {total / 60:.1f} minutes.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("finished", type=Path, nargs="*")
    parser.add_argument("--bootstraps", type=int, default=125, help="for the executors and the projection")
    parser.add_argument("--only", choices=["executors", "estimate"], help="executors includes the projection")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if arguments.only != "estimate":
            compare_executors(arguments.data, scratch / "a549", arguments.bootstraps)
            project(scratch, scheduling_seconds(scratch / "a549"), arguments.bootstraps)
        if arguments.only != "executors":
            bets("run", min((arguments.data / "dream4").glob("*timeseries*")), "--out", scratch / "dream4")
            check_estimates([scratch / "dream4", *arguments.finished], scratch)


if __name__ == "__main__":
    main()
