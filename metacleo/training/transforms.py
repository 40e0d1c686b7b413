"""What a member learns in place of an amount, and the way back."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metacleo.columns.five_rows import sorted_summary
from metacleo.graph.operations import NUMPY, Array
from metacleo.learners.member import Member
from metacleo.learners.ridge import Ridge
from metacleo.learners.views.cache import Matrices, TrainingMatrices
from metacleo.targets.scale import Scale

_LINEAR_VIEW = "standard"
_KNEE = 0.2  # of the way from the lowest labels to the mean
# How far a prediction may leave the labels' range, as a share of it.
_REACH, _LOG_REACH = 2.0, 0.3


@dataclass(frozen=True)
class LabelTransform:
    scale: Scale
    bounds: tuple[float, float]  # on that scale
    # Trees cannot follow a trend beyond their rows, but they can learn what this leaves.
    linear: Ridge | None = None

    @classmethod
    def of(cls, member: Member, training: TrainingMatrices) -> Self:
        labels, steps = training.labels, (member.transform or "").split("_")
        ordered = sorted_summary(labels.y[:, None], min(labels.min_rows, len(labels.y)))[:, 0]
        knee = _KNEE * float(ordered.mean() - ordered[0]) if "log" in steps else None
        scale = Scale.of(labels.y, labels.weights, float(ordered[0]), knee)
        low, high = scale.encode(ordered[[0, -1]]).tolist()
        reach = (high - low) * (_LOG_REACH if knee else _REACH)
        transform = cls(scale, (low - reach, high + reach))
        if "residual" not in steps:
            return transform
        linear = Ridge.fit(training[_LINEAR_VIEW], scale.encode(labels.y), labels.weights)
        return replace(transform, linear=linear)

    def encode(self, y: np.ndarray, matrices: Matrices) -> np.ndarray:
        learned = self.scale.encode(y)
        if self.linear:
            learned = learned - self.linear.forward(NUMPY, matrices[_LINEAR_VIEW])[:, 0]
        return learned

    def decode(self, learned: Array, matrices: Matrices) -> Array:
        learned = learned.astype(np.float64)
        if self.linear:
            learned = learned + self.linear.forward(matrices.xp, matrices[_LINEAR_VIEW])
        return self.scale.decode(learned.clip(*self.bounds), matrices.xp)
