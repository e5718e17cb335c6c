"""`bets combine`: one ranking from several runs, by each pair's mean rank.

The runs keep no pair's surrogate score, so the consensus has no null of its own, and its q-values come from
theirs by Rüger's rule. With k half of the n runs, rounded up, an edge needs a q-value of at most q k / n in
k of them. If the data have no edges, the chance of reporting any is then at most q.
"""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bets_cli import __version__
from bets_cli.analysis.pairs import positions
from bets_cli.analysis.results import Results
from bets_cli.data import store
from bets_cli.data.names import examples
from bets_cli.data.timecourse import Prepared
from bets_cli.errors import InputError
from bets_cli.run.atomic import unique_hidden_name, write_json
from bets_cli.run.folder import FORMAT_VERSION, MANIFEST, SUMMARY, RunFolder
from bets_cli.run.ranking import BATCH_ROWS, write_ranking

METHOD = "consensus"
MAX_RUNS = 100


def quorum(runs: Sequence[Results]) -> int:
    return (len(runs) + 1) // 2


class Tally:
    """What the runs say of each pair that any of them lists. A pair is target * genes + regulator."""

    def __init__(self, runs: Sequence[Results], data: Prepared) -> None:
        self.genes = pd.Index(data.course.genes)
        self.pairs = np.empty(0, np.min_scalar_type(len(self.genes) ** 2))
        for run in runs:
            listed = np.sort(
                np.concatenate([self.pairs, *map(self._numbers, run.ranking(["regulator", "target"]))])
            )
            self.pairs = listed[np.diff(listed, prepend=-1) > 0]
        size = len(self.pairs)
        self.rank, self.least_q_values = np.zeros(size), np.ones((quorum(runs), size))
        self.best_rank, self.sign = np.full(size, np.inf, np.float32), np.zeros(size, np.float32)
        self.lag, self.support = np.zeros((2, size), np.int8)
        possible = len(data.regulators) * len(data.targets) - len(
            np.intersect1d(data.regulators, data.targets)
        )
        for run in runs:
            self._add(run, possible)
        self.rank /= len(runs)
        self.q_value = np.minimum(self.least_q_values[-1] * (len(runs) / quorum(runs)), 1).round(12)

    def _numbers(self, edges: pa.Table) -> np.ndarray:
        target, regulator = (positions(edges[end], self.genes) for end in ("target", "regulator"))
        return (target * len(self.genes) + regulator).astype(self.pairs.dtype)

    def _add(self, run: Results, possible: int) -> None:
        """Ranks start at 1. Equal scores share their mean rank, and so do all pairs that the run lacks."""
        negated = np.concatenate([-batch["score"].to_numpy() for batch in run.ranking(["score"])])
        absent = (len(negated) + 1 + possible) / 2
        self.rank += absent
        for batch in run.ranking(["regulator", "target", "score", "sign", "lag", "q_value", "significant"]):
            score, sign, lag, q_value, significant = (column.to_numpy() for column in batch.columns[2:])
            rank = (np.searchsorted(negated, -score) + np.searchsorted(negated, -score, "right") + 1) / 2
            at = np.searchsorted(self.pairs, self._numbers(batch))
            self.rank[at] += rank - absent
            for least in self.least_q_values:  # one pass of an insertion sort
                least[at], q_value = np.minimum(least[at], q_value), np.maximum(least[at], q_value)
            self.support[at] += significant
            self.sign[at] += sign / rank
            better = rank < self.best_rank[at]
            self.best_rank[at[better]], self.lag[at[better]] = rank[better], lag[better]

    def ranking(self, fdr: float, top_regulators: int) -> Iterator[pa.Table]:
        """Each target's best pairs and all significant ones, best first, in batches; at least one."""
        kept = self.q_value <= fdr
        for start, end in pairwise(
            np.searchsorted(self.pairs, np.arange(len(self.genes) + 1) * len(self.genes))
        ):
            ranks = self.rank[start:end]
            last = (
                np.partition(ranks, top_regulators - 1)[top_regulators - 1]
                if len(ranks) > top_regulators
                else np.inf
            )
            kept[start:end] |= ranks <= last
        rows = np.flatnonzero(kept)
        target, regulator = np.divmod(self.pairs[rows], len(self.genes))
        keys = pd.util.hash_array(self.genes.to_numpy())  # so that gene order breaks no tie
        order = np.lexsort(
            (keys[regulator] * (keys[target] | 1) + keys[target], self.best_rank[rows], self.rank[rows])
        )
        names = pa.array(self.genes, pa.string())
        for start in range(0, max(len(order), 1), BATCH_ROWS):
            part = order[start : start + BATCH_ROWS]
            at = rows[part]
            yield pa.table(
                {
                    "regulator": names.take(regulator[part]),
                    "target": names.take(target[part]),
                    "score": -self.rank[at],
                    "sign": np.sign(self.sign[at]).astype(np.int64),
                    "lag": self.lag[at].astype(np.int64),
                    "coefficient": np.full(len(at), np.nan),
                    "q_value": self.q_value[at],
                    "significant": self.q_value[at] <= fdr,
                    "mean_rank": self.rank[at],
                    "support": self.support[at].astype(np.int64),
                }
            )


def combine(paths: Sequence[Path], out: Path, fdr: float | None = None) -> None:
    """Write a folder that every analysis reads like a run. It holds the first run's expression data."""
    if not 2 <= len(paths) <= MAX_RUNS:
        raise InputError(f"A consensus takes from 2 to {MAX_RUNS} runs, not {len(paths)}.")
    runs = [Results(path) for path in paths]
    _check_place(out, paths)
    data = _common_data(runs)
    settings = {
        "method": METHOD,
        "runs": [str(path) for path in paths],
        "lag": max(run.settings["lag"] for run in runs),
        "fdr": fdr or min(run.summary["fdr"] for run in runs),
        "top_regulators": max(run.settings["top_regulators"] for run in runs),
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"bets": __version__},
        "settings": settings,
        "stages": {},
    }
    staging = out / unique_hidden_name()
    staging.mkdir(parents=True)
    try:
        store.save(data, staging)
        found = write_ranking(staging, Tally(runs, data).ranking(settings["fdr"], settings["top_regulators"]))
        write_json(staging / SUMMARY, found | _describe(runs, data, settings["fdr"]))
        RunFolder(staging, manifest).save_manifest()
        # The summary goes first and comes last, so that half of a consensus cannot pass for a whole.
        (out / SUMMARY).unlink(missing_ok=True)
        for file in sorted(staging.iterdir(), key=lambda path: (path.name != MANIFEST, path.name == SUMMARY)):
            file.replace(out / file.name)
    finally:
        shutil.rmtree(staging)


def _check_place(out: Path, runs: Sequence[Path]) -> None:
    if not out.exists() or (out.is_dir() and all(path.suffix == ".tmp" for path in out.iterdir())):
        return
    is_consensus = (out / MANIFEST).exists() and RunFolder.open(out).settings["method"] == METHOD
    if not is_consensus or any(out.samefile(run) for run in runs):
        raise InputError(f"{out} is in use. Give --out a new or empty folder.")


def _common_data(runs: Sequence[Results]) -> Prepared:
    first = runs[0]
    for run in runs[1:]:
        odd = first.genes.symmetric_difference(run.genes)
        if len(odd):
            raise InputError(
                f"{first.path} and {run.path} are not on the same genes: only one has {examples(odd)}. "
                "Run both with the same --genes list and --no-filter-genes."
            )
    regulators = np.flatnonzero(np.any([first.genes.isin(run.regulators) for run in runs], axis=0))
    targets = np.flatnonzero(np.any([first.genes.isin(run.targets) for run in runs], axis=0))
    return replace(first.data, regulators=regulators, targets=targets, prior=None)


def _describe(runs: Sequence[Results], data: Prepared, fdr: float) -> dict[str, Any]:
    methods = ", ".join(run.summary["method"] for run in runs)
    notes = {f"{run.path}: {note}": None for run in runs for note in run.summary["notes"]}
    return {
        "method": METHOD,
        "preset": None,
        "fdr": fdr,
        "threshold": None,
        "genes": len(data.course.genes),
        "series": len(data.course.series),
        "stimulus": "",
        "notes": list(notes),
        "why_few_edges": None,
        "description": f"Edges were ranked by their mean rank in {len(runs)} runs ({methods}). An edge was "
        f"reported if its q-value was at most {fdr * quorum(runs) / len(runs):.3g} in "
        f"{quorum(runs)} or more of them.",
        "citations": list(dict.fromkeys(text for run in runs for text in run.summary["citations"])),
    }
