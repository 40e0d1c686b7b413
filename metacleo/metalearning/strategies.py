"""The two ways to use past tasks: each finds neighbours, fits members and names candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import psutil

from metacleo.ensembles.gram import residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.metalearning.experience import Experience
from metacleo.metalearning.gains import Observed
from metacleo.metalearning.planner import Planner, Step
from metacleo.metalearning.profile import quick_profile, task_profile
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import Neighbor, learned_neighbors, thesis_neighbors
from metacleo.options import Options, Progress
from metacleo.repository.records import EnsembleRecord, Repository
from metacleo.training.shape import shape_of
from metacleo.training.validation import Order, Validation

_NEIGHBORS_SHOWN = 5
_MEMBER_MEGABYTES = 1200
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
        self._pool, self._shape = self._experience.pool, shape_of(validation)
        memory = min(_MEMBER_MEGABYTES, psutil.virtual_memory().total / 8e6)
        allowed = np.array([self._allows(member) for member in self._pool])
        self._planner = Planner(self._experience, self._shape, options.time_budget, memory, allowed)
        self._predicted_seconds = self._measured_seconds = 0.05

    def run(self) -> Search:
        return self._auto() if self._options.strategy == "auto" else self._nearest()

    def _nearest(self) -> Search:
        """The thesis's method: the top ensembles of the one nearest task, retrained whole."""
        task = self._validation.task
        profile = task_profile(task.table, task.y)
        neighbors, records = self._consult(lambda tasks: thesis_neighbors(tasks, profile))
        if not records:
            raise MetaCLEOError(
                "The repository holds no ensembles. Add a task, or use strategy='auto'."
            )
        members = [m for record in records for m in record.recipe.members if self._allows(m)]
        members = list(dict.fromkeys(members))
        steps = self._planner.even_steps([self._stand_in(member) for member in members])
        self._fit(dict(zip(members, steps, strict=True)))
        if not self._validation.members:
            self._fit_first_answer()
        candidates = self._inherited(neighbors, records) or [self._recombined()]
        return Search(profile, neighbors, candidates, "score")

    def _auto(self) -> Search:
        """Members in order of expected gain per second, until no more is to be gained."""
        task = self._validation.task
        profile = quick_profile(task.table, task.y)
        neighbors, records = self._consult(
            lambda tasks: learned_neighbors(tasks, profile, self._experience)
        )
        self._fit_first_answer()
        while not self._validation.deadline.forbids() and (
            steps := self._planner.next_steps(self._observed())
        ):
            self._fit({self._pool[step.member]: step for step in steps})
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
            self._fit({self._pool[step.member]: step}, must_run=True)
            if self._validation.members:
                return
        self._validation.raise_failures()

    def _fit(self, steps: dict[Member, Step], must_run: bool = False) -> None:
        validation = self._validation
        slowness = self._measured_seconds / self._predicted_seconds
        orders = {
            member: Order(step.rows, step.fold_seconds * slowness, must_run)
            for member, step in steps.items()
        }
        total = len(steps) if len(steps) > 2 else 0
        validation.add(orders, lambda done: self._progress("Fitting members", done, total))
        for member in steps.keys() & validation.members.keys():
            fitted = validation.members[member]
            self._predicted_seconds += steps[member].fold_seconds
            self._measured_seconds += fitted.fit_seconds + fitted.view_seconds

    def _observed(self) -> Observed:
        validation, members = self._validation, tuple(self._validation.members)
        return Observed(
            self._shape,
            [self._pool.index(member) for member in members],
            residual_gram(validation.stacked(members), validation.y, validation.weights),
            np.array([validation.members[member].rounds_done for member in members]),
        )

    def _recombined(self) -> Candidate:
        members = tuple(self._validation.members)
        return Candidate(RECOMBINED, Recipe(members=members, fusion="greedy_weights"), len(members))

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
