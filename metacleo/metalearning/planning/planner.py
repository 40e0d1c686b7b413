"""Chooses which member to fit next, by expected gain per second, and when to stop.

It goes by predicted costs, never by the clock, so the same data and seed give the same plan.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from metacleo.learners.member import Member
from metacleo.metalearning.planning.core import CoreMember
from metacleo.metalearning.planning.costs import CostModel
from metacleo.metalearning.planning.gains import expected_gains
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.task_model import Observed, Outline, TaskModel
from metacleo.options import DEFAULT_BUDGET
from metacleo.training.deadline import LOCAL_CORES
from metacleo.training.shape import Shape

_BUSY_SHARE = 0.8  # of the cores' time
# A member that would double the time spent so far must promise this relative fall in Brier score:
# less if the budget is over a minute, or if the table is so noisy that all gains are small.
_PRICE_OF_DOUBLING = 0.01
_LEAST_GAIN = 0.001
_STARTUP_SECONDS = 0.3
_OVERHEAD_SECONDS = 0.02  # of calibrating and weighing one more member
_REFIT_FOLDS = 1.2
_FEWEST_SAMPLED_ROWS = 300
_FIRST_ANSWER_SHARE = 0.05  # of the budget
_CORE_SHARE = 0.4
_PREDICTED_THOUSANDS = 2  # of rows
_SECONDS_PER_MEGABYTE = 0.002


@dataclass(frozen=True)
class Step:
    member: int  # its place in the pool
    rows: int | None  # the size of its sample, if all rows would cost too much
    fold_seconds: float


class Planner:
    task_model_type = TaskModel  # the simulator's rival strategies replace it

    def __init__(
        self,
        past_results: PastResults,
        shape: Shape,
        profile: Mapping[str, float],
        time_budget: float,
        megabytes: float = np.inf,
        allowed: np.ndarray | None = None,
        cores: int = LOCAL_CORES,
    ) -> None:
        self._past, self._shape, self._megabytes = past_results, shape, megabytes
        self._cores, work = cores, time_budget * cores / LOCAL_CORES
        self._outline = Outline.of(past_results, shape, profile)
        self._budget = self._left = work * LOCAL_CORES * _BUSY_SHARE
        discount = min(1, DEFAULT_BUDGET / work) ** 2
        self._price = _PRICE_OF_DOUBLING * np.sqrt(DEFAULT_BUDGET / work) * discount
        self._least_gain = _LEAST_GAIN * discount
        self._open = np.ones(len(past_results.pool), bool) if allowed is None else allowed.copy()
        self._rows_taken = np.array([m.definition.max_rows or np.inf for m in past_results.pool])
        self._learn(None)

    def first_answer(self) -> Step:
        """A cheap member that is seldom far behind, so that there is always a model."""
        share, fold_seconds = self._within(self._budget * _FIRST_ANSWER_SHARE)
        past = np.minimum(self._past.relative_losses(), 1)
        losses = self._task_model.likelihoods @ self._task_model.outcomes(past)
        losses += 0.5 * np.log(self._seconds(fold_seconds) / share**2)
        # On one scale, a column of large amounts would drown all others.
        losses += [10 * (member.view == "natural") for member in self._past.pool]
        return self._take(int(np.argmin(np.where(self._open, losses, np.inf))), share, fold_seconds)

    def core_seconds(self, core: list[CoreMember]) -> dict[Member, float]:
        """A fold's seconds, for those that fit in a part of the budget without a sample."""
        share, fold_seconds = self._within(self._budget)
        left, chosen = min(self._left, self._budget * _CORE_SHARE), {}
        for member, like, factor, supersedes in core:
            is_pooled = member == self._past.pool[like]
            seconds = float(self._seconds(factor * fold_seconds)[like])
            if (self._open[like] or not is_pooled) and share[like] == 1 and seconds <= left / 2:
                left, self._left = left - seconds, self._left - seconds
                self._open[like] &= not supersedes
                chosen[member] = float(factor * fold_seconds[like])
        return chosen

    def conduct(
        self,
        observed: Observed,
        start: Callable[[Step], None],
        finish: Callable[[Step], Observed | None],
    ) -> None:
        """Starts members until none is worth its time, or `finish` says that time is up.

        The next member is chosen while others are still being fitted, so that no core waits.
        """
        running: deque[Step] = deque()
        side_by_side = 2 if self._shape.folds > 2 else 3
        side_by_side += int((self._cores - LOCAL_CORES) / self._shape.folds)
        known: Observed | None = observed
        while known:
            self._learn(known)
            while len(running) < side_by_side and (step := self._next_step(known, running)):
                start(step)
                running.append(step)
            known = finish(running.popleft()) if running else None
        for step in running:
            finish(step)

    def distances(self) -> dict[str, float]:
        """Of the tasks that guide the plan, by id, as last judged from the members' results."""
        ids = (task.task_id for part in self._past.parts for task in part.tasks)
        return dict(zip(ids, self._task_model.distances.tolist(), strict=True))

    def runners_up(self, observed: Observed, count: int) -> list[int]:
        """The members that would add most to those fitted, each given the ones before it."""
        self._learn(observed)
        planned, seconds = list(observed.fitted), self._seconds(self._costs.predict()[0])
        candidates = self._open & (seconds <= self._budget / 4)
        for _ in range(min(count, int(candidates.sum()))):
            gains = expected_gains(self._past, self._task_model, planned)
            planned.append(int(np.argmax(np.where(candidates, gains / seconds**0.2, -np.inf))))
            candidates[planned[-1]] = False
        return planned[len(observed.fitted) :]

    def want_small_gains_too(self) -> None:
        self._price, self._least_gain = self._price / 5, self._least_gain / 5

    def even_steps(self, members: list[int]) -> list[Step]:
        """Steps for all these members, the costliest on samples if the budget demands it."""
        allowance = self._left
        share, fold_seconds = self._within(allowance)
        while self._seconds(fold_seconds)[members].sum() > self._left and allowance > 0.1:
            allowance /= 2
            share, fold_seconds = self._within(allowance)
        return [self._take(member, share, fold_seconds) for member in members]

    def _learn(self, observed: Observed | None) -> None:
        self._task_model = self.task_model_type(self._past, self._outline, observed)
        self._costs = CostModel(self._past, self._shape, self._task_model)

    def _next_step(self, known: Observed, running: Iterable[Step]) -> Step | None:
        share, fold_seconds = self._within(self._left / 2)
        seconds = self._seconds(fold_seconds)
        planned = known.fitted + [step.member for step in running]
        gains = expected_gains(self._past, self._task_model, planned)
        briers = known.gram.diagonal()
        leader_rows = self._rows_taken[known.fitted[briers.argmin()]]
        # A sample teaches less than the best member so far has seen.
        gains *= np.sqrt(np.minimum(share * self._shape.rows / leader_rows, 1))
        # More rows than any past task had leave less variance for another member to average out.
        gains *= np.sqrt(min(1, self._past.shapes[:, 0].max() / self._shape.rows))
        charged = seconds + self._seconds_in_use(share)
        doublings = np.log2(1 + charged / (_STARTUP_SECONDS + self._budget - self._left))
        ease = 0.4 + 1.6 * max(0, 1 - briers.min() / self._shape.baseline) ** 2
        ease = ease if self._shape.classes > 1 else 1  # an amount's last error matters as much
        price = ease * (self._least_gain + self._price * doublings)
        worthwhile = self._open & (gains > price) & (seconds <= self._left)
        if not worthwhile.any():
            return None
        best = int(np.argmax(np.where(worthwhile, gains / charged**0.8, -np.inf)))
        return self._take(best, share, fold_seconds)

    def _seconds_in_use(self, share: np.ndarray) -> np.ndarray:
        """What a member costs once it is in the model: to load it, and to predict some rows."""
        _, per_thousand, megabytes = self._costs.predict(share * self._shape.rows)
        return per_thousand * _PREDICTED_THOUSANDS + megabytes * _SECONDS_PER_MEGABYTE

    def _take(self, member: int, share: np.ndarray, fold_seconds: np.ndarray) -> Step:
        self._open[member] = False
        self._left -= self._seconds(fold_seconds)[member]
        rows = round(share[member] * self._shape.rows) if share[member] < 1 else None
        self._rows_taken[member] = min(self._rows_taken[member], rows or self._shape.rows)
        return Step(member, rows, float(fold_seconds[member]))

    def _seconds(self, fold_seconds: np.ndarray) -> np.ndarray:
        return fold_seconds * (self._shape.folds + _REFIT_FOLDS) + _OVERHEAD_SECONDS

    def _within(self, allowance: float) -> tuple[np.ndarray, np.ndarray]:
        """The share of the rows on which each member fits time and memory, and a fold's cost."""
        share = np.ones(len(self._open))
        while True:
            rows = share * self._shape.rows
            fold_seconds, _, megabytes = self._costs.predict(rows)
            too_big = (self._seconds(fold_seconds) > allowance) | (megabytes > self._megabytes)
            # However many cores there are, a fold and the refit run one after the other.
            too_big |= fold_seconds * (1 + _REFIT_FOLDS) > allowance * LOCAL_CORES / self._cores
            too_big &= rows * 0.7 >= max(_FEWEST_SAMPLED_ROWS, 10 * self._shape.classes)
            if not too_big.any():
                return share, fold_seconds
            share[too_big] *= 0.7
