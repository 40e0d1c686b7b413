"""From an ensemble's mean to the amount that serves the metric best."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.scale import Scale
from metacleo.targets.strata import quantile_groups

_ROWS_PER_STEP = 150
_MOST_STEPS = 12
_LEAST_RATE = 0.02  # of the mean, since the Poisson deviance of a predicted 0 has no bound


@dataclass(frozen=True)
class AmountRule:
    scale: Scale
    lowest: float | None
    # Some predicted means, and how far from each the median lies.
    means: np.ndarray = field(default_factory=lambda: np.empty(0))
    shifts: np.ndarray = field(default_factory=lambda: np.empty(0))

    tied_below: ClassVar[float] = 0.0  # amounts need no tie-breaking

    def __call__(self, answers: np.ndarray, lots: object = None) -> np.ndarray:
        return self.forward(NUMPY, answers)

    def forward(self, xp: Operations, answers: Array, lots: object = None) -> Array:
        scaled = answers[:, 0].astype(np.float64)
        if len(self.means):
            scaled = scaled + xp.interpolate(answers, [(self.means, self.shifts)])[:, 0]
        amounts = self.scale.decode(scaled, xp)
        return amounts if self.lowest is None else xp.maximum(amounts, self.lowest)

    def describe(self, classes: np.ndarray) -> str:
        kind = "typical" if len(self.means) or self.scale.knee else "expected"
        return f"Predict the {kind} amount" + ("." if self.lowest is None else ", never below 0.")


@dataclass(frozen=True)
class AmountGoal:
    scorer: AmountScorer

    flag_share: ClassVar[None] = None
    cost_ratio: ClassVar[None] = None

    def rule(
        self, answers: np.ndarray, y: np.ndarray, weights: np.ndarray, lots: object = None
    ) -> AmountRule:
        """From calibrated out-of-fold answers."""
        scorer, scale = self.scorer, self.scorer.scale
        if scorer.metric == "poisson":
            return AmountRule(scale, _LEAST_RATE * float(scale.decode(answers).clip(0).mean()))
        lowest = None if scorer.is_signed else 0.0
        if scorer.metric == "mae":
            return AmountRule(scale, lowest, *_median_shifts(answers[:, 0], y, weights))
        return AmountRule(scale, lowest)


def _median_shifts(
    predicted: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In each range of the predictions, the median residual, shrunk by its standard error."""
    means, shifts = [], []
    for rows in quantile_groups(predicted, _ROWS_PER_STEP, _MOST_STEPS):
        middle = 0.5 + np.array([-0.5, 0.5]) / len(rows) ** 0.5
        ends = np.quantile(
            (y - predicted)[rows], middle, weights=weights[rows], method="inverted_cdf"
        )
        means.append(predicted[rows].mean())
        shifts.append(np.clip(0, *ends))
    # A higher mean never gets a lower median.
    knots, steps_at = knots_of(means, shifts)
    return knots, np.maximum.accumulate(knots + steps_at) - knots


def knots_of(inputs: list[float], outputs: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """Ascending points as `xp.interpolate` needs them: distinct, and at least two."""
    distinct, places = np.unique(np.round([*inputs, inputs[-1] + 1], 4), return_index=True)
    return distinct, np.array([*outputs, outputs[-1]])[places]
