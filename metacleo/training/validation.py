"""Each member is fitted once per fold; all that follows is arithmetic on its predictions."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.learners.views.encoder import Split
from metacleo.targets.kinds import AnyCalibration
from metacleo.training.cluster import Cluster
from metacleo.training.deadline import Deadline
from metacleo.training.fitted_member import FittedMember
from metacleo.training.fold_fit import FoldFit, fit_fold
from metacleo.training.folds import CACHED_VIEW_BYTES, Fold, FoldViews, validation_splits
from metacleo.training.splitting import Splitter
from metacleo.training.workers import Workers


@dataclass(frozen=True)
class FitLimits:
    """How to fit a member."""

    rows: int | None = None  # fit on a sample of this many
    seconds: float = 0.0  # do not start a fit with less time left
    must_run: bool = False  # start whatever the time, so that there is an answer
    cuts: tuple[int, ...] = ()  # stop each fold where the deadline stopped it before


@dataclass(frozen=True)
class Validated:
    """A member's calibrated out-of-fold predictions, and what it took to get them."""

    probabilities: np.ndarray
    calibration: AnyCalibration
    folds: list[FittedMember] = field(default_factory=list)
    rows: int = 0  # the most that a fit may use
    rounds: int = 0  # the best count for an iterative learner, else 0
    rounds_done: float = 0.0  # per fold, as are the processor times
    fit_seconds: float = 0.0  # with the prediction of the held rows
    view_seconds: float = 0.0  # shared with every member of the same view
    # Of the folds' contemporary rows, calibrated likewise.
    of_contemporaries: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    was_cut: bool = False  # by the deadline
    cuts: tuple[int, ...] = ()  # where, for each fold


class Validation:
    """The out-of-fold predictions of a growing set of members on one task."""

    def __init__(
        self,
        task: Task,
        seed: int,
        executor: Workers,
        deadline: Deadline,
        splits: list[Split] | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        self.task, self.executor, self.deadline = task, executor, deadline
        self._cluster, self.submit = cluster, (cluster or executor).submit
        self.splitter = Splitter.of(task, seed)
        self._prior = task.target.shares(task.y, task.weights) + 0.5 / len(task)
        # The user's splits may be in any order, unless they hold out every row.
        is_unknown = splits and sum(len(held) for _, held in splits) < len(task)
        self.is_shuffled = not (is_unknown or self.splitter.looks_forward)
        splits = splits or validation_splits(task, self.splitter, deadline.work)
        self.folds = [Fold.of(self.splitter, split, place) for place, split in enumerate(splits)]
        self.forget_views()
        self.keep_folds(len(splits))
        self.members: dict[Member, Validated] = {}
        self.failures: dict[Member, str] = {}
        self.was_cut = False  # by the deadline, so that another run may give another model
        self._started: dict[Member, tuple[FitLimits, list[Future]]] = {}

    def add(
        self,
        wanted: Mapping[Member, FitLimits],
        on_member: Callable[[int], None] = lambda done: None,
    ) -> None:
        """Validate members side by side. One that fails or comes too late is left out."""
        new = [member for member in wanted if member not in self.members]
        for member in new:
            self.start(member, wanted[member])
        for member in new:
            on_member(len(self.members))
            self.finish(member)

    def start(self, member: Member, limits: FitLimits) -> None:
        self._started[member] = limits, self._submitted(member, limits, self.folds)

    def finish(self, member: Member) -> None:
        """Wait for a started member, and keep it if all its folds were fitted."""
        limits, futures = self._started.pop(member)
        if results := self._collect(member, futures):
            self.members[member] = self._validated(results, self._rows(member, limits))
        for fold in self.folds:
            self._views[fold].keep_within(CACHED_VIEW_BYTES / len(self.folds))

    def add_unless(
        self, is_hopeless: Mapping[Member, Callable[[np.ndarray], bool]], limits: FitLimits
    ) -> None:
        """Validate members two folds at a time, and give up those that predict hopelessly."""
        futures = {m: self._submitted(m, limits, self.folds[:2]) for m in is_hopeless}
        for done in range(2, len(self.folds), 2):
            for member in list(futures):
                results = self._collect(member, futures[member])
                if not results or is_hopeless[member](self._validated(results, 0).probabilities):
                    del futures[member]
                else:
                    futures[member] += self._submitted(member, limits, self.folds[done : done + 2])
        for member, started in futures.items():
            self._started[member] = limits, started
            self.finish(member)

    def fit(self, views: FoldViews, member: Member, rows: int, **settings: Any) -> FoldFit:
        """One fit within the deadline, here or on the cluster. The `settings` are `fit_fold`'s."""
        what = self.task, views.fold, member, self.deadline.left
        if self._cluster:
            return self._cluster.fit(*what, rows, **settings)
        return fit_fold(*what, rows=rows, views=views, workers=self.executor, **settings)

    def keep_folds(self, count: int) -> None:
        """Validate on fewer folds, before any member is fitted."""
        self.folds = self.folds[:count]
        self.rows = np.concatenate([fold.held_rows for fold in self.folds])
        self.y, self.weights = self.task.y[self.rows], self.task.weights[self.rows]
        self.contemporary_rows = np.concatenate([fold.contemporary_rows for fold in self.folds])

    def calibration(
        self, rough: np.ndarray, rows: np.ndarray, base: AnyCalibration | None = None
    ) -> AnyCalibration:
        """From some `rows` of the task. Later rows only temper a `base`, which keeps its prior."""
        y, weights = self.task.y[rows], self.task.weights[rows]
        if base:
            return base.tempered(rough, y, weights)
        return self.task.target.calibration(self._prior, rough, y, weights)

    def calibration_base(self, of_contemporaries: np.ndarray) -> AnyCalibration | None:
        """Looking forward, the calibration that holds at the time of the training rows."""
        rows = self.contemporary_rows[: len(of_contemporaries)]
        return self.calibration(of_contemporaries, rows) if self.splitter.looks_forward else None

    def forget_views(self) -> None:
        self._views = {fold: FoldViews(self.task, fold) for fold in self.folds}

    def seconds_to_finish(self) -> float:
        """About how long it takes to compare candidates and score the winner."""
        return 0.2 + 4e-6 * len(self.rows) * len(self.task.target)

    def raise_failures(self) -> None:
        for member, reason in self.failures.items():
            raise MetaCLEOError(f"The member {member.name} could not be fitted. {reason}")

    def stacked(self, members: tuple[Member, ...]) -> np.ndarray:
        return np.stack([self.members[member].probabilities for member in members])

    def stacked_contemporaries(self, members: tuple[Member, ...]) -> np.ndarray:
        return np.stack([self.members[member].of_contemporaries for member in members])

    def fitted_in_full(self) -> tuple[Member, ...]:
        """The members that neither the budget nor the deadline kept from doing their best."""
        return tuple(
            member
            for member, fitted in self.members.items()
            if fitted.rows == self._rows(member, FitLimits()) and not fitted.was_cut
        )

    def _rows(self, member: Member, limits: FitLimits) -> int:
        return min(
            rows for rows in (len(self.task), limits.rows, member.definition.max_rows) if rows
        )

    def _submitted(self, member: Member, limits: FitLimits, folds: list[Fold]) -> list[Future]:
        return [self.submit(self._fit_in_time, member, limits, fold) for fold in folds]

    def _fit_in_time(self, member: Member, limits: FitLimits, fold: Fold) -> FoldFit | None:
        if self.deadline.left < limits.seconds and not limits.must_run:
            return None
        return self.fit(
            self._views[fold],
            member,
            self._rows(member, limits),
            cut_at=limits.cuts[self.folds.index(fold)] if limits.cuts else 0,
            every_checkpoint=len(self.folds) > 1,
        )

    def _collect(self, member: Member, futures: list[Future]) -> list[FoldFit]:
        errors = [error for future in futures if (error := future.exception())]
        if errors:
            self.failures[member] = f"{type(errors[0]).__name__}: {errors[0]}"
            return []
        results = [future.result() for future in futures]
        self.was_cut |= any(result is None or result.was_cut for result in results)
        return results if all(results) else []

    def _validated(self, results: list[FoldFit], rows: int) -> Validated:
        curves = [result for result in results if result.best_rounds]
        rough = np.concatenate([_held_probabilities(result, curves) for result in results])
        of_contemporaries = np.concatenate([result.of_contemporaries for result in results])
        base = self.calibration_base(of_contemporaries)
        calibration = self.calibration(rough, self.rows[: len(rough)], base)
        return Validated(
            calibration(rough).astype(np.float32),
            calibration,
            [result.fitted for result in results],
            rows,
            _best_count(curves) if curves else 0,
            float(np.mean([result.rounds_done for result in results])),
            float(np.mean([result.seconds for result in results])),
            float(np.mean([result.view_seconds for result in results])),
            calibration(of_contemporaries).astype(np.float32),
            was_cut=any(result.was_cut for result in results),
            cuts=tuple(result.cut_at for result in results),
        )


def _held_probabilities(own: FoldFit, curves: list[FoldFit]) -> np.ndarray:
    """The other folds choose a fold's stopping round, or its score would be too good."""
    count = _best_count([curve for curve in curves if curve is not own] or [own])
    return own.probabilities[min(own.probabilities, key=lambda rounds: abs(rounds - count))]


def _best_count(curves: list[FoldFit]) -> int:
    if len(curves) == 1:
        return curves[0].best_rounds
    counts = sorted({count for curve in curves for count in curve.losses})
    losses = sum(np.interp(counts, list(c.losses), list(c.losses.values())) for c in curves)
    return min(counts[int(np.argmin(losses))], max(curve.best_rounds for curve in curves))
