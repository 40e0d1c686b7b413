"""Judges a member by what it does for an ensemble, in the user's metric."""

import numpy as np

from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection
from metacleo.learners.member import Member
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome, sign_of
from metacleo.training.validation import FitLimits, Validation

# A fixed share ranks weak members too, to all of which a fitted weight would give the same 0.
_SHARE = 0.25
# These count decisions, and so move in steps that are too coarse to tell trials apart.
_COUNTING_METRICS = ("accuracy", "balanced_accuracy", "f1", "cost")


def objective_of(scorer: AnyScorer) -> str:
    return scorer.squared_error if scorer.name in _COUNTING_METRICS else scorer.name


def limits_like(validation: Validation, recipe: Recipe) -> FitLimits:
    """A new member gets as many rows, and needs about as long, as those of `recipe`."""
    fitted = [validation.members[member] for member in recipe.members]
    return FitLimits(max(f.rows for f in fitted), min(f.fit_seconds for f in fitted))


class TrialEvaluator:
    """Each member joins the same `start`, so a trial's value depends on no other trial."""

    def __init__(self, selection: Selection, start: Recipe) -> None:
        self._selection, self._start = selection, selection.scored(start)
        self._answers = self._start.calibration(self._start.supports)
        self.scorer = selection.goal.scorer
        self.objective = objective_of(self.scorer)
        rows = selection.validation.rows
        order = np.argsort(rows)
        self._positions = order[np.searchsorted(rows, selection.places, sorter=order)]
        self.start_value = self.value(self._start.outcome)

    def value(self, outcome: Outcome) -> float:
        if self.objective == self.scorer.name:  # perhaps the user's own function
            return self.scorer(outcome)
        return self.scorer.measure(self.objective, outcome)

    def loss(self, outcome: Outcome) -> float:
        return -sign_of(self.objective) * self.value(outcome)

    def joined(self, answers: np.ndarray) -> Outcome:
        """With a member's out-of-fold `answers`, which may end after its first folds."""
        selection, known = self._selection, self._positions < len(answers)
        mixed = (1 - _SHARE) * self._answers[known] + _SHARE * answers[self._positions[known]]
        places = selection.places[known]
        return selection.outcome(selection.recalled(mixed, places), places, self._start.rule)

    def helps(self, answers: np.ndarray) -> bool:
        before = self._start.outcome.take(self._positions < len(answers))
        return self.loss(self.joined(answers)) < self.loss(before)

    def ranked(self) -> list[Member]:
        """The fitted members, the most helpful first."""
        fitted = self._selection.validation.members
        return sorted(fitted, key=lambda m: self.loss(self.joined(fitted[m].probabilities)))
