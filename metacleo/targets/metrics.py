"""The metrics that a user can ask for, on weighted rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metacleo.checks.task import Task
from metacleo.targets.scores import brier, class_shares

METRICS = ("accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision", "log_loss")

# A class is rare below this part of an even share: 10% of the rows if there are two classes.
_RARE = 0.2


@dataclass(frozen=True)
class Outcome:
    """What a model said about some rows, and the truth."""

    y: np.ndarray
    weights: np.ndarray
    probabilities: np.ndarray
    predicted: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Outcome":
        return Outcome(
            self.y[rows], self.weights[rows], self.probabilities[rows], self.predicted[rows]
        )

    def confusion_totals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each class, the weight rightly predicted, the weight in it, and that predicted."""
        classes = self.probabilities.shape[1]
        return (
            np.bincount(self.y, self.weights * (self.y == self.predicted), classes),
            np.bincount(self.y, self.weights, classes),
            np.bincount(self.predicted, self.weights, classes),
        )


@dataclass(frozen=True)
class Scorer:
    """Per-class metrics are those of `positive`, or else the mean over the counted classes."""

    metric: str
    positive: int | None
    counted: np.ndarray  # for each class, False if it is just a few stray labels

    @classmethod
    def of(cls, task: Task, metric: str = "auto", positive: int | None = None) -> Self:
        shares = class_shares(task.y, task.weights, len(task.classes))
        counted = np.ones(len(shares), bool)
        counted[task.stray_classes] = False
        real = np.flatnonzero(counted)
        if metric == "auto":
            has_rare_class = shares[real].min() / shares[real].sum() < _RARE / len(real) - 1e-12
            metric = "balanced_accuracy" if has_rare_class else "accuracy"
        if positive is None and len(real) == 2:
            positive = int(real[0] if shares[real[0]] < shares[real[1]] else real[1])
        return cls(metric, positive, counted)

    @property
    def sign(self) -> int:
        """1 if a higher value is better, else -1."""
        return -1 if self.metric == "log_loss" else 1

    def with_extra_class(self) -> Self:
        """For outcomes with a last class that stands for all unknown ones."""
        return replace(self, counted=np.append(self.counted, False))

    def __call__(self, outcome: Outcome) -> float:
        return self.measure(self.metric, outcome)

    def measure(self, metric: str, outcome: Outcome) -> float:
        y, weights = outcome.y, outcome.weights
        if metric == "brier":
            return brier(outcome.probabilities, y, weights)
        if metric == "log_loss":
            right = outcome.probabilities[np.arange(len(y)), y]
            return float(-np.average(np.log(np.maximum(right, 1e-15)), weights=weights))
        hits, actual, claimed = outcome.confusion_totals()
        if metric == "accuracy":
            return float(hits.sum() / actual.sum())
        present = np.flatnonzero(self.counted & (actual > 0))
        present = present if len(present) else np.flatnonzero(actual)
        if metric == "balanced_accuracy":
            return float(np.mean(hits[present] / actual[present]))
        of = present if self.positive is None else np.array([self.positive])
        if metric == "precision":
            return float(np.mean(hits[of] / np.maximum(claimed[of], 1e-300)))
        if metric == "f1":
            return float(np.mean(2 * hits[of] / np.maximum(actual[of] + claimed[of], 1e-300)))
        area = _roc_auc if metric == "roc_auc" else _average_precision
        curves = (ranked_totals(outcome.probabilities[:, c], y == c, weights) for c in of)
        return float(np.mean([area(hits, alarms) for _, hits, alarms in curves]))


def ranked_totals(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, highest first, with the positive and other weight down to it."""
    negated, ranks = np.unique(-scores, return_inverse=True)
    hits = np.bincount(ranks, weights * is_positive)
    alarms = np.bincount(ranks, weights * ~is_positive)
    return -negated, np.cumsum(hits), np.cumsum(alarms)


def _roc_auc(hits: np.ndarray, alarms: np.ndarray) -> float:
    if not (hits[-1] and alarms[-1]):
        return 0.5
    return float(np.trapezoid(np.r_[0, hits], np.r_[0, alarms]) / (hits[-1] * alarms[-1]))


def _average_precision(hits: np.ndarray, alarms: np.ndarray) -> float:
    return float(np.diff(hits, prepend=0) @ (hits / (hits + alarms)) / max(hits[-1], 1e-300))
