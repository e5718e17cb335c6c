"""How often each coefficient passed the edge FDR: computed, stored sparsely, and summed again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bets_cli.methods.bets.regressions import Design
from bets_cli.methods.scores import packed
from bets_cli.solvers.elastic_net import Penalty, tally


@dataclass(frozen=True)
class Tallies:
    """One contest's sums over fits. All are exact, so the order in which shards are added does not matter.

    A target's row holds only the regulators that it ever kept, in order, and then zeros.
    """

    regulators: np.ndarray  # (targets, places): genes
    kept: np.ndarray  # (targets, lags, places)
    total: np.ndarray  # of the kept coefficients
    squares: np.ndarray
    kept_any: np.ndarray  # (targets, places): kept at any lag


def tally_shard(design: Design, penalty: Penalty, targets: np.ndarray, counts: np.ndarray) -> pa.Table:
    """Fit `targets` on each row of `counts`. One row a coefficient that was ever kept."""
    sources = list(dict.fromkeys(source for contest in design.contests.values() for source in contest))
    sums = tally(
        [design.regressions(source, targets) for source in sources],
        [(sources.index(real), sources.index(null)) for real, null in design.contests.values()],
        penalty,
        counts,
        design.settings.lag,
        len(design.study.regulators),
        design.settings.edge_fdr,
    )
    cells = np.flatnonzero(sums.kept)
    contest, target, _, regulator = np.unravel_index(cells, sums.kept.shape)
    return pa.table(
        {
            "cell": cells,
            "kept": sums.kept.ravel()[cells],
            "total": sums.total.ravel()[cells],
            "squares": np.where(contest == 0, sums.squares.ravel()[cells], 0),  # only real ones are reported
            "kept_any": sums.kept_any[contest, target, regulator],
        }
    )


def add_shards(
    design: Design, targets: np.ndarray, shards: Callable[[], Iterable[pa.Table]]
) -> dict[int, Tallies]:
    """For each scored dataset, the sums of all shards, with the coefficients of every lag on one scale."""
    contests, lags, genes = len(design.contests), design.settings.lag, design.study.regulators
    cells = (contests * len(targets), lags, len(genes))
    seen = np.zeros(cells[::2], dtype=bool)
    for shard in shards():
        seen[np.unravel_index(shard["cell"].to_numpy(), cells)[::2]] = True
    row, column = np.divmod(np.flatnonzero(seen), len(genes))
    place, width = packed(row)
    places = np.empty(seen.shape, np.int32)
    places[row, column] = place
    regulators, kept_any = np.zeros((2, len(seen), width), np.int32)
    regulators[row, place] = genes[column]
    shape = (len(seen), lags, width)
    sums: dict[str, np.ndarray] = {
        "kept": np.zeros(shape, np.int32),
        "total": np.zeros(shape),
        "squares": np.zeros(shape),
    }
    for shard in shards():
        row, lag, column = np.unravel_index(shard["cell"].to_numpy(), cells)
        place = places[row, column]
        at = np.ravel_multi_index((row, lag, place), shape)
        for name, values in sums.items():
            values.ravel()[at] += shard[name].to_numpy()
        # A pair stands once for each lag, with the same count, and `+=` adds a repeated index once.
        kept_any[row, place] += shard["kept_any"].to_numpy()
    sums["total"] *= design.lag_weights
    sums["squares"] *= design.lag_weights**2
    by_contest = (np.split(values, contests) for values in (regulators, *sums.values(), kept_any))
    return {dataset: Tallies(*parts) for dataset, *parts in zip(design.contests, *by_contest, strict=True)}
