"""The metrics of predicted amounts, on weighted rows."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import kl_div

from metacleo.targets.metrics import BaseScorer, Outcome
from metacleo.targets.scale import Scale
from metacleo.targets.scores import brier

_OWN_UNIT = Scale()
_NEVER_NEGATIVE = ("rmsle", "poisson")


@dataclass(frozen=True)
class AmountScorer(BaseScorer):
    """An outcome's `y` is on `scale`, and what it `predicted` is in the label's own unit."""

    scale: Scale = _OWN_UNIT
    is_signed: bool = True

    # The squared error on `scale`, where guessing the mean has 1. Ensembles are chosen by it.
    squared_error: ClassVar[str] = "relative_squared_error"
    positive: ClassVar[None] = None
    cost_ratio: ClassVar[None] = None
    counted: ClassVar[np.ndarray] = np.empty(0, bool)

    def actual(self, outcome: Outcome) -> np.ndarray:
        """The labels in their own unit."""
        amounts = self.scale.decode(outcome.y)
        return amounts if self.is_signed else amounts.clip(0)

    def defined_on(self, outcome: Outcome) -> list[str]:
        is_signed = self.is_signed or self.actual(outcome).min() < 0
        return ["rmse", "mae", "r2", *(() if is_signed else _NEVER_NEGATIVE)]

    def baseline(self, outcome: Outcome) -> float:
        """The score of the best single guess."""
        actual, weights = self.actual(outcome), outcome.weights
        guess = np.average(actual, weights=weights)
        if self.metric == "mae":
            guess = np.quantile(actual, 0.5, weights=weights, method="inverted_cdf")
        elif self.metric == "rmsle":
            guess = np.expm1(np.average(np.log1p(actual), weights=weights))
        return self(replace(outcome, predicted=np.full(len(actual), guess)))

    best_guess = baseline

    def interval(
        self, value: float, variance: float, z: float, outcome: Outcome
    ) -> tuple[float, float]:
        """Symmetric on the log scale of the error. For R², the error is 1 - R²."""
        error = 1 - value if self.metric == "r2" else value
        factor = float(np.exp(min(z * variance**0.5 / max(error, 1e-300), 10)))
        low, high = error / factor, error * factor
        return (1 - high, 1 - low) if self.metric == "r2" else (low, high)

    def measure(self, metric: str, outcome: Outcome) -> float:
        if metric == self.squared_error:
            return brier(outcome.probabilities, outcome.y, outcome.weights)
        actual, said = self.actual(outcome), outcome.predicted
        shares = outcome.weights / outcome.weights.sum()
        if metric == "mae":
            return float(shares @ np.abs(said - actual))
        if metric == "poisson":  # the mean deviance
            return float(2 * shares @ kl_div(actual.clip(0), said.clip(1e-12)))
        if metric == "rmsle":
            actual, said = np.log1p(actual.clip(0)), np.log1p(said.clip(0))
        error = float(shares @ np.square(said - actual))
        if metric != "r2":
            return error**0.5
        return 1 - error / (shares @ np.square(actual - shares @ actual)) if np.ptp(actual) else 0.0
