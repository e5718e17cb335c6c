"""One target's regression on one dataset: set up, sampled, and summed up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bets_cli.methods.kinetic.beliefs import KINETICS, Beliefs, Lesson
from bets_cli.methods.kinetic.screen import Screen
from bets_cli.methods.kinetic.terms import SHAPES, Regulators, Targets
from bets_cli.solvers.kalman import log_likelihoods, whiten
from bets_cli.solvers.spike_slab.sampler import ABSENT, Posterior, Regression, sample

# The model is only roughly right. So a row counts for less than one, and a share of what the target's own
# past leaves unexplained is taken to be beyond any regulator.
TEMPERING = 0.7
UNEXPLAINABLE = 0.1
FREE_TERMS = 2
STIMULUS_ODDS = 0.3 / 0.7
MOST_REGULATORS = 30  # of one target at a time
LEARNING_SWEEPS = 15
STRONGEST_EVIDENCE = 50.0


@dataclass(frozen=True)
class Edges:
    """A target's candidates. Coefficients are in the data's units, given that the edge exists."""

    regulators: np.ndarray
    log_odds: np.ndarray
    coefficient: np.ndarray
    error: np.ndarray  # the coefficient's posterior standard deviation
    chains: np.ndarray  # (2, candidates): the probability of the edge in each chain


class Model:
    """All that the targets of one dataset share."""

    def __init__(self, targets: Targets, regulators: Regulators, candidates: int) -> None:
        self.targets, self.regulators, self.candidates = targets, regulators, candidates
        self.freedom = TEMPERING * (targets.rows - FREE_TERMS)

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.targets, self.regulators)

    def drives(self, gene: int, regulators: np.ndarray) -> np.ndarray:
        """(rows, columns): each regulator's shapes, the stimuli, the gene's history, and the basal rate."""
        rows = self.targets.rows
        result = np.ones((rows, len(regulators) * SHAPES + self.targets.stimuli.shape[1] + 2))
        result[:, : len(regulators) * SHAPES] = self.regulators.drives[regulators].reshape(-1, rows).T
        result[:, len(regulators) * SHAPES : -2] = self.targets.stimuli
        result[:, -2] = self.targets.history(gene)
        return result


class TargetFit:
    """`log_odds` is the prior of every regulator, -inf for the target itself."""

    def __init__(
        self, model: Model, gene: int, log_odds: np.ndarray, beliefs: Beliefs, lesson: Lesson | None
    ) -> None:
        self.model, self.gene, self.lesson = model, gene, lesson
        self.candidates = self._choose_candidates(log_odds, 1 / beliefs.slabs[0])
        self.prior = log_odds[self.candidates]
        self.drives = model.drives(gene, self.candidates)
        self.split = len(self.candidates) * SHAPES  # where the stimuli's columns begin
        self.problem = self._regression(beliefs)

    def learn(self, random: np.random.Generator) -> Lesson:
        posterior = sample(self.problem, self._warm_start(), LEARNING_SWEEPS, random)
        evidence = np.minimum(self._log_odds([posterior]) - self.prior, STRONGEST_EVIDENCE)
        state = posterior.state
        shapes = np.where(state == ABSENT, ABSENT, state - self.problem.bounds[:-1])
        effects = [
            part.sum()
            for values in (posterior.present, posterior.square / (TEMPERING * posterior.noise))
            for part in (values[: self.split], values[self.split :])
        ]
        return Lesson(
            self.candidates.astype(np.int32),
            evidence.astype(np.float32),
            shapes.astype(np.int8),
            self._kinetics(state[state != ABSENT]),
            np.array(effects),
        )

    def conclude(self, sweeps: int, random: np.random.Generator) -> Edges:
        """Two chains: one carries on from the last round, and one starts from nothing."""
        warm = self._warm_start()
        chains = [sample(self.problem, start, sweeps, random) for start in (warm, np.full_like(warm, ABSENT))]
        slopes = self.model.regulators.slopes[self.candidates] * self.model.targets.scale[self.gene]
        present = np.array([self._by_regulator(chain.present).sum(axis=1) for chain in chains])
        total = present.sum(axis=0)
        mean = (self._by_regulator(chains[0].mean + chains[1].mean) * slopes).sum(axis=1) / total
        square = (self._by_regulator(chains[0].square + chains[1].square) * slopes**2).sum(axis=1) / total
        error = np.sqrt(square - mean**2)
        return Edges(self.candidates, self._log_odds(chains), mean, error, present)

    def _choose_candidates(self, log_odds: np.ndarray, ridge: float) -> np.ndarray:
        """The better half of the last round's, and those that add most to its last draw."""
        model, lesson = self.model, self.lesson
        allowed = np.flatnonzero(np.isfinite(log_odds))
        if len(allowed) <= model.candidates:
            return allowed
        held, kept = [np.ones(model.targets.rows), model.targets.history(self.gene)], allowed[:0]
        if lesson is not None:
            shapes, stimuli = np.split(lesson.shapes, [len(lesson.regulators)])
            drawn = shapes != ABSENT
            held += [*model.regulators.drives[lesson.regulators[drawn], shapes[drawn]]]
            held += [*model.targets.stimuli.T[stimuli != ABSENT]]
            merit = np.where(drawn, np.inf, lesson.evidence + log_odds[lesson.regulators])
            kept = lesson.regulators[np.argsort(-merit, kind="stable")[: model.candidates // 2]]
        merit = log_odds + model.screen.evidence(
            self.gene, np.transpose(held), float(ridge), model.freedom, UNEXPLAINABLE
        )
        merit[kept] = np.inf
        return np.sort(np.argpartition(-merit, model.candidates)[: model.candidates])

    def _regression(self, beliefs: Beliefs) -> Regression:
        targets = self.model.targets
        stimuli = targets.stimuli.shape[1]
        kinetics = beliefs.kinetics_of(self.lesson)
        whitened, _ = whiten(self.drives, targets.levels(self.gene), targets.steps, targets.opens, *kinetics)
        # The target's history, the basal rate and a correction to the retention are always in the model.
        basis = np.linalg.qr(whitened[:, -4:-1])[0]
        whitened[:, -4] = whitened[:, -1]
        data = whitened[:, :-3] - basis @ (basis.T @ whitened[:, :-3])
        return Regression(
            data,
            bounds=np.concatenate([np.arange(0, self.split, SHAPES), self.split + np.arange(stimuli + 1)]),
            odds=np.concatenate(
                [np.repeat(np.exp(self.prior) / SHAPES, SHAPES), np.full(stimuli, STIMULUS_ODDS)]
            ),
            ridge=np.repeat(1 / beliefs.slabs, [self.split, stimuli]),
            floor=UNEXPLAINABLE * data[:, -1] @ data[:, -1] + 1e-12,
            freedom=self.model.freedom,
            capacity=MOST_REGULATORS + stimuli,
        )

    def _warm_start(self) -> np.ndarray:
        shapes = np.full(len(self.problem.bounds) - 1, ABSENT)
        if self.lesson is not None:
            _, now, before = np.intersect1d(self.candidates, self.lesson.regulators, return_indices=True)
            shapes[now] = self.lesson.shapes[before]
            shapes[len(self.candidates) :] = self.lesson.shapes[len(self.lesson.regulators) :]
        return np.where(shapes == ABSENT, ABSENT, self.problem.bounds[:-1] + shapes)

    def _kinetics(self, columns: np.ndarray) -> np.ndarray:
        targets = self.model.targets
        drives = np.ascontiguousarray(self.drives[:, np.append(columns, -1)])
        ridge = np.append(self.problem.ridge[columns], 0.0)
        fit = log_likelihoods(
            drives, ridge, targets.levels(self.gene), targets.steps, targets.opens, KINETICS
        )
        weights = np.exp(TEMPERING * (fit - fit.max()))
        return weights / weights.sum()

    def _by_regulator(self, values: np.ndarray) -> np.ndarray:
        return values[: self.split].reshape(-1, SHAPES)

    def _log_odds(self, chains: list[Posterior]) -> np.ndarray:
        present = np.sum([self._by_regulator(chain.present) for chain in chains], axis=(0, 2))
        absent = np.sum([chain.absent[: len(self.candidates)] for chain in chains], axis=0)
        return np.log(present) - np.log(absent)
