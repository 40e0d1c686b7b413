"""A score with its uncertainty."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome, sign_of
from metacleo.targets.scores import are_amounts
from metacleo.training.splitting import Splitter

_PARTS = 30
_PERIODS = 8
_AHEAD = 4.0  # the variance of the mean of the periods, plus that of a stretch a third as long
# A row that is scored also trained the other folds' models, so few rows' errors go together.
_FEW_ROWS = 30


class Score(float):
    """The expected value of `metric` on new rows, its 95% `interval` and the `baseline`."""

    metric: str
    interval: tuple[float, float]
    baseline: float  # of always predicting the commonest class, or the same amount
    best_guess: float  # what a model must beat to be of any use; mostly the baseline
    leads_clearly: bool | None  # over that guess, on the same rows; measured for amounts only

    @classmethod
    def of(cls, outcome: Outcome, scorer: AnyScorer, splitter: Splitter) -> Self:
        """From predictions that were made, and chosen, without sight of their rows."""
        value = scorer(outcome)
        interval = _interval(value, outcome, scorer, splitter)
        guesses = scorer.baseline(outcome), scorer.best_guess(outcome)
        leads = _leads_clearly(outcome, scorer, splitter) if are_amounts(outcome.y) else None
        return cls.known(value, scorer.name, interval, *guesses, leads)

    @classmethod
    def known(
        cls,
        value: float,
        metric: str,
        interval: tuple[float, float],
        baseline: float,
        best_guess: float,
        leads_clearly: bool | None = None,
    ) -> Self:
        score = cls(value)
        score.metric, score.interval, score.baseline = metric, (interval[0], interval[1]), baseline
        score.best_guess, score.leads_clearly = best_guess, leads_clearly
        return score

    def as_dict(self) -> dict[str, Any]:
        """The arguments of `known`."""
        return {"value": float(self), **vars(self)}

    @property
    def beats_guessing(self) -> bool:
        """Whether all of the interval does, or else it leads clearly on the same rows."""
        if self.leads_clearly:
            return True
        return all(sign_of(self.metric) * (end - self.best_guess) > 0 for end in self.interval)

    def __repr__(self) -> str:
        low, high = self.interval
        return f"{self.metric} {self:.4f} (95%: {low:.4f} to {high:.4f})"


def spread_of(
    measure: Callable[[np.ndarray], float], splitter: Splitter, ahead: bool = False
) -> tuple[float, float]:
    """A jackknife's variance of `measure`, a function of a mask of rows, and the t value for 95%.

    Rows of one group, or of one period, err together. `ahead` adds the luck of the next period.
    """
    rows = len(splitter.strata)
    parts = splitter.folds(_PARTS)
    parts = parts if np.ptp(parts) else np.arange(rows) % _PARTS
    spreads = [_jackknife(measure, parts, 1)]
    if splitter.dates is not None:
        spreads.append(_jackknife(measure, splitter.periods(_PERIODS), _AHEAD if ahead else 1))
    return max(spreads)


def _leads_clearly(outcome: Outcome, scorer: AnyScorer, splitter: Splitter) -> bool:
    """A few huge amounts make an error unsure, but they move the guess's error with it."""

    def lead(rows: np.ndarray | slice) -> float:
        some = outcome.take(rows)
        guess = scorer.best_guess(some)
        return scorer.sign * (scorer(some) - guess) / (abs(guess) if abs(guess) > 1e-9 else 1)

    if len(outcome.y) < _FEW_ROWS:
        return False
    variance, reach = spread_of(lead, splitter)
    return bool(lead(slice(None)) > reach * variance**0.5)


def _jackknife(
    measure: Callable[[np.ndarray], float], parts: np.ndarray, factor: float
) -> tuple[float, float]:
    distinct = np.unique(parts)
    if len(distinct) < 2:
        return 0.0, 2.0
    variance = (len(distinct) - 1) * float(np.var([measure(parts != part) for part in distinct]))
    return factor * variance, float(stdtrit(len(distinct) - 1, 0.975))


def _interval(
    value: float, outcome: Outcome, scorer: AnyScorer, splitter: Splitter
) -> tuple[float, float]:
    if len(outcome.y) < 2:
        return 0.0, max(1.0, 2 * value)
    variance, reach = spread_of(lambda rows: scorer(outcome.take(rows)), splitter, ahead=True)
    reach *= (1 + _FEW_ROWS / len(outcome.y)) ** 0.5
    if scorer.own:
        return value - reach * variance**0.5, value + reach * variance**0.5
    return scorer.interval(value, variance, reach, outcome)
