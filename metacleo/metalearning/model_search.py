"""One task's candidates: fitted, compared, and the winner scored."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from metacleo.checks.task import Task
from metacleo.ensembles.caveats import fit_notices, latency_notices, with_suspects_scored
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.latency import Latency
from metacleo.ensembles.predictor import Predictor
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import ScoredRecipe, Selection
from metacleo.errors import Notice
from metacleo.learners.member import Member
from metacleo.metalearning.strategies import Candidate, Search, Searcher
from metacleo.options import Options, Progress
from metacleo.repository.catalogue import Repository
from metacleo.targets.decision import Goal
from metacleo.targets.metrics import Outcome
from metacleo.training.deadline import Deadline
from metacleo.training.refitting import final_models
from metacleo.training.score import Score
from metacleo.training.validation import Validation
from metacleo.training.workers import Workers


@dataclass(frozen=True)
class ModelSearch:
    search: Search
    selection: Selection
    standings: list[tuple[Candidate, ScoredRecipe]]  # the winner first
    winner: ScoredRecipe
    score: Score
    outcome: Outcome  # what `score` was measured on
    latency: Latency
    notices: list[Notice]

    @classmethod
    def run(
        cls,
        task: Task,
        options: Options,
        repository: Repository,
        executor: Workers,
        deadline: Deadline,
        progress: Progress,
        given: Recipe | None,
    ) -> Self:
        """A table with suspect columns is searched twice, to tell what it scores without them."""
        if task.suspects:
            options = replace(options, time_budget=options.time_budget / 2)
        goal = Goal.of(task, options)
        validation = Validation(task, options.seed(), executor, deadline)
        with deadline.reserving(validation.seconds_to_finish()):
            search = Searcher(validation, repository, options, progress).run(given)
        progress("Choosing the winner", 0, 0)
        selection = Selection(validation, goal)
        latency = Latency(validation, options.max_latency_ms)
        candidates = [replace(c, recipe=latency.within(c.recipe)) for c in search.candidates]
        candidates = [c for c in candidates if latency.allows(c.recipe.members)] or candidates[:1]
        trials = [selection.trial(candidate.recipe) for candidate in candidates]
        places = selection.ranked(trials, search.chosen_by)
        standings = [(candidates[place], trials[place]) for place in places]
        winner = selection.essential(trials[places[0]])
        score, outcome = selection.honest_score(trials, search.chosen_by)
        notices = task.notices
        if task.suspects:
            cleared = task.without(task.suspects)
            without = cls.run(cleared, options, repository, executor, deadline, progress, given)
            notices = with_suspects_scored(task, score, without.score)
        return cls(search, selection, standings, winner, score, outcome, latency, notices)

    def refit_winner(self, options: Options) -> Predictor:
        models = final_models(self.selection.validation, self.winner.recipe.members)
        if options.max_latency_ms:  # no averaging of fold models
            models = {member: of_member[:1] for member, of_member in models.items()}
        return self.selection.predictor(self.winner, models)

    def warnings(self, options: Options) -> list[Notice]:
        caveats = fit_notices(self.selection.validation, self.score, options.metric)
        is_quick_enough = self.latency.allows(self.winner.recipe.members)
        return self.notices + caveats + latency_notices(is_quick_enough)

    def leaderboard(self) -> pd.DataFrame:
        table = pd.DataFrame(
            {
                "candidate": candidate.name,
                "winner": place == 0,
                "fusion": candidate.recipe.fusion,
                "members": candidate.members,
                "fitted_members": len(candidate.recipe.members),
                "score": self.selection.goal.scorer(trial.outcome),
                **trial.metrics,
            }
            for place, (candidate, trial) in enumerate(self.standings)
        )
        origins = [(candidate.task, candidate.run_id) for candidate, _ in self.standings]
        return table.join(pd.DataFrame(origins, columns=["task", "run_id"], dtype=object))

    def neighbors(self) -> pd.DataFrame:
        rows = [(n.task.name, n.task.task_id, n.distance, n.reason) for n in self.search.neighbors]
        return pd.DataFrame(rows, columns=["task", "task_id", "distance", "reason"])

    def members(self, pool: list[Member]) -> list[Member]:
        """All known settings, the most promising for this task first."""
        fitted = self.selection.validation.members
        return list(
            dict.fromkeys([*self.winner.recipe.members, *self.search.promising, *fitted, *pool])
        )

    def evidence(self) -> FitDiagnostics:
        validation, members = self.selection.validation, self.winner.recipe.members
        first_fold = {member: validation.members[member].folds[:1] for member in members}
        return FitDiagnostics(
            validation.task,
            self.search.profile,
            {candidate.name: candidate.recipe for candidate, _ in self.standings},
            **vars(self.outcome),
            fold_ensemble=self.selection.predictor(self.winner, first_fold).ensemble,
            fold_rows=validation.folds[0].held_rows,
            winner_outcome=self.winner.outcome,
            winner_rows=self.selection.positions(),
            seconds=validation.deadline.elapsed,
        )
