"""Carries out a recorded plan in place of a search. It asks no repository and no clock."""

from dataclasses import dataclass, replace
from typing import cast

from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection
from metacleo.ensembles.winners.plan import Plan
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
        validation, kept = choice.selection.validation, self.plan.kept
        validation.forget_views()
        whole = all_rows(validation)
        refits = {
            s: validation.submit(refit, validation, s.member, whole) for s in kept if s.refits
        }
        models = {s.member: validation.members[s.member].folds[: s.fold_models] for s in kept}
        for step, future in refits.items():
            refitted = cast(FittedMember, future.result())
            models[step.member].append(replace(refitted, weight=step.refits))
        return models
