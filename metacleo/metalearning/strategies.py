"""The two ways to use past tasks: each finds neighbours, fits members and names candidates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from metacleo.ensembles.fusion import FUSIONS
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.metalearning import restrictions
from metacleo.metalearning.member_fitter import MemberFitter
from metacleo.metalearning.neighborhood import Neighborhood
from metacleo.metalearning.planning.guiding_tasks import NewTask
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.ranking import RANKINGS
from metacleo.metalearning.similarity import Neighbor, guiding_neighbors, thesis_neighbors
from metacleo.options import Options, Progress
from metacleo.profiling.task_profile import quick_profile, task_profile
from metacleo.repository.catalogue import Catalogue, Repository
from metacleo.training.folds import folds_for_known_members
from metacleo.training.validation import Validation

_RUNNERS_UP = 10
_ROWS_TO_STACK = 4000
RECOMBINED = "recombined"
STACKED = "stacked"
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
        self,
        validation: Validation,
        repository: Repository,
        options: Options,
        progress: Progress,
        given: Recipe | None = None,
    ) -> None:
        self._validation, self._repository, self._given = validation, repository, given
        self._options, self._progress = options, progress
        RANKINGS[options.ranking]  # a wrong name is refused before any work
        task = validation.task
        profiled = quick_profile if options.strategy == "auto" else task_profile
        self._profile = profiled(task.table, task.y)
        with validation.deadline.paused():  # a slow server is not fitting time
            self._past = PastResults.of(repository, NewTask.of(validation, self._profile))
        if given and not options.refine_trials and options.cv is None:
            validation.keep_folds(folds_for_known_members(validation.splitter, validation.folds))
        self._fitter = MemberFitter(validation, self._past, self._profile, options, progress)

    def run(self) -> Search:
        if self._given:
            return self._retrained(self._given)
        if restrictions.is_restricted(self._options):
            return self._restricted()
        return self._auto() if self._options.strategy == "auto" else self._nearest()

    def _retrained(self, recipe: Recipe) -> Search:
        """No search: one recipe, fitted anew."""
        around = self._consult(self._learned) if self._options.refine_trials else Neighborhood()
        self._fitter.fit_all(recipe.members)
        fitted = self._fitted_part(recipe)
        candidates = [Candidate(RETRAINED, fitted, len(recipe.members))] if fitted else []
        return self._search(around, candidates or [self._recombined()], "brier")

    def _restricted(self) -> Search:
        """No plan, since past tasks say little of so few members, or of monotone ones."""
        members = restrictions.restricted_members(self._options, self._past.pool)
        self._fitter.fit_all(members)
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
        self._fitter.fit_all(
            [member for record in around.records for member in record.recipe.members]
        )
        return self._search(around, self._inherited(around) or [self._recombined()], "score")

    def _auto(self) -> Search:
        self._fitter.fit_planned()
        around = self._consult(self._learned)
        # One earlier table proves little, so what won there adds to the plan and replaces nothing.
        if around.last_winner and not self._fitter.follows_relatives:
            members = around.last_winner.recipe.members
            self._fitter.fit_all(
                member for member in members if member not in self._validation.members
            )
        if strangers := [m for m in self._past.untried if m not in self._validation.members]:
            self._fitter.fit_all(strangers)
        kind = self._validation.task.target.kind
        added = [name for name in FUSIONS.added if kind in FUSIONS[name].tasks]
        recombined = [self._recombined(), *map(self._recombined, added)]
        return self._search(
            around, [*self._stacked(), *recombined, *self._inherited(around)], "brier"
        )

    def _learned(self, tasks: Catalogue) -> Iterator[Neighbor]:
        sketch = self._validation.task.sketch
        return guiding_neighbors(tasks, self._profile, self._fitter.planner.distances(), sketch)

    def _consult(self, find: Callable[[Catalogue], Iterator[Neighbor]]) -> Neighborhood:
        self._progress("Finding similar tasks", 0, 0)
        with self._validation.deadline.paused():  # a slow server is not fitting time
            return Neighborhood.of(self._repository, self._validation.task, find, self._options)

    def _search(self, around: Neighborhood, candidates: list[Candidate], chosen_by: str) -> Search:
        observed = self._fitter.observed() if self._options.refine_trials else None
        places = self._fitter.planner.runners_up(observed, _RUNNERS_UP) if observed else []
        best = [*(self._past.pool[place] for place in places), *around.best_members(self._past)]
        promising = [
            member
            for member in dict.fromkeys(best)
            if self._fitter.allows(member) and member not in self._validation.members
        ]
        return Search(self._profile, around.neighbors, candidates, chosen_by, promising)

    def _recombined(self, fusion: str | None = None) -> Candidate:
        members = tuple(self._validation.members)
        recipe = Recipe(members=members, fusion=fusion or "spread_weights")
        return Candidate(
            f"{RECOMBINED} by {fusion}" if fusion else RECOMBINED, recipe, len(members)
        )

    def _stacked(self) -> list[Candidate]:
        """A second layer, where the rows allow it. Like the core, it gains only in ranking."""
        validation = self._validation
        members, task = tuple(validation.members), validation.task
        has_rows = validation.is_shuffled and len(validation.rows) >= _ROWS_TO_STACK
        is_wanted = self._fitter.ranks_rows and not self._options.max_latency_ms
        if not (has_rows and is_wanted and task.target.kind == "classification"):
            return []
        return [Candidate(STACKED, Recipe(members=members, fusion="signed_stacking"), len(members))]

    def _inherited(self, around: Neighborhood) -> list[Candidate]:
        return [
            Candidate(r.name, part, len(r.recipe.members), around.neighbors[0].task.name, r.run_id)
            for r in around.records
            if (part := self._fitted_part(r.recipe))
        ]

    def _fitted_part(self, recipe: Recipe) -> Recipe | None:
        fitted = tuple(member for member in recipe.members if member in self._validation.members)
        return Recipe(members=fitted, fusion=recipe.fusion) if fitted else None
