"""How often each coefficient passed the edge FDR: computed, stored sparsely, and summed again."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bets_cli.methods.bets.regressions import Design
from bets_cli.solvers.elastic_net import Penalty, tally


@dataclass(frozen=True)
class Tallies:
    """Sums over fits. All are exact, so the order in which shards are added does not matter."""

    kept: np.ndarray  # (contests, targets, lags, regulators)
    total: np.ndarray  # of the kept coefficients
    squares: np.ndarray
    kept_any: np.ndarray  # (contests, targets, regulators): kept at any lag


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


def add_shards(design: Design, targets: np.ndarray, shards: Iterable[pa.Table]) -> Tallies:
    """The sums of all shards, with the coefficients of every lag on one scale."""
    contests, lags, regulators = len(design.contests), design.settings.lag, len(design.study.regulators)
    shape = (contests, len(targets), lags, regulators)
    sums = Tallies(
        np.zeros(shape, np.int32),
        np.zeros(shape),
        np.zeros(shape),
        np.zeros((contests, len(targets), regulators), np.int32),
    )
    for shard in shards:
        cells = shard["cell"].to_numpy()
        for name in ("kept", "total", "squares"):
            getattr(sums, name).ravel()[cells] += shard[name].to_numpy()
        # A pair stands once for each lag, with the same count, and `+=` adds a repeated index once.
        pairs = cells // (lags * regulators) * regulators + cells % regulators
        sums.kept_any.ravel()[pairs] += shard["kept_any"].to_numpy()
    sums.total[:] *= design.lag_weights
    sums.squares[:] *= design.lag_weights**2
    return sums
