"""Where proposed members are tried: on the search rows, with others kept back to confirm."""

from collections.abc import Iterable

import numpy as np

from metacleo.ensembles.gram import residual_gram
from metacleo.ensembles.latency import Latency
from metacleo.ensembles.recipe import MOST_MEMBERS, Recipe
from metacleo.ensembles.selection import ScoredRecipe, Selection
from metacleo.learners.member import Member
from metacleo.targets.decision import Goal
from metacleo.targets.metrics import Outcome
from metacleo.training.validation import FitLimits, Validation

_FUSIONS = ("spread_weights", "simple_average", "logistic_stacking")
_SEARCH_SHARE = 0.6
_FAR_AHEAD = 0.9


def search_and_check_rows(validation: Validation) -> tuple[np.ndarray, np.ndarray]:
    """Places among the validation rows: whole folds where there are enough, else parts of them."""
    splitter, folds = validation.splitter.take(validation.rows), validation.folds
    if splitter.looks_forward and (halves := splitter.split(1)):
        return halves[0]
    if len(folds) > 2:
        end = sum(len(fold.held_rows) for fold in folds[: round(_SEARCH_SHARE * len(folds))])
        searched = np.arange(len(validation.rows)) < end
    else:
        searched = splitter.folds(5) < _SEARCH_SHARE * 5
    return np.flatnonzero(searched), np.flatnonzero(~searched)


class TrialEvaluator:
    """Holds the best recipe so far. Its members' out-of-fold predictions serve every trial."""

    def __init__(self, validation: Validation, goal: Goal, latency: Latency, start: Recipe) -> None:
        self._validation, self._latency, self._start = validation, latency, start
        self._searched, self._checked = search_and_check_rows(validation)
        self._selection = Selection(validation, goal, self._searched)
        self._first_fitted = tuple(validation.members)
        self.adopt(start)

    def adopt(self, recipe: Recipe) -> None:
        self.best = self._selection.scored(recipe)

    def pull(self, probabilities: np.ndarray) -> float:
        """How strongly a member's first folds draw the best recipe to it; below 0, not at all."""
        validation, recipe = self._validation, self.best.recipe
        rows = self._searched[self._searched < len(probabilities)]
        if not len(rows):
            return 1.0
        fused = self._selection.fusion(recipe).fuse(validation.stacked(recipe.members)[:, rows])
        pair = np.stack([self.best.calibration(fused), probabilities[rows]])
        (own, shared), _ = residual_gram(pair, validation.y[rows], validation.weights[rows])
        return float((own - shared) / (own + 1e-12))

    def admit(self, member: Member) -> float:
        """Chooses members and fusion anew, with a fitted member on offer; returns their loss."""
        weighed = self._weighed([*self._first_fitted, *self.best.recipe.members, member])
        members = self._selection.essential(weighed).recipe.members
        trials = [self._selection.scored(Recipe(members=members, fusion=name)) for name in _FUSIONS]
        best = min(trials, key=lambda trial: trial.metrics["brier"])
        if best.metrics["brier"] < self.best.metrics["brier"]:
            self.best = best
        return best.metrics["brier"]

    def restore(self, recipe: Recipe) -> None:
        self._validation.add(dict.fromkeys(recipe.members, self.limits()))
        if all(member in self._validation.members for member in recipe.members):
            self.adopt(recipe)

    def limits(self) -> FitLimits:
        """A new member gets as many rows, and needs about as long, as the winner's."""
        fitted = [self._validation.members[member] for member in self._start.members]
        return FitLimits(max(f.rows for f in fitted), min(f.fit_seconds for f in fitted))

    def finalist(self) -> Recipe:
        """All members weighed together, unless the best trial is far ahead: it had some luck."""
        everyone = self._weighed(
            [*self._first_fitted, *self.best.recipe.members, *self._validation.members]
        )
        margin = self.best.metrics["brier"] / max(everyone.metrics["brier"], 1e-12)
        return self.best.recipe if margin < _FAR_AHEAD else everyone.recipe

    def gain_holds(self, recipe: Recipe) -> bool:
        """Whether `recipe` beats the first on the rows that no trial was scored on."""
        if set(recipe.members) <= set(self._first_fitted) or not len(self._checked):
            return False
        scorer = self._selection.goal.scorer
        before, after = self._check(self._start), self._check(recipe)
        losses = ("brier", "log_loss")
        is_better = all(
            scorer.measure(loss, after) < scorer.measure(loss, before) for loss in losses
        )
        return is_better and scorer.sign * (scorer(after) - scorer(before)) >= 0

    def _weighed(self, members: Iterable[Member]) -> ScoredRecipe:
        recipe = Recipe(members=tuple(dict.fromkeys(members))[:MOST_MEMBERS], fusion=_FUSIONS[0])
        return self._selection.scored(self._latency.within(recipe))

    def _check(self, recipe: Recipe) -> Outcome:
        validation, rows, trial = self._validation, self._checked, self._selection.scored(recipe)
        fused = self._selection.fusion(recipe).fuse(validation.stacked(recipe.members)[:, rows])
        return self._selection.outcome(trial.calibration(fused), validation.rows[rows], trial.rule)
