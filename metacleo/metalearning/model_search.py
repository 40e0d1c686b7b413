"""One task's candidates: searched for, compared, and the winner scored."""

from dataclasses import dataclass, replace
from typing import Any

from metacleo.checks.task import Task
from metacleo.ensembles.caveats import shuffled_notices
from metacleo.ensembles.copies import copies_of
from metacleo.ensembles.fit_diagnostics import FitDiagnostics, MemberResults
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.flagging import with_share_flagged
from metacleo.ensembles.latency import Latency
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import ScoredRecipe, Selection
from metacleo.ensembles.trimming import without_idle
from metacleo.errors import Notice
from metacleo.learners.member import Member
from metacleo.learners.views.encoder import Split
from metacleo.metalearning.restrictions import is_readable
from metacleo.metalearning.strategies import RECOMBINED, STACKED, Candidate, Search, Searcher
from metacleo.options import Options, Progress
from metacleo.repository.catalogue import Repository
from metacleo.targets.metrics import Outcome
from metacleo.training.cluster import Cluster
from metacleo.training.deadline import Deadline
from metacleo.training.fitted_member import FittedMember
from metacleo.training.refitting import averaged_members, covers_all_rows, final_models
from metacleo.training.score import Score
from metacleo.training.validation import Validation
from metacleo.training.workers import Workers


@dataclass(frozen=True)
class ModelSearch:
    options: Options
    repository: Repository
    executor: Workers
    deadline: Deadline
    progress: Progress
    given: Recipe | None  # to fit in place of a search
    splits: list[Split] | None  # the user's
    cluster: Cluster | None

    def search(self, task: Task) -> tuple[Selection, Search]:
        """Folds, similar tasks, and each promising member fitted once per fold."""
        goal = task.goal(self.options)
        validation = Validation(
            task, self.options.seed(), self.executor, self.deadline, self.splits, self.cluster
        )
        search = self._fit_members(validation)
        search = replace(search, chosen_by="score") if goal.scorer.own else search
        # A lookup knows no order, and the user's splits could not tell what it is worth.
        copies = None if task.directions or self.splits else copies_of(task)
        return Selection(validation, goal, copies=copies), search

    def select(self, selection: Selection, search: Search) -> Choice:
        """Arithmetic on the out-of-fold predictions: the winner, and its score."""
        self.progress("Choosing the winner", 0, 0)
        latency = Latency(selection.validation, self.options.max_latency_ms)
        candidates = [
            replace(c, recipe=self._cut(c, latency, selection)) for c in search.candidates
        ]
        candidates = [c for c in candidates if latency.allows(c.recipe.members)] or candidates[:1]
        scored = [selection.scored(candidate.recipe) for candidate in candidates]
        places = selection.ranked(scored, search.chosen_by)
        standings = [(candidates[place], scored[place]) for place in places]
        winner = scored[places[0]] if self.given else selection.essential(scored[places[0]])
        score, outcome = selection.honest_score(scored, search.chosen_by)
        notices = selection.validation.task.notices
        notices = notices + shuffled_notices(score, selection.shuffled_score(winner))
        return Choice(search, selection, standings, winner, score, outcome, latency, notices)

    def refit(self, choice: Choice) -> FittedEnsemble:
        self.progress("Refitting on all rows", 0, 0)
        ensemble = choice.selection.fitted(choice.winner, self._final_models(choice))
        ensemble = choice.selection.with_intervals(ensemble, choice.winner)
        return with_share_flagged(ensemble, choice.selection, choice.winner)

    def _cut(self, candidate: Candidate, latency: Latency, selection: Selection) -> Recipe:
        recipe = candidate.recipe
        if candidate.name in (RECOMBINED, STACKED):
            recipe = without_idle(recipe, selection.validation)
        return latency.within(recipe)

    def _fit_members(self, validation: Validation) -> Search:
        with self.deadline.reserving(validation.seconds_to_finish()):
            means = self.repository, self.options, self.progress
            return Searcher(validation, *means, self.given).run()

    def _final_models(self, choice: Choice) -> dict[Member, list[FittedMember]]:
        validation, members = choice.selection.validation, choice.winner.recipe.members
        one_each = self.options.max_latency_ms or is_readable(self.options)
        # A flagged share is carried over to a refit or to all fold models, but not to a mixture.
        one_each = one_each or bool(self.options.flag_share and not covers_all_rows(validation))
        averaged = () if one_each else averaged_members(validation, members)
        return final_models(validation, members, averaged)


@dataclass(frozen=True)
class Choice:
    search: Search
    selection: Selection
    standings: list[tuple[Candidate, ScoredRecipe]]  # the winner first
    winner: ScoredRecipe
    score: Score
    outcome: Outcome  # what `score` was measured on
    latency: Latency
    notices: list[Notice]

    def _as_stored(self) -> list[tuple[Candidate, ScoredRecipe]]:
        """The standings, with the winner as it is once its idle members are gone."""
        return [(self.standings[0][0], self.winner), *self.standings[1:]]

    def leaderboard(self) -> list[dict[str, Any]]:
        scorer = self.selection.goal.scorer
        return [
            {
                "candidate": candidate.name,
                "winner": place == 0,
                "fusion": scored.recipe.fusion,
                "members": candidate.members,
                "fitted_members": len(candidate.recipe.members),
                "score": scorer(scored.outcome),
                **scored.metrics,
                "ranked_by": scorer.name
                if self.search.chosen_by == "score"
                else scorer.squared_error,
                "task": candidate.task,
                "run_id": candidate.run_id,
            }
            for place, (candidate, scored) in enumerate(self._as_stored())
        ]

    def neighbors(self) -> list[dict[str, Any]]:
        return [
            {
                "task": n.task.name,
                "task_id": n.task.task_id,
                "distance": n.distance,
                "reason": n.reason,
            }
            for n in self.search.neighbors
        ]

    def members(self, pool: list[Member]) -> list[Member]:
        """All known settings, the most promising for this task first."""
        fitted = self.selection.validation.members
        return list(
            dict.fromkeys([*self.winner.recipe.members, *self.search.promising, *fitted, *pool])
        )

    def diagnostics(self, ensemble: FittedEnsemble) -> FitDiagnostics:
        validation, members = self.selection.validation, self.winner.recipe.members
        first_fold = {member: validation.members[member].folds[:1] for member in members}
        return FitDiagnostics(
            validation.task,
            self.search.profile,
            {candidate.name: scored.recipe for candidate, scored in self._as_stored()},
            self.outcome,
            fold_ensemble=self.selection.fitted(self.winner, first_fold),
            fold_rows=validation.folds[0].held_rows,
            winner_outcome=self.winner.outcome,
            winner_rows=self.selection.places,
            seconds=validation.deadline.elapsed,
            members=MemberResults.of(validation),
            ensemble=ensemble,
            chosen_by=self.search.chosen_by,
            scorer=self.selection.goal.scorer,
        )
