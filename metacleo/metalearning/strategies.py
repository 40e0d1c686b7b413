"""The two ways to use past tasks: each finds neighbours, fits members and names candidates."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import psutil

from metacleo.ensembles.fusion import FUSIONS
from metacleo.ensembles.gram import residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.metalearning import restrictions
from metacleo.metalearning.core import core_of
from metacleo.metalearning.gaps import BRIER_FLOOR
from metacleo.metalearning.guiding_tasks import NewTask
from metacleo.metalearning.neighborhood import Neighborhood
from metacleo.metalearning.past_results import PastResults
from metacleo.metalearning.planner import Planner, Step
from metacleo.metalearning.ranking import RANKINGS
from metacleo.metalearning.similarity import Neighbor, guiding_neighbors, thesis_neighbors
from metacleo.metalearning.task_model import Observed
from metacleo.metalearning.text_members import TEXT_SHARE, text_limits, text_members
from metacleo.options import Options, Progress
from metacleo.profiling.task_profile import quick_profile, task_profile
from metacleo.repository.catalogue import Catalogue, Repository
from metacleo.training.folds import folds_for_known_members
from metacleo.training.shape import shape_of
from metacleo.training.validation import FitLimits, Validation

_MEMBER_MEGABYTES = 900
_RUNNERS_UP = 10
_FEW_ROWS = 2000
_LEAST_ERROR = 1e-6  # of an amount's variance
RECOMBINED = "recombined"
RETRAINED = "retrained"


@dataclass(frozen=True)
class Candidate:
    name: str
    recipe: Recipe  # of the members that were fitted
    members: int  # how many the recipe asked for
    task: str | None = None
    run_id: str | None = None


@dataclass(frozen=True)
class Search:
    profile: dict[str, float]
    neighbors: list[Neighbor]
    candidates: list[Candidate]
    chosen_by: str  # "brier", or "score" for the user's metric
    promising: list[Member]  # the neighbours' best, as yet unfitted


class Searcher:
    def __init__(
        self, validation: Validation, repository: Repository, options: Options, progress: Progress
    ) -> None:
        self._validation, self._repository = validation, repository
        self._options, self._progress = options, progress
        RANKINGS[options.ranking]  # a wrong name is refused before any work
        task, self._kind = validation.task, validation.task.target.kind
        profiled = quick_profile if options.strategy == "auto" else task_profile
        self._profile = profiled(task.table, task.y)
        with validation.deadline.paused():  # a slow server is not fitting time
            self._past = PastResults.of(repository, NewTask.of(validation, self._profile))
        self._pool = self._past.pool
        self._places = {member: place for place, member in enumerate(self._pool)}
        self._planner = self._new_planner()
        self._predicted_seconds = self._measured_seconds = 0.05

    def run(self, given: Recipe | None = None) -> Search:
        if given:
            return self._given(given)
        if restrictions.is_restricted(self._options):
            return self._restricted()
        return self._auto() if self._options.strategy == "auto" else self._nearest()

    def _given(self, recipe: Recipe) -> Search:
        """No search: one recipe, fitted anew."""
        around = self._consult(self._learned) if self._options.refine_trials else Neighborhood()
        if not self._options.refine_trials and self._options.cv is None:
            self._validate_less()
        self._fit_all(recipe.members)
        fitted = self._fitted_part(recipe)
        candidates = [Candidate(RETRAINED, fitted, len(recipe.members))] if fitted else []
        return self._search(around, candidates or [self._recombined()], "brier")

    def _restricted(self) -> Search:
        """No plan, since past tasks say little of so few members, or of monotone ones."""
        members = restrictions.restricted_members(self._options, self._pool)
        self._fit_all(members)
        candidates = [self._recombined()]
        if restrictions.is_readable(self._options):
            candidates = [
                Candidate(member.name, Recipe(members=(member,), fusion="simple_average"), 1)
                for member in self._validation.members
            ]
        return self._search(Neighborhood(), candidates, "brier")

    def _nearest(self) -> Search:
        """The thesis's method: the top ensembles of the one nearest task, retrained whole."""
        around = self._consult(lambda tasks: thesis_neighbors(tasks, self._profile))
        if not around.records:
            raise MetaCLEOError(
                "The repository holds no ensembles. Add a task, or use strategy='auto'."
            )
        self._fit_all([member for record in around.records for member in record.recipe.members])
        return self._search(around, self._inherited(around) or [self._recombined()], "score")

    def _auto(self) -> Search:
        """A fixed core, then members by expected gain per second until no more is to be gained."""
        self._fit_first_answer()
        self._fit_all(text_members(self._validation))
        self._fit_core()
        if observed := self._observed():
            self._planner.conduct(observed, self._start, self._finish)
        around = self._consult(self._learned)
        # Equal column names prove little, so what won before adds to the plan and replaces nothing.
        if around.last_winner:
            members = around.last_winner.recipe.members
            self._fit_all(member for member in members if member not in self._validation.members)
        if strangers := [m for m in self._past.untried if m not in self._validation.members]:
            self._fit_all(strangers)
        added = [name for name in FUSIONS.added if self._kind in FUSIONS[name].tasks]
        recombined = [self._recombined(), *map(self._recombined, added)]
        return self._search(around, [*recombined, *self._inherited(around)], "brier")

    def _learned(self, tasks: Catalogue) -> Iterator[Neighbor]:
        sketch = self._validation.task.sketch
        return guiding_neighbors(tasks, self._profile, self._planner.distances(), sketch)

    def _consult(self, find: Callable[[Catalogue], Iterator[Neighbor]]) -> Neighborhood:
        self._progress("Finding similar tasks", 0, 0)
        with self._validation.deadline.paused():  # a slow server is not fitting time
            return Neighborhood.of(self._repository, self._validation.task, find, self._options)

    def _search(self, around: Neighborhood, candidates: list[Candidate], chosen_by: str) -> Search:
        observed = self._observed() if self._options.refine_trials else None
        places = self._planner.runners_up(observed, _RUNNERS_UP) if observed else []
        best = [*(self._pool[place] for place in places), *around.best_members(self._past)]
        promising = [
            member
            for member in dict.fromkeys(best)
            if self._allows(member) and member not in self._validation.members
        ]
        return Search(self._profile, around.neighbors, candidates, chosen_by, promising)

    def _validate_less(self) -> None:
        validation = self._validation
        validation.keep_folds(folds_for_known_members(validation.splitter, validation.folds))
        self._planner = self._new_planner()

    def _new_planner(self) -> Planner:
        memory = min(_MEMBER_MEGABYTES, psutil.virtual_memory().total / 8e6)
        allowed = np.array([self._allows(member) for member in self._pool])
        shape, budget = shape_of(self._validation), self._options.time_budget
        budget *= 1 - TEXT_SHARE * bool(self._validation.task.table.texts)
        planner = Planner(self._past, shape, self._profile, budget, memory, allowed)
        if self._options.metric == "log_loss":  # it shows gains that would change no prediction
            planner.want_small_gains_too()
        return planner

    def _fit_all(self, wanted: Iterable[Member]) -> None:
        members = list(dict.fromkeys(filter(self._allows, wanted)))
        self._validation.add(of_text := text_limits(self._validation, members))
        members = [member for member in members if member not in of_text]
        steps = self._planner.even_steps([self._stand_in(member) for member in members])
        self._validation.add(
            {m: FitLimits(s.rows, s.fold_seconds) for m, s in zip(members, steps, strict=True)},
            lambda done: self._progress("Fitting members", done, len(members)),
        )
        if not self._validation.members and restrictions.is_restricted(self._options):
            self._fit_regardless(members)
        elif not self._validation.members:
            self._fit_first_answer()

    def _fit_regardless(self, members: list[Member]) -> None:
        """The first, on a sample and whatever the time."""
        self._validation.add(dict.fromkeys(members[:1], FitLimits(_FEW_ROWS, must_run=True)))
        if not self._validation.members:
            self._validation.raise_failures()
            raise MetaCLEOError("The options learners and monotone leave none of its members.")

    def _fit_core(self) -> None:
        observed = self._observed()
        least = BRIER_FLOOR if self._kind == "classification" else _LEAST_ERROR
        is_flawless = observed and observed.gram.diagonal().min() < least
        # Its gains are in how rows are ranked, and hardly change which class is likeliest.
        if is_flawless or self._validation.task.goal(self._options).scorer.metric == "accuracy":
            return
        core = core_of(self._pool, shape_of(self._validation), self._options.time_budget)
        chosen = self._planner.core_seconds([one for one in core if self._allows(one.member)])
        for member, seconds in chosen.items():
            self._validation.start(member, FitLimits(seconds=self._here(seconds)))
        for member, seconds in chosen.items():
            self._collect(member, seconds)

    def _fit_first_answer(self) -> None:
        for _ in self._pool:
            step = self._planner.first_answer()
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
        return None if is_late else self._observed()

    def _observed(self) -> Observed | None:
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

    def _recombined(self, fusion: str | None = None) -> Candidate:
        members = tuple(self._validation.members)
        recipe = Recipe(members=members, fusion=fusion or "spread_weights")
        return Candidate(
            f"{RECOMBINED} by {fusion}" if fusion else RECOMBINED, recipe, len(members)
        )

    def _inherited(self, around: Neighborhood) -> list[Candidate]:
        return [
            Candidate(r.name, part, len(r.recipe.members), around.neighbors[0].task.name, r.run_id)
            for r in around.records
            if (part := self._fitted_part(r.recipe))
        ]

    def _fitted_part(self, recipe: Recipe) -> Recipe | None:
        fitted = tuple(member for member in recipe.members if member in self._validation.members)
        return Recipe(members=fitted, fusion=recipe.fusion) if fitted else None

    def _allows(self, member: Member) -> bool:
        options = self._options  # the thesis's method retrains its ensembles whole
        return restrictions.allows(options, member) and (
            options.stored_rows
            or options.strategy == "nearest"
            or not member.definition.stores_rows
        )

    def _stand_in(self, member: Member) -> int:
        """The place in the pool of the member, or else of one of the same learner."""
        likeness = [(other == member, other.learner == member.learner) for other in self._pool]
        return likeness.index(max(likeness))
