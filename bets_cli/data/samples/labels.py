"""What is known of each sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bets_cli.data.timecourse import Series, TimeCourse

ONLY_CONDITION = "all"


@dataclass(frozen=True, eq=False)
class Labels:
    """`samples` has a row for each sample in use, indexed by its row in the table's values.

    Its columns are name, file, time and condition; and where known, replicate, stimulus, and `pairing`,
    text that orders the samples of one time when there is no replicate. A batch is in `batch:COLUMN`.
    """

    source: str
    samples: pd.DataFrame
    time_unit: str | None = None


@dataclass(frozen=True, eq=False)
class Arranged:
    """Samples in order of series and then time. `samples` is that of `Labels` with a column `series`."""

    source: str
    genes: np.ndarray
    samples: pd.DataFrame
    values: np.ndarray  # (samples, genes)
    time_unit: str | None

    def series_rows(self) -> list[np.ndarray]:
        names = self.samples["series"].to_numpy()
        return np.split(np.arange(len(names)), np.flatnonzero(names[1:] != names[:-1]) + 1)

    def course(self) -> TimeCourse:
        series = []
        for rows in self.series_rows():
            own = self.samples.iloc[rows]
            series.append(
                Series(
                    own["condition"].iloc[0],
                    own["series"].iloc[0],
                    own["time"].to_numpy(dtype=float),
                    np.ascontiguousarray(self.values[rows[0] : rows[-1] + 1]),
                    own["stimulus"].to_numpy(dtype=float) if "stimulus" in own else None,
                )
            )
        return TimeCourse(tuple(self.genes), tuple(series), self.time_unit)
