"""From probabilities to a class: one stored rule serves every prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.targets.lots import cut_at_share
from metacleo.targets.metrics import Outcome, Scorer, ranked_totals

# The shares of the rows below each threshold that is tried for a user's metric.
_CUTS = (0.02, 0.05, *np.arange(1, 9) / 10, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998)


@dataclass(frozen=True)
class Rule:
    """The class with the largest probability times its boost, unless a threshold decides."""

    boosts: np.ndarray
    positive: int | None = None
    threshold: float | None = None
    # Rows from the threshold up to here are tied, and are flagged if their lot is below the share.
    tied_below: float = 0.0
    tie_share: float = 1.0

    @classmethod
    def flagging(
        cls,
        share: float,
        positive: int,
        probabilities: np.ndarray,
        weights: np.ndarray,
        lots: np.ndarray,
    ) -> Self:
        """The rule that flags `share` of these rows."""
        cut = cut_at_share(share, probabilities[:, positive], weights, lots)
        return cls(np.ones(probabilities.shape[1]), positive, *cut)

    def __call__(self, probabilities: np.ndarray, lots: np.ndarray | None = None) -> np.ndarray:
        return self.forward(NUMPY, probabilities, lots)

    def forward(self, xp: Operations, probabilities: Array, lots: Array | None = None) -> Array:
        boosted = probabilities * self.boosts
        if self.threshold is None:
            return boosted.argmax(axis=1)
        is_positive = np.arange(len(self.boosts)) == self.positive
        other = xp.where(is_positive, -1.0, boosted).argmax(axis=1)
        threshold = self.threshold
        if self.tied_below and lots is not None:
            threshold = xp.where(lots < self.tie_share, np.float64(threshold), self.tied_below)
        return xp.where(probabilities[:, self.positive] >= threshold, self.positive, other)

    def describe(self, classes: np.ndarray) -> str:
        if self.threshold is not None and self.positive is not None:
            name = classes.tolist()[self.positive]
            ties = f" Many rows are tied there, so {self.tie_share:.0%} of those are drawn."
            told = f"Predict {name!r} when its probability is at least {self.threshold:.3g}."
            return told + ties * bool(self.tied_below)
        if np.ptp(self.boosts) == 0:
            return "Predict the most probable class."
        return "Predict the most probable class, after giving rare classes more weight."


@dataclass(frozen=True)
class Goal:
    """What the user wants of the predictions."""

    scorer: Scorer
    shares: np.ndarray  # of the classes in the whole table, which the final model learns from
    flag_share: float | None = None

    @property
    def cost_ratio(self) -> float | None:
        return self.scorer.cost_ratio

    def __post_init__(self) -> None:
        if self.cost_ratio and self.flag_share:
            raise MetaCLEOError("Give cost_ratio or flag_share, not both: each sets the threshold.")
        if (self.cost_ratio or self.flag_share) and self.scorer.positive is None:
            raise MetaCLEOError(
                "With more than two classes, cost_ratio and flag_share need the option positive: "
                "the class to flag."
            )

    def rule(
        self,
        probabilities: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        lots: np.ndarray | None = None,
    ) -> Rule:
        """The rule that serves the goal best, from calibrated out-of-fold probabilities."""
        scorer, positive, shares = self.scorer, self.scorer.positive, self.shares
        if self.flag_share and positive is not None and lots is not None:
            return Rule.flagging(self.flag_share, positive, probabilities, weights, lots)
        # Stray classes get no boost, or they would be predicted all the time.
        rarity = shares.max() / np.where(scorer.counted & (shares > 0), shares, shares.max())
        even = np.ones(len(shares))
        if positive is not None:
            threshold = self._threshold(probabilities[:, positive], y == positive, weights)
            if threshold is not None:
                return Rule(even, positive, threshold)
        if scorer.metric == "balanced_accuracy":
            return Rule(rarity, positive)
        if scorer.own and positive is not None:
            cuts = np.unique(np.quantile(probabilities[:, positive], _CUTS).round(3))
            rules = [Rule(even, positive), *(Rule(even, positive, cut) for cut in cuts.tolist())]
        elif scorer.own or scorer.metric == "f1":
            rules = [Rule(rarity**power) for power in (0, 0.25, 0.5, 0.75)]
        else:
            return Rule(even, positive)
        return max(
            rules, key=lambda r: scorer(Outcome(y, weights, probabilities, r(probabilities)))
        )

    def _threshold(
        self, scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
    ) -> float | None:
        if self.cost_ratio:
            return 1 / (1 + self.cost_ratio)
        if self.scorer.metric == "f1":
            _, hits, alarms = ranked_totals(scores, is_positive, weights)
            # For calibrated probabilities the best threshold is half the best F1 (Lipton et al.,
            # 2014), which is far steadier than the cut where that F1 was seen.
            return float(np.max(hits / (hits + alarms + hits[-1]))) or 0.5
        if self.scorer.counted.sum() == 2 and self.scorer.metric == "balanced_accuracy":
            return float(self.shares[self.scorer.positive]) or 0.5
        return None
