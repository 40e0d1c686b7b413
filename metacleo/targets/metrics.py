"""The metrics that a user can ask for, on weighted rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metacleo.targets.scores import brier, class_shares

METRICS = ("accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision", "log_loss")


def sign_of(metric: str) -> int:
    """1 if a higher value is better, else -1."""
    return -1 if metric in ("log_loss", "brier", "cost") else 1


def guess_of(metric: str) -> str:
    """What the baseline does."""
    if metric == "cost":
        return "flagging all rows or none, whichever is cheaper"
    return "always guessing the commonest class"


@dataclass(frozen=True)
class Outcome:
    """What a model said about some rows, and the truth."""

    y: np.ndarray
    weights: np.ndarray
    probabilities: np.ndarray
    predicted: np.ndarray

    def take(self, rows: np.ndarray | slice) -> Outcome:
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
    cost_ratio: float | None = None  # of a missed positive, where a false alarm costs 1

    @property
    def sign(self) -> int:
        return sign_of(self.metric)

    @property
    def is_share(self) -> bool:
        """Whether the metric lies between 0 and 1."""
        return self.metric not in ("log_loss", "cost")

    def baseline(self, outcome: Outcome) -> float:
        """The score of always predicting the commonest class, or else the cheapest."""
        rows, classes = outcome.probabilities.shape
        shares = class_shares(outcome.y, outcome.weights, classes)
        if self.metric == "cost":
            return float(min(shares[self.positive] * self.cost_ratio, 1 - shares[self.positive]))
        probabilities = np.broadcast_to(shares, (rows, classes))
        return self(
            Outcome(outcome.y, outcome.weights, probabilities, np.full(rows, shares.argmax()))
        )

    def best_guess(self, outcome: Outcome) -> float:
        """The score to beat. Never flagging has an F1 of 0, and flagging blindly does better."""
        if self.metric != "f1":
            return self.baseline(outcome)
        if self.positive is None:
            return 1 / int(self.counted.sum())
        share = np.average(outcome.y == self.positive, weights=outcome.weights)
        return float(2 * share / (1 + share))

    def telling_rows(self, outcome: Outcome) -> float:
        """How many independent rows the metric rests on: for per-class metrics, mostly the rare."""
        counts = np.bincount(outcome.y, minlength=len(self.counted))[self.counted]
        counts = counts[counts > 0]
        if self.metric == "accuracy" or not len(counts):
            return float(len(outcome.y))
        return float(len(counts) ** 2 / np.sum(1 / counts))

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
        if metric == "cost":
            misses, alarms = (actual - hits)[self.positive], (claimed - hits)[self.positive]
            return float((misses * self.cost_ratio + alarms) / actual.sum())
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
