"""Chooses which members to fit next, by expected gain per second, and when to stop.

It goes by predicted costs, never by the clock, so the same data and seed give the same plan.
"""

from dataclasses import dataclass

import numpy as np

from metacleo.metalearning.costs import CostModel
from metacleo.metalearning.experience import Experience
from metacleo.metalearning.gains import Analogy, Observed, past_gains
from metacleo.training.shape import Shape

_WAVE = 2  # members fitted side by side between two decisions
_ASSUMED_CORES = 1.6
# A member that would take the whole budget must promise this relative fall in Brier score.
_PRICE_OF_BUDGET = 0.06
_LEAST_GAIN = 2e-4
_OVERHEAD_SECONDS = 0.02  # of calibrating and weighing one more member
_REFIT_FOLDS = 1.2
_FEWEST_SAMPLED_ROWS = 300
_FIRST_ANSWER_SHARE = 0.05  # of the budget


@dataclass(frozen=True)
class Step:
    member: int  # its place in the pool
    rows: int | None  # the size of its sample, if all rows would cost too much
    fold_seconds: float


class Planner:
    def __init__(
        self,
        experience: Experience,
        shape: Shape,
        time_budget: float,
        megabytes: float = np.inf,
        allowed: np.ndarray | None = None,
    ) -> None:
        self._experience, self._shape, self._megabytes = experience, shape, megabytes
        self._budget = self._left = time_budget * _ASSUMED_CORES
        self._open = np.ones(len(experience.pool), bool) if allowed is None else allowed.copy()
        self._costs, self._clues = CostModel(experience), np.empty(0)

    def first_answer(self) -> Step:
        """A cheap member that is seldom far behind, so that there is always a model."""
        share, fold_seconds = self._within(self._budget * _FIRST_ANSWER_SHARE)
        losses = np.minimum(self._experience.relative_losses(), 1).mean(axis=0)
        losses += 0.08 * np.log(self._seconds(fold_seconds) / share**2)
        return self._take(int(np.argmin(np.where(self._open, losses, np.inf))), share, fold_seconds)

    def next_steps(self, observed: Observed) -> list[Step]:
        """The next wave; empty once no member is worth its time."""
        analogy = Analogy(self._experience, observed)
        self._costs, self._clues = CostModel(self._experience, analogy.clues[1:]), analogy.clues[0]
        task_weights = self.task_weights(analogy)
        steps: list[Step] = []
        for _ in range(_WAVE):
            planned = observed.fitted + [step.member for step in steps]
            gains = task_weights @ past_gains(self._experience, planned)
            share, fold_seconds = self._within(self._left / _WAVE)
            seconds = self._seconds(fold_seconds)
            gains *= np.sqrt(share)  # a sample teaches less
            price = _LEAST_GAIN + _PRICE_OF_BUDGET * seconds / self._budget
            worthwhile = self._open & (gains > price) & (seconds <= self._left)
            if not worthwhile.any():
                break
            best = int(np.argmax(np.where(worthwhile, gains / seconds**0.7, -np.inf)))
            steps.append(self._take(best, share, fold_seconds))
        return steps

    def task_weights(self, analogy: Analogy) -> np.ndarray:
        """How much each past task counts; the simulator's rival strategies override this."""
        return analogy.task_weights

    def even_steps(self, members: list[int]) -> list[Step]:
        """Steps for all these members, the costliest on samples if the budget demands it."""
        allowance = self._left
        share, fold_seconds = self._within(allowance)
        while self._seconds(fold_seconds)[members].sum() > self._left and allowance > 0.1:
            allowance /= 2
            share, fold_seconds = self._within(allowance)
        return [self._take(member, share, fold_seconds) for member in members]

    def _take(self, member: int, share: np.ndarray, fold_seconds: np.ndarray) -> Step:
        self._open[member] = False
        self._left -= self._seconds(fold_seconds)[member]
        rows = round(share[member] * self._shape.rows) if share[member] < 1 else None
        return Step(member, rows, float(fold_seconds[member]))

    def _seconds(self, fold_seconds: np.ndarray) -> np.ndarray:
        return fold_seconds * (self._shape.folds + _REFIT_FOLDS) + _OVERHEAD_SECONDS

    def _within(self, allowance: float) -> tuple[np.ndarray, np.ndarray]:
        """The share of the rows on which each member fits time and memory, and a fold's cost."""
        share = np.ones(len(self._open))
        while True:
            rows = share * self._shape.rows
            fold_seconds, _, megabytes = self._costs.predict(self._shape, self._clues, rows)
            too_big = (self._seconds(fold_seconds) > allowance) | (megabytes > self._megabytes)
            too_big &= rows * 0.7 >= max(_FEWEST_SAMPLED_ROWS, 10 * self._shape.classes)
            if not too_big.any():
                return share, fold_seconds
            share[too_big] *= 0.7
