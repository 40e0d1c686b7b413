"""From probabilities to a class: one stored rule serves every prediction."""

from dataclasses import dataclass

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.targets.metrics import Outcome, Scorer, ranked_totals
from metacleo.targets.scores import class_shares


@dataclass(frozen=True)
class Rule:
    """The class with the largest probability times its boost, unless a threshold decides."""

    boosts: np.ndarray
    positive: int | None = None
    threshold: float | None = None

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        return self.forward(NUMPY, probabilities)

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        boosted = probabilities * self.boosts
        if self.threshold is None:
            return boosted.argmax(axis=1)
        is_positive = np.arange(len(self.boosts)) == self.positive
        other = xp.where(is_positive, -1.0, boosted).argmax(axis=1)
        return xp.where(probabilities[:, self.positive] >= self.threshold, self.positive, other)

    def describe(self, classes: np.ndarray) -> str:
        if self.threshold is not None and self.positive is not None:
            name = classes.tolist()[self.positive]
            return f"Predict {name!r} when its probability is at least {self.threshold:.3g}."
        if np.ptp(self.boosts) == 0:
            return "Predict the most probable class."
        return "Predict the most probable class, after giving rare classes more weight."


@dataclass(frozen=True)
class Goal:
    """What the user wants of the predictions."""

    scorer: Scorer
    cost_ratio: float | None = None
    flag_share: float | None = None

    def __post_init__(self) -> None:
        if self.cost_ratio and self.flag_share:
            raise MetaCLEOError("Give cost_ratio or flag_share, not both: each sets the threshold.")
        if (self.cost_ratio or self.flag_share) and self.scorer.positive is None:
            raise MetaCLEOError(
                "With more than two classes, cost_ratio and flag_share need the option positive: "
                "the class to flag."
            )

    def rule(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Rule:
        """The rule that serves the goal best, from calibrated out-of-fold probabilities."""
        scorer, positive = self.scorer, self.scorer.positive
        shares = class_shares(y, weights, probabilities.shape[1])
        # Stray classes get no boost, or they would be predicted all the time.
        rarity = shares.max() / np.where(scorer.counted & (shares > 0), shares, shares.max())
        even = np.ones(len(shares))
        if positive is not None:
            threshold = self._threshold(probabilities[:, positive], y == positive, weights)
            if threshold is not None:
                return Rule(even, positive, threshold)
        if scorer.metric == "balanced_accuracy":
            return Rule(rarity, positive)
        if scorer.metric == "f1":
            rules = [Rule(rarity**power) for power in (0, 0.25, 0.5, 0.75)]
            return max(
                rules, key=lambda r: scorer(Outcome(y, weights, probabilities, r(probabilities)))
            )
        return Rule(even, positive)

    def _threshold(
        self, scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
    ) -> float | None:
        if self.cost_ratio:
            return 1 / (1 + self.cost_ratio)
        is_binary = self.scorer.counted.sum() == 2
        if self.flag_share or self.scorer.metric == "f1":
            cuts, hits, alarms = ranked_totals(scores, is_positive, weights)
            if self.flag_share:
                return float(
                    cuts[np.abs((hits + alarms) / weights.sum() - self.flag_share).argmin()]
                )
            # For calibrated probabilities the best threshold is half the best F1 (Lipton et al.,
            # 2014), which is far steadier than the cut where that F1 was seen.
            return float(np.max(hits / (hits + alarms + hits[-1]))) or 0.5
        if is_binary and self.scorer.metric == "balanced_accuracy":
            return float(np.average(is_positive, weights=weights)) or 0.5
        return None
