"""The kinetic method's stages, and the scores that its last one gives."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from bets_cli.data.design import row_count
from bets_cli.errors import InputError
from bets_cli.methods.base import Method
from bets_cli.methods.kinetic.model import Edges
from bets_cli.methods.kinetic.rivals import discount_scores
from bets_cli.methods.kinetic.rounds import Rounds
from bets_cli.methods.kinetic.settings import KineticSettings
from bets_cli.methods.scores import best_scores, join_scores, packed
from bets_cli.methods.settings import Settings
from bets_cli.methods.study import Study
from bets_cli.run.pipeline import Facts, Stage

FEWEST_ROWS = 6
INTERVAL_WIDTH = 1.96  # standard deviations on each side, for 95%
LIKELY = 0.5
LARGEST_GAP = 0.3  # between the two chains' probabilities of one edge
TOLERATED_DISAGREEMENT = 0.1
GAP = "detail_chain_gap"


class Kinetic(Method[KineticSettings]):
    settings_model: ClassVar[type[Settings]] = KineticSettings
    paper: ClassVar[dict[str, Any]] = {}
    citations = (
        "George and McCulloch (1997). Approaches for Bayesian variable selection. Statistica Sinica.",
    )
    uses_prior = True

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.rounds = Rounds(study, self.settings)

    def stages(self) -> list[Stage]:
        rows = row_count(self.study.course, 1)
        if rows < FEWEST_ROWS:
            raise InputError(
                f"The kinetic method needs at least {FEWEST_ROWS} steps from one time point to the next, "
                f"over all series, and the data have {rows}. Add time points or replicates."
            )
        tasks = {block: partial(self._sample, block) for block in self.rounds.blocks}
        return [*self.rounds.stages(), Stage("sample", tasks, self._check_convergence)]

    def scores(self) -> Iterator[pa.Table]:
        return (self.study.shard("sample", block) for block in self.rounds.blocks)

    def describe(self) -> str:
        settings = self.settings
        prior = (
            ""
            if self.study.data.prior is None
            else f" Edges of a prior network had up to {settings.prior_odds:g} times the prior odds."
        )
        return (
            "Each gene was modelled as relaxing towards a level set by its regulators' proteins (their mRNA "
            f"smoothed with a half-life of {settings.smoothing:g} time steps) and by any stimulus, with "
            "process and measurement noise. Regulators were selected under a spike-and-slab prior whose hub "
            f"rates were learned in {settings.rounds} rounds, and edges were ranked by their posterior odds "
            f"in two Gibbs chains of {settings.sweeps} sweeps.{prior}"
        )

    def _sample(self, block: str) -> pa.Table:
        number, sweeps = self.settings.rounds + 1, self.settings.sweeps
        by_target = [
            [fit.conclude(sweeps, self.rounds.random(number, k, fit.gene)) for k, fit in enumerate(fits)]
            for fits in self.rounds.fits(number, block)
        ]
        scores = [discount_scores([edges.log_odds for edges in own]) for own in by_target]
        return join_scores(
            self._scores(k, block, [own[k] for own in by_target], np.concatenate([own[k] for own in scores]))
            for k in self.study.datasets
        )

    def _scores(self, dataset: int, block: str, found: list[Edges], score: np.ndarray) -> pa.Table:
        study, targets = self.study, self.rounds.blocks[block]
        rows = np.repeat(np.arange(len(targets)), [len(edges.regulators) for edges in found])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(edges, name) for edges in found], axis=-1)

        columns = {
            "regulator": self.rounds.regulators[joined("regulators")],
            "score": score,
            "present": np.ones(len(rows), dtype=bool),
        }
        if dataset == 0:
            coefficient, margin, chains = (
                joined("coefficient"),
                INTERVAL_WIDTH * joined("error"),
                joined("chains"),
            )
            columns |= {
                "lag": np.ones(len(rows), dtype=np.int8),
                "coefficient": coefficient,
                "coefficient_low": coefficient - margin,
                "coefficient_high": coefficient + margin,
                "probability": chains.mean(axis=0).clip(max=1),
                GAP: np.abs(chains[0] - chains[1]).astype(np.float32),
            }
        places, width = packed(rows)
        padded = {}
        for name, values in columns.items():
            padded[name] = np.zeros((len(targets), width), dtype=values.dtype)
            padded[name][rows, places] = values
        return best_scores(study, dataset, targets, **padded)

    def _check_convergence(self) -> Facts:
        """Whether two chains from different starts agree on the edges that either finds likely."""
        likely = disputed = 0
        for shard in self.scores():
            probability, gap = (shard[name].drop_null().to_numpy() for name in ("probability", GAP))
            gap = gap[probability + gap / 2 > LIKELY]
            likely, disputed = likely + len(gap), disputed + int((gap > LARGEST_GAP).sum())
        converged = disputed <= max(TOLERATED_DISAGREEMENT * likely, 1)
        doubt = (
            f"The two chains disagree on {disputed:,} of {likely:,} likely edges, so another seed would "
            f"rank them differently. Raise --sweeps above {self.settings.sweeps}."
        )
        return {
            "rows": row_count(self.study.course, 1),
            "shared_sample_noise": self.rounds.sample_noise,
            "convergence": {"converged": converged, "likely_edges": likely, "disputed_edges": disputed},
            "notes": [] if converged else [doubt],
        }
