"""The columns that the original BETS program gives each edge of its bootstrap network."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bets_cli.analysis.results import Results
from bets_cli.run.folder import SCORES
from bets_cli.run.ranking import BATCH_ROWS

TESTS = {"enet": "e", "lasso": "l", "ridge": "r"}
GROUP = ("Bootstrap:Mean", "AbsBootstrap:Mean", "Coef", "Bootstrap:Std", "Bootstrap:Freq")
DETAILS = ("mean", "sd", "frequency")


class OriginalColumns:
    """A group of columns for each lag, empty where the edge was never kept, and then the chosen lag's.

    A run without bootstrap details has only its coefficient, lag and frequency, if any, to fill in.
    """

    def __init__(self, results: Results, edges: Iterable[pa.Table]) -> None:
        self.gene_count = len(results.genes)
        self.lags = range(1, results.settings["lag"] + 1)
        self.test = TESTS.get(results.summary.get("penalty", ""), results.summary["method"])
        self.names = ["Test", "Lag", *(f"{name}{lag}" for lag in [*self.lags, ""] for name in GROUP)]
        self.details = self._read_details(results, edges)

    def of(self, edges: pa.Table) -> list[str | pa.Array]:
        lag = edges["lag"].to_numpy()
        nothing = np.full(len(lag), np.nan)
        frequency = edges["frequency"].to_numpy() if "frequency" in edges.column_names else nothing
        chosen = np.array([edges["coefficient"].to_numpy(), nothing, frequency])
        details = None if self.details is None else self.details.loc[self._numbers(edges)]
        cells: list[str | pa.Array] = [self.test, str(self.lags[-1])]
        for k in self.lags:
            if details is None:
                cells += _group(chosen, lag, lag != k)
            else:
                values = details[[f"detail_{name}_{k}" for name in DETAILS]].to_numpy().T
                cells += _group(values, np.full(len(lag), k), values[2] == 0)
                chosen[1, lag == k] = values[1, lag == k]
        return cells + _group(chosen, lag, None)

    def _numbers(self, edges: pa.Table | pa.RecordBatch) -> np.ndarray:
        return edges["regulator"].to_numpy().astype(np.int64) * self.gene_count + edges["target"].to_numpy()

    def _read_details(self, results: Results, edges: Iterable[pa.Table]) -> pd.DataFrame | None:
        path = results.path / SCORES
        names = [f"detail_{name}_{lag}" for lag in self.lags for name in DETAILS]
        if not (path.exists() and set(names) <= set(pq.read_schema(path).names)):
            return None
        wanted = pd.Index(np.concatenate([self._numbers(batch) for batch in edges]))
        values = np.full((len(wanted), len(names)), np.nan)
        with pq.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=["regulator", "target", *names]):
                rows = wanted.get_indexer(self._numbers(batch))
                values[rows[rows >= 0]] = batch.filter(rows >= 0).select(names).to_pandas().to_numpy()
        return pd.DataFrame(values, index=wanted, columns=names)


def _group(values: np.ndarray, lag: np.ndarray, empty: np.ndarray | None) -> list[pa.Array]:
    mean, spread, frequency = values
    return [pa.array(column, mask=empty) for column in (mean, np.abs(mean), lag, spread, frequency)]
