"""Fits the members that the planner or a strategy asks for, each on the rows that it can afford."""

from collections.abc import Iterable, Mapping

import numpy as np
import psutil

from metacleo.ensembles.gram import residual_gram
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.metalearning import restrictions
from metacleo.metalearning.planning.core import CoreMember, core_of
from metacleo.metalearning.planning.gaps import BRIER_FLOOR
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.planner import Planner, Step
from metacleo.metalearning.planning.relatives import Relatives
from metacleo.metalearning.planning.task_model import Observed
from metacleo.metalearning.text_members import TEXT_SHARE, text_limits, text_members
from metacleo.options import DEFAULT_BUDGET, Options, Progress
from metacleo.training.shape import shape_of
from metacleo.training.validation import FitLimits, Validation

_MEMBER_MEGABYTES = 900
_FEW_ROWS = 2000
_LEAST_ERROR = 1e-6  # of an amount's variance


class MemberFitter:
    def __init__(
        self,
        validation: Validation,
        past: PastResults,
        profile: Mapping[str, float],
        options: Options,
        progress: Progress,
    ) -> None:
        self._validation, self._pool = validation, past.pool
        self._options, self._progress = options, progress
        self._places = {member: place for place, member in enumerate(self._pool)}
        self._predicted_seconds = self._measured_seconds = 0.05
        self._shape = shape_of(validation)
        self._core = core_of(self._pool, self._shape, validation.deadline.work)
        self._past = past
        self.follows_relatives = False
        self.ranks_rows = validation.task.goal(options).scorer.metric != "accuracy"
        self.planner = Planner(
            past,
            self._shape,
            profile,
            options.time_budget * (1 - TEXT_SHARE * bool(validation.task.table.texts)),
            megabytes=min(_MEMBER_MEGABYTES, psutil.virtual_memory().total / 8e6),
            allowed=np.array([self.allows(member) for member in self._pool]),
            cores=validation.deadline.cores,
        )
        if options.metric == "log_loss":  # it shows gains that would change no prediction
            self.planner.want_small_gains_too()

    def fit_planned(self) -> None:
        """A fixed core, then members by expected gain per second until no more is to be gained."""
        self._fit_first_answer()
        self.fit_all(text_members(self._validation))
        self.follows_relatives = self._fit_like_relatives()
        if self.follows_relatives:
            return
        self._fit_core()
        if observed := self.observed():
            self.planner.conduct(observed, self._start, self._finish)

    def fit_all(self, wanted: Iterable[Member]) -> None:
        """If none of them can be fitted in time, something else is, so that there is a model."""
        members = list(dict.fromkeys(filter(self.allows, wanted)))
        self._validation.add(of_text := text_limits(self._validation, members))
        members = [member for member in members if member not in of_text]
        steps = self.planner.even_steps([self._stand_in(member) for member in members])
        self._validation.add(
            {m: FitLimits(s.rows, s.fold_seconds) for m, s in zip(members, steps, strict=True)},
            lambda done: self._progress("Fitting members", done, len(members)),
        )
        if not self._validation.members and restrictions.is_restricted(self._options):
            self._fit_regardless(members)
        elif not self._validation.members:
            self._fit_first_answer()

    def observed(self) -> Observed | None:
        """Of the pool's members; past tasks know nothing of others, such as refined ones."""
        validation = self._validation
        members = tuple(member for member in validation.members if member in self._places)
        if not members:
            return None
        return Observed(
            [self._places[member] for member in members],
            residual_gram(validation.stacked(members), validation.y, validation.weights),
            np.array([validation.members[member].rounds_done for member in members]),
        )

    def allows(self, member: Member) -> bool:
        options = self._options  # the thesis's method retrains its ensembles whole
        return restrictions.allows(options, member) and (
            options.stored_rows
            or options.strategy == "nearest"
            or not member.definition.stores_rows
        )

    def _fit_regardless(self, members: list[Member]) -> None:
        """The first, on a sample and whatever the time."""
        self._validation.add(dict.fromkeys(members[:1], FitLimits(_FEW_ROWS, must_run=True)))
        if not self._validation.members:
            self._validation.raise_failures()
            raise MetaCLEOError("The options learners and monotone leave none of its members.")

    def _fit_core(self) -> None:
        validation, observed = self._validation, self.observed()
        least = BRIER_FLOOR if validation.task.target.kind == "classification" else _LEAST_ERROR
        is_flawless = observed and observed.gram.diagonal().min() < least
        # Its gains are in how rows are ranked, and hardly change which class is likeliest.
        if self.ranks_rows and not is_flawless:
            self._fit_affordable(self._core)

    def _fit_like_relatives(self) -> bool:
        """Fits the members that related tables agree on, and says whether those suffice."""
        # Past tasks know nothing of members outside the pool.
        is_known = all(one.member in self._places for one in self._core)
        wants_search = self._validation.deadline.work > DEFAULT_BUDGET
        if wants_search or not (self._past.relatives and is_known):
            return False
        relatives = Relatives.of(self._past, self._shape)
        if not (agreed := relatives.agreed_members()):
            return False
        # The core's first member is flexible, so it would show a pattern that theirs lacked.
        probe = self._core[:1]
        self._fit_affordable([*probe, *(CoreMember.of_pool(self._pool, p) for p in agreed)])
        if not (observed := self.observed()) or not set(agreed) <= set(observed.fitted):
            return False
        agreed = relatives.resembling(observed, self._shape).agreed_members()
        self._fit_affordable([CoreMember.of_pool(self._pool, place) for place in agreed])
        return bool(agreed) and all(self._pool[p] in self._validation.members for p in agreed)

    def _fit_affordable(self, members: list[CoreMember]) -> None:
        validation = self._validation
        chosen = self.planner.core_seconds([one for one in members if self.allows(one.member)])
        for member, seconds in chosen.items():
            validation.start(member, FitLimits(seconds=self._here(seconds)))
        for member, seconds in chosen.items():
            self._collect(member, seconds)

    def _fit_first_answer(self) -> None:
        for _ in self._pool:
            step = self.planner.first_answer()
            self._start(step, must_run=True)
            self._finish(step)
            if self._validation.members:
                return
        self._validation.raise_failures()

    def _start(self, step: Step, must_run: bool = False) -> None:
        limits = FitLimits(step.rows, self._here(step.fold_seconds), must_run)
        self._validation.start(self._pool[step.member], limits)

    def _here(self, reference_seconds: float) -> float:
        return reference_seconds * self._measured_seconds / self._predicted_seconds

    def _collect(self, member: Member, predicted_seconds: float) -> None:
        validation = self._validation
        self._progress("Fitting members", len(validation.members), 0)
        validation.finish(member)
        if fitted := validation.members.get(member):
            self._predicted_seconds += predicted_seconds
            self._measured_seconds += fitted.fit_seconds + fitted.view_seconds

    def _finish(self, step: Step) -> Observed | None:
        """What is known once the member is fitted; nothing if there is no time to use it."""
        validation = self._validation
        self._collect(self._pool[step.member], step.fold_seconds)
        is_late = validation.deadline.left < 0
        validation.was_cut |= is_late
        return None if is_late else self.observed()

    def _stand_in(self, member: Member) -> int:
        """The place in the pool of the member, or else of one of the same learner."""
        likeness = [(other == member, other.learner == member.learner) for other in self._pool]
        return likeness.index(max(likeness))
