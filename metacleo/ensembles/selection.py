"""Scores candidate ensembles and chooses one, all by arithmetic on out-of-fold predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from metacleo.ensembles.copies import Copies
from metacleo.ensembles.diversity import diversity, residual_diversity
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.fusion import FUSIONS, Fusion, GreedyWeights
from metacleo.ensembles.intervals import Intervals
from metacleo.ensembles.recipe import Recipe
from metacleo.graph.operations import NUMPY
from metacleo.learners.member import Member
from metacleo.targets.kinds import AnyCalibration, AnyGoal, AnyRule, AnyScorer
from metacleo.targets.lots import lots_of
from metacleo.targets.metrics import Outcome
from metacleo.targets.scores import are_amounts, brier, residuals
from metacleo.training.fitted_member import FittedMember
from metacleo.training.score import Score
from metacleo.training.validation import Validation

_OF_CLASSES = ["accuracy", "balanced_accuracy", "precision", "brier", "log_loss"]
_OF_AMOUNTS = ("rmse", "mae", "r2")
_FEWEST_CONTEMPORARIES = 50
_STANDARD_ERRORS = 2.5


def ensemble_metrics(scorer: AnyScorer, outcome: Outcome, members: np.ndarray) -> dict[str, float]:
    """How accurate an ensemble was on some rows, and how diverse its members were."""
    if are_amounts(outcome.y):
        names = [*_OF_AMOUNTS, scorer.squared_error]
        diverse = residual_diversity(members[:, :, 0] - outcome.y, outcome.weights)
    else:
        names, diverse = _OF_CLASSES, diversity(members.argmax(axis=2) == outcome.y)
    return {name: scorer.measure(name, outcome) for name in names} | diverse


@dataclass(frozen=True)
class ScoredRecipe:
    """A recipe as it did on rows that neither its members nor its fusion were fitted on."""

    recipe: Recipe
    supports: np.ndarray  # the fusion's output
    base: AnyCalibration | None  # that later rows temper, when looking forward
    calibration: AnyCalibration
    rule: AnyRule
    outcome: Outcome
    metrics: dict[str, float]


def _is_clearly_better(one: ScoredRecipe, other: ScoredRecipe, rows: np.ndarray | slice) -> bool:
    ours, theirs = one.outcome.take(rows), other.outcome.take(rows)
    errors = residuals(np.stack([ours.probabilities, theirs.probabilities]), ours.y)
    gains = np.diff(np.square(errors).sum(axis=2), axis=0)[0] * ours.weights
    return bool(gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)))


class Selection:
    """Compares recipes over the members of one validation, on all its rows or some."""

    def __init__(
        self,
        validation: Validation,
        goal: AnyGoal,
        rows: np.ndarray | slice = slice(None),
        copies: Copies | None = None,
    ) -> None:
        self.validation, self.goal, self.copies, self._rows = validation, goal, copies, rows
        task, all_places = validation.task, validation.rows[rows]
        self._all_y, self._all_weights = validation.y[rows], validation.weights[rows]
        everything = np.arange(len(all_places))
        self._splits = validation.splitter.take(all_places).blocks() or [(everything, everything)]
        self._scored = np.concatenate([held for _, held in self._splits])
        self.places = all_places[self._scored]  # of an outcome's rows, in the task
        self._splitter = validation.splitter.take(self.places)
        self._y, self._weights = task.y[self.places], task.weights[self.places]
        self._lacks_class = not np.isin(np.flatnonzero(goal.scorer.counted), self._y).all()

    def scored(self, recipe: Recipe) -> ScoredRecipe:
        method = FUSIONS[recipe.fusion]
        if self._lacks_class and method.trained and not issubclass(method, GreedyWeights):
            # It would learn that the class never comes.
            recipe = Recipe(members=recipe.members, fusion="spread_weights")
        members = self._members(recipe)
        supports = self.supports(recipe.fusion, members)
        base = self.validation.calibration_base(self._of_contemporaries(recipe))
        calibration = self.validation.calibration(supports, self.places, base)
        probabilities = self.recalled(calibration(supports), self.places)
        rule = self.rule(probabilities, self.places)
        outcome = self.outcome(probabilities, self.places, rule)
        metrics = ensemble_metrics(self.goal.scorer, outcome, members[:, self._scored])
        return ScoredRecipe(recipe, supports, base, calibration, rule, outcome, metrics)

    def recalled(self, probabilities: np.ndarray, places: np.ndarray) -> np.ndarray:
        """With what the lookup of copies adds, for some `places` in the task."""
        return self.copies.applied(probabilities, places) if self.copies else probabilities

    def rule(self, probabilities: np.ndarray, places: np.ndarray) -> AnyRule:
        task = self.validation.task
        return self.goal.rule(
            probabilities, task.y[places], task.weights[places], self.lots(places)
        )

    def outcome(self, probabilities: np.ndarray, places: np.ndarray, rule: AnyRule) -> Outcome:
        task, predicted = self.validation.task, rule(probabilities, self.lots(places))
        return Outcome(task.y[places], task.weights[places], probabilities, predicted)

    def lots(self, places: np.ndarray) -> np.ndarray | None:
        table = self.validation.task.table
        return lots_of(NUMPY, table.take(places)) if self.goal.flag_share else None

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

    def fitness(self, supports: np.ndarray) -> float:
        """The accuracy, or for amounts the negated squared error."""
        if are_amounts(self._y):
            return -brier(supports, self._y, self._weights)
        return float(np.average(supports.argmax(axis=1) == self._y, weights=self._weights))

    def honest_score(self, recipes: Sequence[ScoredRecipe], by: str) -> tuple[Score, Outcome]:
        """Repeats the choice of winner, calibration and rule without the rows it then scores."""
        everything = np.arange(len(self._y))
        splits = self._splitter.blocks() or [(everything, everything)]
        probabilities, predicted = [], []
        for known, held in splits:
            winner = recipes[self.ranked(recipes, by, known)[0]]
            calibration = self.validation.calibration(
                winner.supports[known], self.places[known], winner.base
            )
            calibrated = self.recalled(calibration(winner.supports), self.places)
            rule = self.rule(calibrated[known], self.places[known])
            probabilities.append(calibrated[held])
            predicted.append(rule(calibrated[held], self.lots(self.places[held])))
        rows = np.concatenate([held for _, held in splits])
        outcome = Outcome(
            self._y[rows], self._weights[rows], np.vstack(probabilities), np.concatenate(predicted)
        )
        return Score.of(outcome, self.goal.scorer, self._splitter.take(rows)), outcome

    def shuffled_score(self, scored: ScoredRecipe) -> Score | None:
        """Looking forward, the score on unseen rows from the time of the training rows."""
        places = self.validation.contemporary_rows
        if not scored.base or len(places) < _FEWEST_CONTEMPORARIES:
            return None
        probabilities = self.recalled(scored.base(self._of_contemporaries(scored.recipe)), places)
        outcome = self.outcome(probabilities, places, self.rule(probabilities, places))
        shuffled = replace(self.validation.splitter.take(places), times=None, dates=None)
        return Score.of(outcome, self.goal.scorer, shuffled)

    def ranked(
        self, recipes: Sequence[ScoredRecipe], by: str, rows: np.ndarray | slice = slice(None)
    ) -> list[int]:
        """The recipes' places, best first, by "brier" or by the user's "score" and then Brier.

        By "brier", the first recipe wins unless it is clearly beaten: on a noisy table a coarse
        fusion can lead by luck, and then ranks new rows far worse.
        """
        scorer = self.goal.scorer

        def losses(place: int) -> tuple[float, float]:
            outcome = recipes[place].outcome.take(rows)
            first = -scorer.sign * scorer(outcome) if by == "score" else 0.0
            return first, scorer.measure(scorer.squared_error, outcome)

        places = sorted(range(len(recipes)), key=losses)
        if by == "brier" and not _is_clearly_better(recipes[places[0]], recipes[0], rows):
            places.sort(key=bool)
        return places

    def essential(self, scored: ScoredRecipe) -> ScoredRecipe:
        """The recipe without the members that the fusion gives no weight."""
        fusion, recipe = self.fusion(scored.recipe), scored.recipe
        if not isinstance(fusion, GreedyWeights):
            return scored
        kept = tuple(recipe.members[i] for i in np.flatnonzero(fusion.weights))
        recipe = Recipe(members=kept, fusion=recipe.fusion)
        members = self._members(recipe)[:, self._scored]
        metrics = ensemble_metrics(self.goal.scorer, scored.outcome, members)
        return replace(scored, recipe=recipe, metrics=metrics)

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

    def with_intervals(self, ensemble: FittedEnsemble, scored: ScoredRecipe) -> FittedEnsemble:
        if not are_amounts(self._y):
            return ensemble
        intervals = Intervals.fit(self.validation, scored.outcome, self.places)
        return replace(ensemble, intervals=intervals)

    def fusion(self, recipe: Recipe) -> Fusion:
        return FUSIONS[recipe.fusion]().fit(self._members(recipe), self._all_y, self._all_weights)

    def _of_contemporaries(self, recipe: Recipe) -> np.ndarray:
        if not len(self.validation.contemporary_rows):
            return np.empty((0, len(self.validation.task.target)))
        return self.fusion(recipe).fuse(self.validation.stacked_contemporaries(recipe.members))

    def _members(self, recipe: Recipe) -> np.ndarray:
        return self.validation.stacked(recipe.members)[:, self._rows]
