"""Each member is fitted once per fold; all that follows is arithmetic on its predictions."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import thread_time

import numpy as np

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.learners.rounds import Rounds
from metacleo.learners.views.encoder import Split
from metacleo.targets.calibration import Calibration
from metacleo.training.deadline import Deadline
from metacleo.training.fitting import Fit, FittedMember, fit_member
from metacleo.training.folds import CACHED_VIEW_BYTES, Fold, validation_splits
from metacleo.training.splitting import Splitter
from metacleo.training.workers import Workers


@dataclass(frozen=True)
class FitLimits:
    """How to fit a member."""

    rows: int | None = None  # fit on a sample of this many
    seconds: float = 0.0  # do not start a fit with less time left
    must_run: bool = False  # start whatever the time, so that there is an answer


@dataclass(frozen=True)
class Validated:
    """A member's calibrated out-of-fold predictions, and what it took to get them."""

    probabilities: np.ndarray
    calibration: Calibration
    folds: list[FittedMember] = field(default_factory=list)
    rows: int = 0  # the most that a fit may use
    rounds: int = 0  # the best count for an iterative learner, else 0
    rounds_done: float = 0.0  # per fold, as are the processor times
    fit_seconds: float = 0.0  # with the prediction of the held rows
    view_seconds: float = 0.0  # shared with every member of the same view


@dataclass(frozen=True)
class _FoldResult:
    fit: Fit
    probabilities: np.ndarray | None  # an iterative learner's are in `fit.rounds`
    seconds: float
    view_seconds: float


class Validation:
    """The out-of-fold predictions of a growing set of members on one task."""

    def __init__(
        self,
        task: Task,
        seed: int,
        executor: Workers,
        deadline: Deadline,
        splits: list[Split] | None = None,
    ) -> None:
        self.task, self.executor, self.deadline = task, executor, deadline
        self.splitter = Splitter.of(task, seed)
        splits = splits or validation_splits(task, self.splitter, deadline.seconds)
        self.folds = [Fold(task, self.splitter, split) for split in splits]
        self.keep_folds(len(splits))
        self.members: dict[Member, Validated] = {}
        self.failures: dict[Member, str] = {}
        self._started: dict[Member, tuple[FitLimits, list[Future]]] = {}

    def add(
        self,
        orders: Mapping[Member, FitLimits],
        on_member: Callable[[int], None] = lambda done: None,
    ) -> None:
        """Validate members side by side. One that fails or comes too late is left out."""
        new = [member for member in orders if member not in self.members]
        for member in new:
            self.start(member, orders[member])
        for member in new:
            on_member(len(self.members))
            self.finish(member)

    def start(self, member: Member, order: FitLimits) -> None:
        futures = [self.executor.submit(self._fit, member, order, fold) for fold in self.folds]
        self._started[member] = order, futures

    def finish(self, member: Member) -> None:
        """Wait for a started member, and keep it if all its folds were fitted."""
        order, futures = self._started.pop(member)
        if results := self._collect(member, futures):
            self.members[member] = self._validated(results, self._rows(member, order))
        for fold in self.folds:
            fold.keep_within(CACHED_VIEW_BYTES / len(self.folds))

    def add_unless(
        self, member: Member, order: FitLimits, is_hopeless: Callable[[np.ndarray], bool]
    ) -> None:
        """Validate two folds at a time, and give up if their predictions are hopeless."""
        futures: list[Future] = []
        for fold in self.folds:
            if futures and len(futures) % 2 == 0:
                results = self._collect(member, futures)
                if not results or is_hopeless(self._validated(results, 0).probabilities):
                    return
            futures.append(self.executor.submit(self._fit, member, order, fold))
        self._started[member] = order, futures
        self.finish(member)

    def keep_folds(self, count: int) -> None:
        """Validate on fewer folds, before any member is fitted."""
        self.folds = self.folds[:count]
        self.rows = np.concatenate([fold.held_rows for fold in self.folds])
        self.y, self.weights = self.task.y[self.rows], self.task.weights[self.rows]

    def seconds_to_finish(self) -> float:
        """About how long it takes to compare candidates and score the winner."""
        return 0.2 + 4e-6 * len(self.rows) * len(self.task.classes)

    def raise_failures(self) -> None:
        for member, reason in self.failures.items():
            raise MetaCLEOError(f"The member {member.name} could not be fitted. {reason}")

    def stacked(self, members: tuple[Member, ...]) -> np.ndarray:
        return np.stack([self.members[member].probabilities for member in members])

    def _rows(self, member: Member, order: FitLimits) -> int:
        return min(
            rows for rows in (len(self.task), order.rows, member.definition.max_rows) if rows
        )

    def _fit(self, member: Member, order: FitLimits, fold: Fold) -> _FoldResult | None:
        if not order.must_run and self.deadline.forbids(order.seconds):
            return None
        rows = self._rows(member, order)
        training, held = fold.views(rows)
        training[member.view]  # fits the encoders that the held rows need
        rounds = Rounds(
            self.deadline.forbids,
            validation=held[member.view],
            validation_y=self.task.y[fold.held_rows],
            validation_weights=self.task.weights[fold.held_rows],
            keeps_every_checkpoint=len(self.folds) > 1,
        )
        fit = fit_member(member, training, rows, rounds, self.executor)
        start = thread_time()
        probabilities = None if fit.rounds.best else fit.fitted.predict_proba(held)
        if probabilities is not None and not np.isfinite(probabilities).all():
            raise FloatingPointError("its probabilities are not all finite")
        seconds = fit.seconds + thread_time() - start
        view_seconds = training.seconds_for(member.view) + held.seconds_for(member.view)
        return _FoldResult(fit, probabilities, seconds, view_seconds)

    def _collect(self, member: Member, futures: list[Future]) -> list[_FoldResult]:
        errors = [error for future in futures if (error := future.exception())]
        if errors:
            self.failures[member] = f"{type(errors[0]).__name__}: {errors[0]}"
            return []
        results = [future.result() for future in futures]
        return results if all(results) else []

    def _validated(self, results: list[_FoldResult], rows: int) -> Validated:
        curves = [result.fit.rounds for result in results if result.fit.rounds.best]
        rough = np.concatenate([_held_probabilities(result, curves) for result in results])
        calibration = Calibration.fit(rough, self.y[: len(rough)], self.weights[: len(rough)])
        return Validated(
            calibration(rough).astype(np.float32),
            calibration,
            [result.fit.fitted for result in results],
            rows,
            _best_count(curves) if curves else 0,
            float(np.mean([result.fit.rounds.done for result in results])),
            float(np.mean([result.seconds for result in results])),
            float(np.mean([result.view_seconds for result in results])),
        )


def _held_probabilities(result: _FoldResult, curves: list[Rounds]) -> np.ndarray:
    """A fold is read at the round that the other folds prefer, so it cannot flatter itself."""
    if result.probabilities is not None:
        return result.probabilities
    own = result.fit.rounds
    count = _best_count([curve for curve in curves if curve is not own] or [own])
    nearest = min(own.predictions, key=lambda checkpoint: abs(checkpoint - count))
    return result.fit.fitted.widened(own.predictions[nearest])


def _best_count(curves: list[Rounds]) -> int:
    if len(curves) == 1:
        return curves[0].best
    counts = sorted({count for curve in curves for count in curve.losses})
    losses = sum(np.interp(counts, list(c.losses), list(c.losses.values())) for c in curves)
    return min(counts[int(np.argmin(losses))], max(curve.best for curve in curves))
