"""The one form in which methods hand over their scores, and the stage that gathers them."""

from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bets_cli.methods.study import Study
from bets_cli.run.folder import NULL_SCORES, SCORES
from bets_cli.run.pipeline import Facts
from bets_cli.run.shards import table_writer

# Real and surrogate targets alike compete with this many regulators each, which bounds memory and disk.
MIN_CANDIDATES = 1000


def best_scores(
    study: Study,
    dataset: int,
    targets: np.ndarray,
    score: np.ndarray,
    *,
    present: np.ndarray | None = None,
    **columns: np.ndarray,
) -> pa.Table:
    """Each target's best regulators on one dataset. Every array is (targets, study.regulators).

    `score` ranks the pairs, and should break its own ties by evidence. Pairs that are not `present`
    are left out, and rank last. The real dataset needs the columns `lag` and `coefficient` (NaN if the
    method has none). Optional columns:

    - `regulator`: each entry's gene, where rows hold only some regulators; all arrays then have its shape.
    - `statistic`: what is compared with the surrogates, where that is not the score (ranks cannot be).
    - `sign`: where it is not the coefficient's.
    - `detail_*`: kept in `scores.parquet` only. Any other column goes into the edge table.
    """
    regulators = np.broadcast_to(columns.pop("regulator", study.regulators).astype(np.int32), score.shape)
    keep = regulators != targets[:, None]
    if present is not None:
        keep &= present
    limit = max(MIN_CANDIDATES, study.settings.top_regulators)
    if score.shape[1] > limit:
        keep &= _among_best(study, regulators, targets, np.where(keep, score, -np.inf), limit)
    columns.setdefault("statistic", score)
    if dataset > 0:
        columns = {"statistic": columns["statistic"]}
    else:
        listed = _among_best(
            study, regulators, targets, np.where(keep, score, -np.inf), study.settings.top_regulators
        )
        columns = {
            "regulator": regulators,
            "target": np.broadcast_to(targets.astype(np.int32)[:, None], keep.shape),
            "score": score,
            "listed": listed,
            **columns,
        }
    kept = np.nonzero(keep)
    rows = {name: values[kept] for name, values in columns.items()}
    rows["statistic"] = rows["statistic"].astype(np.float64)
    return pa.table({"dataset": np.full(len(kept[0]), dataset, dtype=np.int8), **rows})


def packed(rows: np.ndarray) -> tuple[np.ndarray, int]:
    """For entries in order of their `rows`: each one's place in its row, and a width that holds any row."""
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return places, int(places.max(initial=0)) + 1


def join_scores(tables: Iterable[pa.Table]) -> pa.Table:
    """Several results of `best_scores`, real and surrogate, as one shard."""
    return pa.concat_tables(tables, promote_options="default")


def pair_lottery(study: Study, regulators: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A scrambled number for each pair of names. It breaks the ties that evidence leaves."""
    mixed = (study.gene_keys[regulators] << np.uint64(32) | study.gene_keys[targets]) * np.uint64(
        0x9E3779B97F4A7C15
    )
    return (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)


def _among_best(
    study: Study, regulators: np.ndarray, targets: np.ndarray, score: np.ndarray, limit: int
) -> np.ndarray:
    if score.shape[1] <= limit:
        return np.ones(score.shape, dtype=bool)
    last = np.partition(score, -limit, axis=1)[:, -limit, None]
    best = score >= last
    for row in np.flatnonzero((best.sum(axis=1) > limit) & np.isfinite(last[:, 0])):
        tied = np.flatnonzero(score[row] == last[row])
        lottery = pair_lottery(study, regulators[row, tied], targets[row : row + 1])
        best[row, tied[np.argsort(lottery)[: best[row].sum() - limit]]] = False
    return best


def gather_scores(study: Study, tables: Iterable[pa.Table]) -> Facts:
    """Stream a method's scores into one file of real pairs and one of surrogate statistics."""
    with ExitStack() as files:
        null_schema = pa.schema({"statistic": pa.float64()})
        null = files.enter_context(table_writer(study.folder.path / NULL_SCORES, null_schema))
        real = None
        for table in tables:
            is_real = pc.equal(table["dataset"], 0)
            null.write_table(table.select(["statistic"]).filter(pc.invert(is_real)))
            if "score" in table.column_names:
                pairs = table.filter(is_real).drop_columns("dataset")
                real = real or files.enter_context(table_writer(study.folder.path / SCORES, pairs.schema))
                real.write_table(pairs.select(real.schema.names))
    return {}
