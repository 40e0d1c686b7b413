"""One recipe as a scikit-learn classifier: the model of a repository run."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metacleo.checks.task import prepare_task
from metacleo.ensembles.predictor import Predictor
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection
from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import as_frame
from metacleo.targets.decision import Goal
from metacleo.targets.metrics import Scorer
from metacleo.training.deadline import Deadline
from metacleo.training.refitting import final_models
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers


class PredictingEstimator(ClassifierMixin, BaseEstimator):
    """scikit-learn's interface over a `Predictor`."""

    predictor_: Predictor

    def predict(self, X: Any) -> np.ndarray:
        return self._predictor(X).predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._predictor(X).predict_proba(X)

    def adopt(self, predictor: Predictor, X: Any) -> Self:
        """Become fitted, with a predictor that was trained on `X`."""
        self.predictor_, self.classes_ = predictor, predictor.classes
        self.ensemble_ = predictor.ensemble
        self.n_features_in_ = as_frame(X).shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = X.columns.to_numpy(object)
        return self

    def _predictor(self, X: Any) -> Predictor:
        check_is_fitted(self)
        if not isinstance(X, pd.DataFrame):  # without names, columns go by position
            width = as_frame(X).shape[1]
            if width != self.n_features_in_:
                raise MetaCLEOError(
                    f"X has {width} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
        return self.predictor_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class RecipeClassifier(PredictingEstimator):
    """Fits the members of `recipe`, a recipe's JSON form, and their fusion."""

    def __init__(self, recipe: dict[str, Any], n_jobs: int = -1, random_state: int = 0) -> None:
        self.recipe = recipe
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        recipe = Recipe.model_validate(self.recipe)
        task, deadline = prepare_task(X, y, sample_weight), Deadline()
        with workers(self.n_jobs, deadline) as executor:
            validation = Validation(task, self.random_state, executor, deadline)
            validation.add(dict.fromkeys(recipe.members, FitLimits()))
            validation.raise_failures()
            models = final_models(validation, recipe.members)
            selection = Selection(validation, Goal(Scorer.of(task, "accuracy")))
            return self.adopt(selection.predictor(selection.trial(recipe), models), X)
