"""Scores candidate ensembles and chooses one, all by arithmetic on out-of-fold predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from metacleo.ensembles.diversity import diversity
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.fusion import FUSIONS, Fusion, GreedyWeights
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member
from metacleo.targets.calibration import Calibration
from metacleo.targets.decision import Goal, Rule
from metacleo.targets.metrics import Outcome, Scorer
from metacleo.training.fitted_member import FittedMember
from metacleo.training.score import Score
from metacleo.training.validation import Validation

_REPORTED = ("accuracy", "balanced_accuracy", "precision", "brier", "log_loss")


def ensemble_metrics(scorer: Scorer, outcome: Outcome, members: np.ndarray) -> dict[str, float]:
    """How accurate an ensemble was on some rows, and how diverse its members were."""
    accuracies = {name: scorer.measure(name, outcome) for name in _REPORTED}
    return accuracies | diversity(members.argmax(axis=2) == outcome.y)


@dataclass(frozen=True)
class ScoredRecipe:
    """A recipe as it did on rows that neither its members nor its fusion were fitted on."""

    recipe: Recipe
    supports: np.ndarray  # the fusion's output
    calibration: Calibration
    rule: Rule
    outcome: Outcome
    metrics: dict[str, float]


class Selection:
    """Compares recipes over the members of one validation, on all its rows or some."""

    def __init__(
        self, validation: Validation, goal: Goal, rows: np.ndarray | slice = slice(None)
    ) -> None:
        self.validation, self.goal, self._rows = validation, goal, rows
        self._target = validation.task.target
        splitter = validation.splitter.take(validation.rows[rows])
        self._all_y, self._all_weights = validation.y[rows], validation.weights[rows]
        everything = np.arange(len(self._all_y))
        self._splits = splitter.split() or [(everything, everything)]
        # Looking forward, the earliest rows can only be fitted on.
        self._scored = np.concatenate([held for _, held in self._splits])
        self._splitter = splitter.take(self._scored)
        self._y, self._weights = self._all_y[self._scored], self._all_weights[self._scored]

    def scored(self, recipe: Recipe) -> ScoredRecipe:
        scorer, members = self.goal.scorer, self._members(recipe)
        supports = self.supports(recipe.fusion, members)
        calibration = self._target.calibration(supports, self._y, self._weights)
        probabilities = calibration(supports)
        rule = self.goal.rule(probabilities, self._y, self._weights)
        outcome = Outcome(self._y, self._weights, probabilities, rule(probabilities))
        metrics = ensemble_metrics(scorer, outcome, members[:, self._scored])
        return ScoredRecipe(recipe, supports, calibration, rule, outcome, metrics)

    def supports(self, fusion: str, members: np.ndarray) -> np.ndarray:
        """A fusion's output on the scored rows; a trained one is fitted without them."""
        method, y, weights = FUSIONS[fusion], self._all_y, self._all_weights
        if not method.trained:
            return method().fit(members, y, weights).fuse(members[:, self._scored])
        return np.concatenate(
            [
                method().fit(members[:, known], y[known], weights[known]).fuse(members[:, held])
                for known, held in self._splits
            ]
        )

    def accuracy(self, supports: np.ndarray) -> float:
        return float(np.average(supports.argmax(axis=1) == self._y, weights=self._weights))

    def honest_score(self, recipes: Sequence[ScoredRecipe], by: str) -> tuple[Score, Outcome]:
        """Repeats the choice of winner, calibration and rule without the rows it then scores."""
        everything = np.arange(len(self._y))
        splits = self._splitter.split() or [(everything, everything)]
        probabilities, predicted = [], []
        for known, held in splits:
            winner = recipes[self.ranked(recipes, by, known)[0]]
            y, weights = self._y[known], self._weights[known]
            calibrated = self._target.calibration(winner.supports[known], y, weights)(
                winner.supports
            )
            probabilities.append(calibrated[held])
            predicted.append(self.goal.rule(calibrated[known], y, weights)(calibrated[held]))
        rows = np.concatenate([held for _, held in splits])
        outcome = Outcome(
            self._y[rows], self._weights[rows], np.vstack(probabilities), np.concatenate(predicted)
        )
        return Score.of(outcome, self.goal.scorer, self._splitter.take(rows)), outcome

    def ranked(
        self, recipes: Sequence[ScoredRecipe], by: str, rows: np.ndarray | slice = slice(None)
    ) -> list[int]:
        """The recipes' places, best first, by "brier" or by the user's "score" and then Brier."""
        scorer = self.goal.scorer

        def losses(place: int) -> tuple[float, float]:
            outcome = recipes[place].outcome.take(rows)
            first = -scorer.sign * scorer(outcome) if by == "score" else 0.0
            return first, scorer.measure("brier", outcome)

        return sorted(range(len(recipes)), key=losses)

    def essential(self, scored: ScoredRecipe) -> ScoredRecipe:
        """The recipe without the members that the fusion gives no weight."""
        fusion, recipe = self.fusion(scored.recipe), scored.recipe
        if not isinstance(fusion, GreedyWeights):
            return scored
        kept = tuple(recipe.members[i] for i in np.flatnonzero(fusion.weights))
        return replace(scored, recipe=Recipe(members=kept, fusion=recipe.fusion))

    def fitted(
        self, scored: ScoredRecipe, models: Mapping[Member, list[FittedMember]]
    ) -> FittedEnsemble:
        recipe = scored.recipe
        return FittedEnsemble(
            recipe,
            [models[member] for member in recipe.members],
            [self.validation.members[member].calibration for member in recipe.members],
            self.fusion(recipe),
            scored.calibration,
            scored.rule,
        )

    def fusion(self, recipe: Recipe) -> Fusion:
        return FUSIONS[recipe.fusion]().fit(self._members(recipe), self._all_y, self._all_weights)

    def positions(self) -> np.ndarray:
        """Where the rows of a scored recipe's outcome are among all the rows that were given."""
        return self.validation.task.positions[self.validation.rows[self._rows][self._scored]]

    def _members(self, recipe: Recipe) -> np.ndarray:
        return self.validation.stacked(recipe.members)[:, self._rows]
