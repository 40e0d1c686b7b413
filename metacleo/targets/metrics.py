"""The metrics that a user can ask for, on weighted rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, Self

import numpy as np

from metacleo.options import METRICS, TaskKind
from metacleo.targets.scores import brier, class_shares

_ERRORS = ("log_loss", "brier", "cost", "rmse", "mae", "rmsle", "poisson", "relative_squared_error")


def sign_of(metric: str) -> int:
    """1 if a higher value is better, else -1."""
    return -1 if metric in _ERRORS else 1


def shown(score: float) -> str:
    """Three decimals, or fewer or more as the size of an amount needs."""
    if abs(score) >= 100:
        return f"{score:,.0f}" if abs(score) < 1e15 else f"{score:.3g}"
    return f"{score:.2g}" if 0 < abs(score) < 0.001 else f"{score:.3f}"


def guess_of(metric: str, task: TaskKind) -> str:
    """What the baseline does."""
    if metric == "cost":
        return "flagging all rows or none, whichever is cheaper"
    if task == "regression":
        return "always guessing the same amount"
    return "always guessing the commonest class"


@dataclass(frozen=True)
class Outcome:
    """A model's predictions for some rows, and their labels."""

    y: np.ndarray
    weights: np.ndarray
    probabilities: np.ndarray  # for amounts one column, on the scale of `y`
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


class OwnMetric(Protocol):
    """Higher is better."""

    @property
    def name(self) -> str: ...

    def __call__(self, outcome: Outcome) -> float: ...


@dataclass(frozen=True)
class BaseScorer(ABC):
    """What the scorers of classes and of amounts share."""

    metric: str
    own: OwnMetric | None = field(default=None, kw_only=True)  # the user's, in place of `metric`

    @property
    def name(self) -> str:
        return self.own.name if self.own else self.metric

    @property
    def sign(self) -> int:
        return sign_of(self.name)

    def __call__(self, outcome: Outcome) -> float:
        return self.own(outcome) if self.own else self.measure(self.metric, outcome)

    @abstractmethod
    def measure(self, metric: str, outcome: Outcome) -> float: ...


@dataclass(frozen=True)
class Scorer(BaseScorer):
    """Per-class metrics are those of `positive`, or else the mean over the counted classes."""

    positive: int | None
    counted: np.ndarray  # for each class, False if it is just a few stray labels
    cost_ratio: float | None = None  # of a missed positive, where a false alarm costs 1

    squared_error: ClassVar[str] = "brier"  # the metric by which ensembles are chosen

    def defined_on(self, outcome: Outcome) -> list[str]:
        return [*METRICS["classification"], *["cost"] * bool(self.cost_ratio)]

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

    def interval(
        self, value: float, variance: float, z: float, outcome: Outcome
    ) -> tuple[float, float]:
        """`z` standard errors wide: Wilson's interval for a share, and a log scale for a loss."""
        if self.metric in ("log_loss", "cost"):
            factor = float(np.exp(z * variance**0.5 / max(value, 1e-12)))
            one_more_error = max(1, self.cost_ratio or 1) / len(outcome.y)
            return value / factor, max(value * factor, value + one_more_error)
        # Without a single error a jackknife sees no spread, so the rows set a floor.
        rows = self._effective_rows(outcome)
        if 0 < value < 1 and variance > 0:
            rows = min(value * (1 - value) / variance, np.inf if self.metric == "roc_auc" else rows)
        centre = value + z**2 / (2 * rows)
        half = z * (value * (1 - value) / rows + z**2 / (4 * rows**2)) ** 0.5
        low, high = ((centre + side) / (1 + z**2 / rows) for side in (-half, half))
        return max(0.0, min(low, value)), min(1.0, max(high, value))

    def _effective_rows(self, outcome: Outcome) -> float:
        """The effective sample size. For a per-class metric, the rare classes decide it."""
        counts = np.bincount(outcome.y, minlength=len(self.counted))[self.counted]
        counts = counts[counts > 0]
        if self.metric == "accuracy" or not len(counts):
            return float(len(outcome.y))
        return float(len(counts) ** 2 / np.sum(1 / counts))

    def with_extra_class(self) -> Self:
        """For outcomes with a last class that stands for all unknown ones."""
        return replace(self, counted=np.append(self.counted, False))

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
