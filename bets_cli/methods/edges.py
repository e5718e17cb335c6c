"""The last stage of every method: scores to the ranked edge table and the network."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bets_cli.methods.scores import pair_lottery
from bets_cli.methods.significance import FdrCurve, fdr_curve
from bets_cli.methods.study import Study
from bets_cli.run.folder import FDR_CURVE, NULL_SCORES, SCORES
from bets_cli.run.pipeline import Facts
from bets_cli.run.ranking import BATCH_ROWS, write_ranking
from bets_cli.run.shards import write_table

BAND_ROWS = 1_500_000  # sorted in memory at a time
BOOKKEEPING = ("listed", "statistic")


def write_edges(study: Study, surrogates: int) -> Facts:
    folder = study.folder.path
    bounds = _band_bounds(_column(folder / SCORES, "score"))
    null = (batch["statistic"].to_numpy() for batch in _batches(folder / NULL_SCORES, ["statistic"]))
    curve = fdr_curve(_column(folder / SCORES, "statistic"), null, surrogates, study.settings.q_value_rule)
    write_table(folder / FDR_CURVE, curve.sketch())
    least = []

    def listed_rows() -> Iterator[pa.Table]:
        for pairs in _best_first(study, bounds):
            rows = _edge_rows(study, pairs, curve)
            least.append(pairs["statistic"].filter(rows["significant"]).to_numpy().min(initial=np.inf))
            yield rows.filter(pc.or_(pairs["listed"], rows["significant"]))

    found = write_ranking(folder, listed_rows())
    return found | {"threshold": float(min(least)) if found["edges"] else None}


def _batches(path: Path, columns: list[str]) -> Iterator[pa.RecordBatch]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        yield from file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False)


def _column(path: Path, name: str) -> np.ndarray:
    values = np.empty(pq.read_metadata(path).num_rows)
    start = 0
    for batch in _batches(path, [name]):
        values[start : start + len(batch)] = batch[name].to_numpy()
        start += len(batch)
    return values


def _band_bounds(score: np.ndarray) -> list[float]:
    """Descending scores that cut the ranking into bands which fit in memory."""
    score.sort()
    return [np.inf, *np.unique(score[::-1][BAND_ROWS::BAND_ROWS])[::-1], -np.inf]


def _best_first(study: Study, bounds: list[float]) -> Iterator[pa.Table]:
    """The real pairs in ranking order, in batches; at least one, which may be empty."""
    path = study.folder.path / SCORES
    schema = pa.schema(field for field in pq.read_schema(path) if not field.name.startswith("detail_"))
    for upper, lower in pairwise(bounds):
        parts = []
        for batch in _batches(path, schema.names):
            score = batch["score"].to_numpy()
            parts.append(batch.filter(((score > lower) | (lower == -np.inf)) & (score <= upper)))
        band = pa.Table.from_batches(parts, schema).combine_chunks()
        del parts
        order = _ranking_order(study, band)
        for start in range(0, max(len(order), 1), BATCH_ROWS):
            yield band.take(order[start : start + BATCH_ROWS])


def _ranking_order(study: Study, pairs: pa.Table) -> np.ndarray:
    score = pairs["score"].to_numpy()
    order = np.argsort(-score)
    same = np.diff(score[order]) == 0
    tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])  # sorting only these again is quick
    rows = order[tied]
    regulator, target, statistic, coefficient = (
        pairs[name].to_numpy()[rows] for name in ("regulator", "target", "statistic", "coefficient")
    )
    lottery = pair_lottery(study, regulator, target)
    order[tied] = rows[np.lexsort((lottery, -np.abs(coefficient), -statistic, -score[rows]))]
    return order


def _edge_rows(study: Study, pairs: pa.Table, curve: FdrCurve) -> pa.Table:
    given = {name: pairs[name].to_numpy() for name in pairs.column_names}
    genes = pa.array(study.course.genes, pa.string())
    coefficient = given["coefficient"].astype(np.float64)
    q_value = given["q_value"] if "q_value" in given else curve.q_value(given["statistic"])
    columns = {
        "regulator": genes.take(given["regulator"]),
        "target": genes.take(given["target"]),
        "score": given["score"].astype(np.float64),
        "sign": np.sign(np.nan_to_num(given.get("sign", coefficient))).astype(np.int64),
        "lag": given["lag"].astype(np.int64),
        "coefficient": coefficient,
        "q_value": q_value,
        "significant": q_value <= study.settings.fdr,
    }
    extras = {name: values for name, values in given.items() if name not in (*columns, *BOOKKEEPING)}
    return pa.table(columns | extras)
