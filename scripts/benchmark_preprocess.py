"""The whole `bets preprocess` command against pandas reading the same table and writing it as Parquet.

    python scripts/benchmark_preprocess.py DATA [--genes 60000] [--repeats 2]

DATA holds `as-saved/`. The large tables, of 500 samples, are generated in the temporary folder.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import bets, python

PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1], index_col=0).to_parquet(sys.argv[2])"
CONDITIONS, REPLICATES, TIMES = 5, 4, 25


def write_tables(folder: Path, genes: int) -> None:
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    from pyarrow import csv

    random = np.random.default_rng(0)
    design = [[f"c{number}" for number in range(CONDITIONS)], range(REPLICATES), range(TIMES)]
    sheet = pd.MultiIndex.from_product(design, names=["condition", "replicate", "hour"]).to_frame(index=False)
    sheet.insert(0, "sample", [f"s{number}" for number in sheet.index])
    sheet.to_csv(folder / "samples.csv", index=False)
    means = np.outer(random.lognormal(0, 0.3, len(sheet)), random.lognormal(4, 2, genes))
    counts = random.poisson(means * random.gamma(20, 1 / 20, means.shape))
    names = pa.array([f"ENSG{number:011}" for number in range(genes)])
    for name, values in {"counts": counts, "cpm": 1e6 * counts / counts.sum(axis=1, keepdims=True)}.items():
        csv.write_csv(pa.table([names, *values], ["gene", *sheet["sample"]]), folder / f"{name}.csv")


def compare(title: str, table: Path, sheet: Path, folder: Path, repeats: int) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(bets("preprocess", table, "--samples", sheet, "--out", folder / "run"))
        shutil.rmtree(folder / "run")
        theirs.append(python("-c", PANDAS, table, folder / "pandas.parquet"))
    (wall, cpu, memory, _), (pandas_wall, pandas_cpu, *_) = min(ours), min(theirs)
    print(
        f"| {title} | {table.stat().st_size / 1e6:.1f} MB | {wall:.1f} s | {wall / pandas_wall:.2f} "
        f"| {cpu / pandas_cpu:.2f} | {memory:.2f} GiB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--genes", type=int, default=60_000)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print("| Table | File | Wall time | Wall time, pandas = 1 | CPU time, pandas = 1 | Peak memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        folder, saved = Path(scratch), options.data / "as-saved"
        # In another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_tables, folder, options.genes).result()
        size, sheet = f"{options.genes:,} x 500", folder / "samples.csv"
        for title, *files in [
            ("Fission yeast, 300 x 36", saved / "fission_counts.csv", saved / "fission_samples.csv"),
            (f"Raw counts, {size}", folder / "counts.csv", sheet),
            (f"CPM at full precision, {size}", folder / "cpm.csv", sheet),
        ]:
            compare(title, *files, folder, options.repeats)


if __name__ == "__main__":
    main()
