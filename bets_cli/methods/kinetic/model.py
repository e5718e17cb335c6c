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
FREE_RIDGE = 1e-8  # of the terms that are always in the model
STIMULUS_ODDS = 0.3 / 0.7
MOST_REGULATORS = 30  # of one target at a time
LEARNING_SWEEPS = 10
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
        self.freedom = round(TEMPERING * (targets.rows - 2))

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.targets, self.regulators)

    def drives(self, gene: int, responses: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """As `whiten` takes them: (k, rows) responses, stimuli, the gene's history, and the basal rate."""
        result = np.empty((self.targets.rows, len(responses) + stimuli.shape[1] + 4))
        result[:, : len(responses)] = responses.T
        result[:, len(responses) : -4] = stimuli
        result[:, -4] = self.targets.history(gene)
        result[:, -3:] = 1
        return result

    def drawn_drives(self, gene: int, regulators: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """Those of one draw, which is laid out like `Lesson.shapes`."""
        drawn = np.flatnonzero(shapes[: len(regulators)] != ABSENT)
        stimuli = self.targets.stimuli[:, np.flatnonzero(shapes[len(regulators) :] != ABSENT)]
        return self.drives(gene, self.regulators.drives[regulators[drawn], shapes[drawn]], stimuli)


class TargetFit:
    """`log_odds` is the prior of every regulator, -inf for the target itself."""

    def __init__(
        self, model: Model, gene: int, log_odds: np.ndarray, beliefs: Beliefs, lesson: Lesson | None
    ) -> None:
        self.model, self.gene, self.lesson = model, gene, lesson
        self.candidates = self._choose_candidates(log_odds, 1 / beliefs.slabs[0])
        self.prior = log_odds[self.candidates]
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
            self._kinetics(shapes, self.problem.ridge[state[state != ABSENT]]),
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
        earlier, shapes, kept = allowed[:0], allowed[:0], allowed[:0]
        if lesson is not None:
            earlier, shapes = lesson.regulators, lesson.shapes
            merit = np.where(shapes[: len(earlier)] == ABSENT, lesson.evidence + log_odds[earlier], np.inf)
            kept = earlier[np.argsort(-merit, kind="stable")[: model.candidates // 2]]
        held = model.drawn_drives(self.gene, earlier, shapes)
        merit = log_odds + model.screen.evidence(self.gene, held, float(ridge), model.freedom, UNEXPLAINABLE)
        merit[kept] = np.inf
        return np.sort(np.argpartition(-merit, model.candidates)[: model.candidates])

    def _regression(self, beliefs: Beliefs) -> Regression:
        targets = self.model.targets
        stimuli = targets.stimuli.shape[1]
        responses = self.model.regulators.drives[self.candidates].reshape(-1, targets.rows)
        data = self.model.drives(self.gene, responses, targets.stimuli)
        retention, share = beliefs.kinetics_of(self.lesson)
        whiten(data, targets.levels(self.gene), targets.steps, targets.opens, retention, share)
        return Regression(
            data,
            bounds=np.concatenate([np.arange(0, self.split, SHAPES), self.split + np.arange(stimuli + 1)]),
            odds=np.concatenate(
                [np.repeat(np.exp(self.prior) / SHAPES, SHAPES), np.full(stimuli, STIMULUS_ODDS)]
            ),
            # The history, the basal rate and a correction to the retention are always in the model.
            ridge=np.repeat([*1 / beliefs.slabs, FREE_RIDGE], [self.split, stimuli, 3]),
            floor=UNEXPLAINABLE,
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

    def _kinetics(self, shapes: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        targets = self.model.targets
        # Without the history, which would stand in for the retention.
        drives = np.delete(self.model.drawn_drives(self.gene, self.candidates, shapes), -4, axis=1)
        drives, ridge = np.ascontiguousarray(drives), np.append(ridge, FREE_RIDGE)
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
