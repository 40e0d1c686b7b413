"""A metric that the user wrote: a function of labels and predictions, or a scikit-learn scorer."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import make_scorer

from metacleo.errors import MetaCLEOError
from metacleo.options import METRICS
from metacleo.targets.amounts import Amounts
from metacleo.targets.kinds import Target
from metacleo.targets.metrics import Outcome

_OF_PROBABILITIES = re.compile("prob|score")  # the name of a function's second parameter
_TAKEN = {"cost", "brier", "precision", *METRICS["classification"], *METRICS["regression"]}
_TRIED_ROWS = 200
_MOST_REPEATED_ROWS = 5_000_000


@dataclass(frozen=True)
class UsersMetric:
    """Higher is better. As in scikit-learn, a loss is negated and its name starts with `neg_`."""

    name: str
    scorer: Callable[..., float]  # takes an estimator, rows and labels
    takes_weights: bool
    target: Target

    def __call__(self, outcome: Outcome) -> float:
        weights, keywords = outcome.weights, {}
        if np.ptp(weights) and self.takes_weights:
            keywords = {"sample_weight": weights}
        elif np.ptp(weights):  # such as those of merged copies
            if (weights % 1).any() or weights.sum() > _MOST_REPEATED_ROWS:
                raise MetaCLEOError(f"The metric {self.name} needs a parameter sample_weight.")
            outcome = outcome.take(np.repeat(np.arange(len(weights)), weights.astype(int)))
        target, rows = self.target, np.zeros((len(outcome.y), 1))
        if isinstance(target, Amounts):
            estimator, labels = _Regressor(outcome), _amounts(target, outcome.y)
        else:
            estimator, labels = _Classifier(outcome, target.names), target.names[outcome.y]
        try:
            with warnings.catch_warnings(action="ignore"):  # about the baseline's empty classes
                value = float(self.scorer(estimator, rows, labels, **keywords))
        except Exception as error:  # the user's code may raise anything
            raise MetaCLEOError(f"The metric {self.name} failed: {error!r}") from error
        if not np.isfinite(value):
            raise MetaCLEOError(f"The metric {self.name} gave {value} for {len(rows):,} rows.")
        return value


def own_metric(given: Callable[..., float], target: Target, y: np.ndarray) -> UsersMetric:
    """Made-up answers show before any training that it works, and which way is better."""
    parameters, (right, wrong) = signature(given).parameters, _made_up(target, y)
    needed = [p for p in parameters.values() if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    takes_weights = "sample_weight" in parameters or repr(given).startswith("make_scorer(")
    metric = UsersMetric(_name(given), given, takes_weights, target)
    if len(needed) > 2:  # a scorer
        metric(right)
        return metric
    wants_probabilities = len(target) > 1 and _OF_PROBABILITIES.search([*parameters, "", ""][1])
    method = "predict_proba" if wants_probabilities else "predict"
    metric = replace(metric, scorer=make_scorer(given, response_method=method))
    if metric(right) >= metric(wrong):
        return metric
    negated = make_scorer(given, response_method=method, greater_is_better=False)
    return replace(metric, name=f"neg_{metric.name}", scorer=negated)


def _made_up(target: Target, y: np.ndarray) -> list[Outcome]:
    """Right answers for some of the labels, and wrong ones."""
    if isinstance(target, Amounts):
        y = y[:_TRIED_ROWS]
        answers = [(said[:, None], _amounts(target, said)) for said in (y, np.roll(y, 1))]
    else:
        y, count = np.r_[np.unique(y), y[:_TRIED_ROWS]], len(target)
        sure = np.eye(count) * 0.9 + 0.1 / count
        answers = [(sure[said], said) for said in (y, (y + 1) % count)]
    return [Outcome(y, np.ones(len(y)), *answer) for answer in answers]


def _amounts(target: Amounts, y: np.ndarray) -> np.ndarray:
    """In the label's unit, with the zeros that rounding on the scale has moved put back."""
    amounts = target.scale.decode(y)
    return np.where(np.abs(amounts) < 1e-9 * target.scale.spread, 0.0, amounts)


def _name(given: Any) -> str:
    made = re.match(r"make_scorer\((\w+)(, greater_is_better=False)?", repr(given))
    name = made[1] if made else getattr(getattr(given, "func", given), "__name__", "")
    name = name if name.isidentifier() else "metric"
    return "neg_" * bool(made and made[2]) + "own_" * (name in _TAKEN or name == "metric") + name


class _Regressor(RegressorMixin, BaseEstimator):
    """Stands in for a fitted estimator, and answers any rows with an outcome's predictions."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome

    def predict(self, X: Any) -> np.ndarray:
        return self.outcome.predicted


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, outcome: Outcome, classes: np.ndarray) -> None:
        self.outcome, self.classes, self.classes_ = outcome, classes, classes

    def predict(self, X: Any) -> np.ndarray:
        """An older model's outcome may end in a class that this task lacks."""
        return self.classes.take(self.outcome.predicted, mode="clip")

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.outcome.probabilities[:, : len(self.classes)]
