"""The two ways to use past tasks: each finds neighbours, fits members and names candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import psutil

from metacleo.ensembles.gram import residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.metalearning.analogy import Observed
from metacleo.metalearning.experience import Experience
from metacleo.metalearning.planner import Planner, Step
from metacleo.metalearning.profile import quick_profile, task_profile
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import Neighbor, learned_neighbors, thesis_neighbors
from metacleo.options import Options, Progress
from metacleo.repository.records import EnsembleRecord, Repository
from metacleo.training.shape import shape_of
from metacleo.training.validation import Order, Validation

_NEIGHBORS_SHOWN = 5
_MEMBER_MEGABYTES = 900
RECOMBINED = "recombined"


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


class Searcher:
    def __init__(
        self, validation: Validation, repository: Repository, options: Options, progress: Progress
    ) -> None:
        self._validation, self._repository = validation, repository
        self._options, self._progress = options, progress
        self._ranking = RANKINGS[options.ranking]
        self._experience = Experience.of(repository)
        self._pool, task = self._experience.pool, validation.task
        profiled = quick_profile if options.strategy == "auto" else task_profile
        self._profile = profiled(task.table, task.y)
        memory = min(_MEMBER_MEGABYTES, psutil.virtual_memory().total / 8e6)
        allowed = np.array([self._allows(member) for member in self._pool])
        self._planner = Planner(
            self._experience,
            shape_of(validation),
            self._profile,
            options.time_budget,
            memory,
            allowed,
        )
        self._predicted_seconds = self._measured_seconds = 0.05

    def run(self) -> Search:
        return self._auto() if self._options.strategy == "auto" else self._nearest()

    def _nearest(self) -> Search:
        """The thesis's method: the top ensembles of the one nearest task, retrained whole."""
        profile = self._profile
        neighbors, records = self._consult(lambda tasks: thesis_neighbors(tasks, profile))
        if not records:
            raise MetaCLEOError(
                "The repository holds no ensembles. Add a task, or use strategy='auto'."
            )
        members = [m for record in records for m in record.recipe.members if self._allows(m)]
        members = list(dict.fromkeys(members))
        steps = self._planner.even_steps([self._stand_in(member) for member in members])
        self._validation.add(
            {
                m: Order(step.rows, step.fold_seconds)
                for m, step in zip(members, steps, strict=True)
            },
            lambda done: self._progress("Fitting members", done, len(members)),
        )
        if not self._validation.members:
            self._fit_first_answer()
        candidates = self._inherited(neighbors, records) or [self._recombined()]
        return Search(profile, neighbors, candidates, "score")

    def _auto(self) -> Search:
        """Members in order of expected gain per second, until no more is to be gained."""
        profile = self._profile
        neighbors, records = self._consult(
            lambda tasks: learned_neighbors(tasks, profile, self._experience)
        )
        self._fit_first_answer()
        self._planner.conduct(self._observed(), self._start, self._finish)
        candidates = [self._recombined(), *self._inherited(neighbors, records)]
        return Search(profile, neighbors, candidates, "brier")

    def _consult(
        self, find: Callable[[list], list[Neighbor]]
    ) -> tuple[list[Neighbor], list[EnsembleRecord]]:
        """The nearest tasks, from the first that still has ensembles, and its best ones."""
        self._progress("Finding similar tasks", 0, 0)
        with self._validation.deadline.paused():  # a slow server is not fitting time
            tasks = self._repository.tasks()
            neighbors = find(tasks) if tasks else []
            for place, neighbor in enumerate(neighbors):
                records = ranked(self._repository.ensembles(neighbor.task.task_id), self._ranking)
                if records:
                    return neighbors[place:][:_NEIGHBORS_SHOWN], records[: self._options.top_h]
        return [], []

    def _fit_first_answer(self) -> None:
        for _ in self._pool:
            step = self._planner.first_answer()
            self._start(step, must_run=True)
            self._finish(step)
            if self._validation.members:
                return
        self._validation.raise_failures()

    def _start(self, step: Step, must_run: bool = False) -> None:
        seconds = step.fold_seconds * self._measured_seconds / self._predicted_seconds
        self._validation.start(self._pool[step.member], Order(step.rows, seconds, must_run))

    def _finish(self, step: Step) -> Observed | None:
        """What is known once the member is fitted; nothing if there is no time to use it."""
        validation, member = self._validation, self._pool[step.member]
        self._progress("Fitting members", len(validation.members), 0)
        validation.finish(member)
        if fitted := validation.members.get(member):
            self._predicted_seconds += step.fold_seconds
            self._measured_seconds += fitted.fit_seconds + fitted.view_seconds
        return (
            self._observed() if validation.members and not validation.deadline.forbids() else None
        )

    def _observed(self) -> Observed:
        validation, members = self._validation, tuple(self._validation.members)
        return Observed(
            [self._pool.index(member) for member in members],
            residual_gram(validation.stacked(members), validation.y, validation.weights),
            np.array([validation.members[member].rounds_done for member in members]),
        )

    def _recombined(self) -> Candidate:
        members = tuple(self._validation.members)
        return Candidate(RECOMBINED, Recipe(members=members, fusion="spread_weights"), len(members))

    def _inherited(
        self, neighbors: list[Neighbor], records: list[EnsembleRecord]
    ) -> list[Candidate]:
        candidates = []
        for record in records:
            recipe, task = record.recipe, neighbors[0].task.name
            fitted = tuple(m for m in recipe.members if m in self._validation.members)
            if fitted:
                part = Recipe(members=fitted, fusion=recipe.fusion)
                candidates.append(
                    Candidate(record.name, part, len(recipe.members), task, record.run_id)
                )
        return candidates

    def _allows(self, member: Member) -> bool:
        return self._options.stored_rows or not member.definition.stores_rows

    def _stand_in(self, member: Member) -> int:
        """The place in the pool of the member, or else of one of the same learner."""
        likeness = [(other == member, other.learner == member.learner) for other in self._pool]
        return likeness.index(max(likeness))
