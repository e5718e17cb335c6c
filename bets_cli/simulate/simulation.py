"""What every simulator takes and gives, and the files that it is saved as."""

import filecmp
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from bets_cli.data.timecourse import Series, TimeCourse
from bets_cli.errors import InputError


@dataclass(frozen=True)
class Design:
    """The experiment to simulate."""

    genes: int = 50
    series: int = 10  # in each condition
    points: int = 21
    conditions: int = 1
    seed: int = 0
    separate_cultures: bool = False  # a new culture for each sample, not one followed over time
    shared_response: bool = False  # replicates respond alike, even when there is one condition

    @property
    def all_series(self) -> int:
        return self.series * self.conditions

    @property
    def gene_names(self) -> tuple[str, ...]:
        return tuple(f"G{number + 1}" for number in range(self.genes))

    def course(self, values: np.ndarray, step: float = 1.0) -> TimeCourse:
        """A time course from (all_series, points, genes) values, laid out condition by condition."""
        times = step * np.arange(self.points, dtype=float)
        series = []
        for index, block in enumerate(values):
            condition, replicate = divmod(index, self.series)
            series.append(Series(f"c{condition + 1}", f"c{condition + 1}_r{replicate + 1}", times, block))
        return TimeCourse(self.gene_names, tuple(series))

    def edges(self, regulators: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
        """The table of true edges, from gene indices and signed weights."""
        names = np.array(self.gene_names)
        signs = np.sign(weights).astype(int)
        return pd.DataFrame({"regulator": names[regulators], "target": names[targets], "sign": signs})


@dataclass(frozen=True, eq=False)
class Simulation:
    course: TimeCourse
    edges: pd.DataFrame  # regulator and target by name, and sign (+1 or -1)
    counts: bool = False  # the values are read counts

    def write(self, folder: Path) -> list[Path]:
        """Save the data and the truth, and return the files. They have names that real data have too."""
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".") as scratch:
            drafts = self._write_files(Path(scratch))
            for draft in drafts:
                if (taken := folder / draft.name).exists() and not filecmp.cmp(draft, taken, shallow=False):
                    raise InputError(f"{taken} exists and holds other data. Give --out a new folder.")
            return [draft.replace(folder / draft.name) for draft in drafts]

    def _write_files(self, folder: Path) -> list[Path]:
        expression, gold = folder / "expression.tsv", folder / "gold.tsv"
        values = self.course.stacked()
        samples = self._samples()
        self._save(
            expression, ["Time", *self.course.genes], [f"{time:g}" for time in samples["time"]], values
        )
        signed = self.edges.assign(sign=np.where(self.edges["sign"] > 0, "+", "-"))
        signed.to_csv(gold, sep="\t", header=False, index=False)
        if not self.counts and len(self.course.conditions) == 1:
            return [expression, gold]
        # The DREAM layout has no place for conditions.
        table, sheet = folder / ("counts.tsv" if self.counts else "table.tsv"), folder / "samples.csv"
        self._save(table, ["gene", *samples["sample"]], list(self.course.genes), values.T)
        samples.to_csv(sheet, index=False, float_format="%g")
        return [expression, gold, table, sheet]

    def _samples(self) -> pd.DataFrame:
        rows = [
            (f"{series.name}_t{time:g}", series.condition, series.name.rpartition("_")[2], time)
            for series in self.course.series
            for time in series.times
        ]
        return pd.DataFrame(rows, columns=["sample", "condition", "replicate", "time"])

    def _save(self, path: Path, header: list[str], labels: list[str], values: np.ndarray) -> None:
        # One format string for a whole row is several times faster than DataFrame.to_csv.
        row_format = "%s" + ("\t%d" if self.counts else "\t%.6g") * values.shape[1] + "\n"
        with path.open("w") as file:
            file.write("\t".join(header) + "\n")
            for label, row in zip(labels, values, strict=True):
                file.write(row_format % (label, *row.tolist()))
