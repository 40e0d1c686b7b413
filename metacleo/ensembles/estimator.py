"""scikit-learn's interface over a winner, and one recipe as an estimator."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metacleo.checks.task import prepare_task
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection
from metacleo.ensembles.winners.winner import Winner, winner_of
from metacleo.options import METRICS, Options, TaskKind
from metacleo.runtime.conformal import USUAL_COVERAGE
from metacleo.runtime.model_files import verified, with_manifest
from metacleo.runtime.predictor import Predictor
from metacleo.runtime.reasons.explanation import explain
from metacleo.runtime.unseen_values import Tally, warn_of
from metacleo.sources.frames import styles_of
from metacleo.switches import restoring_warning_filters
from metacleo.training.deadline import Deadline
from metacleo.training.refitting import final_models
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers

_FILES = "model_files"
_FROM_WINNER = (
    *("winner_", "ensemble_", "n_features_in_", "feature_names_in_"),
    *("score_", "kinds_", "warnings_", "leaderboard_", "neighbors_", "members_"),
)


class PredictingEstimator(BaseEstimator):
    """scikit-learn's interface over a `Winner`."""

    _task: ClassVar[TaskKind]
    allow_unseen = False

    def adopt(self, winner: Winner) -> Self:
        """Become fitted."""
        summary = winner.summary
        self.winner_, self.ensemble_ = winner, winner.ensemble
        self.n_features_in_ = len(summary.kinds)
        self.__dict__.pop("feature_names_in_", None)
        if summary.column_names is not None:
            self.feature_names_in_ = np.array(summary.column_names, object)
        return self

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's Shapley contributions: `base`, then a column for each that the model uses.

        A row sums to the amount, the positive class's probability, or else the predicted class's.
        """
        self._checked(Predictor.answers, X)
        return explain(self.winner_.predictor, X)

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each column, its share in how much the predictions vary."""
        check_is_fitted(self)
        norms, names = self.winner_.predictor.norms, self.winner_.summary.kinds
        if not norms:
            raise AttributeError("This model is too old, or saw too few rows, to have importances.")
        values = np.array([norms[name].importance if name in norms else 0.0 for name in names])
        return values / (values.sum() or 1)

    def _checked[T](self, answer: Callable[[Predictor, Any, list[Tally]], T], X: Any) -> T:
        if not hasattr(self, "winner_"):
            check_is_fitted(self)
        tallies: list[Tally] = []
        with restoring_warning_filters():  # a fit may be running on another thread
            predictor = self.winner_.predictor
            answers, tally = answer(predictor, X, tallies), Tally.sum(tallies)
        if not self.allow_unseen:
            predictor.unseen.check(tally, "call set_params(allow_unseen=True)")
        warn_of(predictor.unseen.notices(tally))
        return answers

    def __getstate__(self) -> dict[str, Any]:
        """The files of a stored model, so that a pickle names no class of ours but this one."""
        state = {name: value for name, value in vars(self).items() if name not in _FROM_WINNER}
        if hasattr(self, "winner_"):
            state[_FILES] = with_manifest(self.winner_.to_files())
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if files := self.__dict__.pop(_FILES, None):
            winner = Winner.from_files(verified(files))
            self.adopt(replace(winner, classes=state.get("classes_", winner.classes)))
        elif "classes_" in state:
            from metacleo.migrations.predictors import winner_of_state

            self.adopt(winner_of_state(self.__dict__))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class PredictingClassifier(ClassifierMixin, PredictingEstimator):
    _task: ClassVar[TaskKind] = "classification"

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._checked(Predictor.answers, X).predicted
        return self.classes_[predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._checked(Predictor.answers, X).probabilities

    def adopt(self, winner: Winner) -> Self:
        self.classes_ = winner.classes
        return super().adopt(winner)


class PredictingRegressor(RegressorMixin, PredictingEstimator):
    _task: ClassVar[TaskKind] = "regression"

    def predict(self, X: Any) -> np.ndarray:
        return self._checked(Predictor.answers, X).predicted

    def predict_interval(self, X: Any, coverage: float = USUAL_COVERAGE) -> np.ndarray:
        """For each row a lower and an upper end, which hold about `coverage` of new labels."""
        check_is_fitted(self)
        conformal = self.winner_.predictor.conformal
        assert conformal
        conformal.check(coverage)
        return self._checked(partial(Predictor.with_intervals, coverage=coverage), X)[:, 1:]


class _RecipeEstimator(PredictingEstimator):
    """Fits the members of `recipe`, a recipe's JSON form, and their fusion."""

    def __init__(self, recipe: dict[str, Any], n_jobs: int = -1, random_state: int = 0) -> None:
        self.recipe = recipe
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        recipe = Recipe.model_validate(self.recipe)
        task = prepare_task(X, y, sample_weight, task=self._task, time=None, styles=styles_of(X))
        with workers(self.n_jobs) as executor:
            validation = Validation(task, self.random_state, executor, Deadline())
            validation.add(dict.fromkeys(recipe.members, FitLimits()))
            validation.raise_failures()
            models = final_models(validation, recipe.members)
            selection = Selection(validation, task.goal(plain_options(self._task)))
            scored = selection.scored(recipe)
            ensemble = selection.with_intervals(selection.fitted(scored, models), scored)
        return self.adopt(winner_of(task, ensemble, selection.goal.scorer, X, self.n_jobs))


class RecipeClassifier(PredictingClassifier, _RecipeEstimator):
    """The model of a repository's run."""


class RecipeRegressor(PredictingRegressor, _RecipeEstimator):
    """The model of a repository's run, for an amount."""


def recipe_estimator(task: TaskKind, recipe: dict[str, Any]) -> RecipeClassifier | RecipeRegressor:
    return RecipeRegressor(recipe) if task == "regression" else RecipeClassifier(recipe)


def plain_options(task: TaskKind) -> Options:
    """Those by which a repository's ensembles are measured."""
    return Options(task=task, metric=METRICS[task][0], time=None)
