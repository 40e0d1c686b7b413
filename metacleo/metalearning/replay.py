"""Carries out a recorded plan in place of a search. It asks no repository and no clock."""

from dataclasses import dataclass, replace
from typing import cast

from metacleo.ensembles.plan import Plan
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection
from metacleo.learners.member import Member
from metacleo.metalearning.model_search import Choice, ModelSearch
from metacleo.metalearning.strategies import RETRAINED, Candidate, Search
from metacleo.training.fitted_member import FittedMember
from metacleo.training.refitting import all_rows, refit
from metacleo.training.validation import FitLimits, Validation


@dataclass(frozen=True)
class Replay(ModelSearch):
    plan: Plan

    def select(self, selection: Selection, search: Search) -> Choice:
        choice = super().select(selection, search)
        members = tuple(step.member for step in self.plan.kept)
        recipe = Recipe(members=members, fusion=self.plan.fusion)
        return replace(choice, winner=replace(choice.winner, recipe=recipe))

    def _fit_members(self, validation: Validation) -> Search:
        steps = self.plan.steps
        validation.keep_folds(self.plan.folds)
        validation.add(
            {step.member: FitLimits(step.rows, cuts=step.cuts) for step in steps},
            lambda done: self.progress("Fitting members", done, len(steps)),
        )
        validation.raise_failures()
        return Search({}, [], [Candidate(RETRAINED, self.plan.weighed, len(steps))], "brier", [])

    def _final_models(self, choice: Choice) -> dict[Member, list[FittedMember]]:
        validation = choice.selection.validation
        validation.forget_views()
        whole, workers = all_rows(validation), self.executor
        refits = {
            step.member: workers.submit(refit, validation, step.member, whole, workers)
            for step in self.plan.kept
            if step.refits
        }
        return {
            step.member: validation.members[step.member].folds[: step.fold_models]
            + [cast(FittedMember, refits[step.member].result()) for _ in range(step.refits)]
            for step in self.plan.kept
        }
