"""What a model stated about each row, what came true, and averages of such values."""

from typing import NamedTuple

import numpy as np

from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome


class Average(NamedTuple):
    value: float
    low: float
    high: float


def stated(outcome: Outcome, scorer: AnyScorer) -> np.ndarray:
    """The amount, or the probability of the positive class, or else of the predicted one."""
    if isinstance(scorer, AmountScorer):
        return outcome.predicted
    return outcome.probabilities[np.arange(len(outcome.y)), _about(outcome, scorer)]


def observed(outcome: Outcome, scorer: AnyScorer) -> np.ndarray:
    """The amount, or whether that class came true."""
    if isinstance(scorer, AmountScorer):
        return scorer.actual(outcome)
    return outcome.y == _about(outcome, scorer)


def errors(outcome: Outcome, scorer: AnyScorer) -> np.ndarray:
    """How far the amount was off, or whether the class was wrong."""
    if isinstance(scorer, AmountScorer):
        return np.abs(outcome.predicted - scorer.actual(outcome))
    return outcome.predicted != outcome.y


def _about(outcome: Outcome, scorer: AnyScorer) -> np.ndarray | int:
    return outcome.predicted if scorer.positive is None else scorer.positive


def average(values: np.ndarray, weights: np.ndarray, reach: float = 1.96) -> Average:
    """With an interval of `reach` standard errors, which for a share is Wilson's."""
    mean = float(np.average(values, weights=weights))
    rows = float(weights.sum() ** 2 / (weights @ weights))
    if values.dtype != bool:
        half = reach * (np.average((values - mean) ** 2, weights=weights) / max(rows - 1, 1)) ** 0.5
        return Average(mean, float(mean - half), float(mean + half))
    pull = reach**2 / rows
    half = reach * (max(0, mean * (1 - mean)) / rows + pull / (4 * rows)) ** 0.5
    low, high = ((mean + pull / 2 + side) / (1 + pull) for side in (-half, half))
    return Average(mean, max(0.0, low), min(1.0, high))


def as_counts(weights: np.ndarray) -> np.ndarray:
    """Whole weights count rows. Any others are scaled, so that they add up to the rows."""
    return weights / weights.mean() if (weights % 1).any() else weights
