"""A score with its uncertainty."""

from typing import Self

import numpy as np
from scipy.special import stdtrit

from metacleo.targets.metrics import Outcome, Scorer
from metacleo.targets.scores import class_shares
from metacleo.training.splitting import Splitter

_PARTS = 30


class Score(float):
    """The expected value of `metric` on new rows, its 95% `interval` and the `baseline`."""

    metric: str
    interval: tuple[float, float]
    baseline: float  # of always predicting the commonest class

    @classmethod
    def of(cls, outcome: Outcome, scorer: Scorer, splitter: Splitter) -> Self:
        """From predictions that were made, and chosen, without sight of their rows."""
        value = scorer(outcome)
        interval = _interval(value, outcome, scorer, _parts(splitter))
        return cls.known(value, scorer.metric, interval, scorer(_majority_outcome(outcome)))

    @classmethod
    def known(
        cls, value: float, metric: str, interval: tuple[float, float], baseline: float
    ) -> Self:
        score = cls(value)
        score.metric, score.interval, score.baseline = metric, interval, baseline
        return score

    @property
    def includes_baseline(self) -> bool:
        return self.interval[0] <= self.baseline <= self.interval[1]

    def __repr__(self) -> str:
        low, high = self.interval
        return f"{self.metric} {self:.4f} (95%: {low:.4f} to {high:.4f})"


def _majority_outcome(outcome: Outcome) -> Outcome:
    rows, classes = outcome.probabilities.shape
    shares = class_shares(outcome.y, outcome.weights, classes)
    probabilities = np.broadcast_to(shares, (rows, classes))
    return Outcome(outcome.y, outcome.weights, probabilities, np.full(rows, shares.argmax()))


def _parts(splitter: Splitter) -> np.ndarray:
    """Each row's part for the jackknife: rows of one group, or of one period, err together."""
    if splitter.looks_forward and splitter.groups is None and splitter.times is not None:
        return np.searchsorted(np.sort(splitter.times), splitter.times) * _PARTS // len(splitter.y)
    return splitter.folds(_PARTS)


def _interval(
    value: float, outcome: Outcome, scorer: Scorer, parts: np.ndarray
) -> tuple[float, float]:
    """A jackknife's standard error, bent into Wilson's interval where the metric is a share."""
    distinct = np.unique(parts)
    if len(distinct) < 2:
        parts = np.arange(len(parts)) % _PARTS
        distinct = np.unique(parts)
    if len(distinct) < 2:
        return 0.0, max(1.0, 2 * value)
    without = [scorer(outcome.take(parts != part)) for part in distinct]
    variance = (len(distinct) - 1) * float(np.var(without))
    reach = float(stdtrit(len(distinct) - 1, 0.975))
    if scorer.metric == "log_loss":
        factor = float(np.exp(reach * variance**0.5 / max(value, 1e-12)))
        return value / factor, value * factor
    # Without a single error the jackknife sees no spread, so the rows set a floor.
    rows = _telling_rows(outcome, scorer)
    if 0 < value < 1 and variance > 0:
        rows = min(value * (1 - value) / variance, np.inf if scorer.metric == "roc_auc" else rows)
    centre = value + reach**2 / (2 * rows)
    half = reach * (value * (1 - value) / rows + reach**2 / (4 * rows**2)) ** 0.5
    low, high = ((centre + side) / (1 + reach**2 / rows) for side in (-half, half))
    return max(0.0, min(low, value)), min(1.0, max(high, value))


def _telling_rows(outcome: Outcome, scorer: Scorer) -> float:
    """How many independent rows the metric rests on: for per-class metrics, mostly the rare."""
    counts = np.bincount(outcome.y, minlength=len(scorer.counted))[scorer.counted]
    counts = counts[counts > 0]
    if scorer.metric == "accuracy" or not len(counts):
        return float(len(outcome.y))
    return float(len(counts) ** 2 / np.sum(1 / counts))
