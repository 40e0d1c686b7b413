"""Takes the bias out of predicted amounts, such as that of a model of their logarithm."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.graph.operations import NUMPY, Array, Operations

_SLOPE_VARIANCE = 0.04  # before any rows are seen


@dataclass(frozen=True)
class LinearCalibration:
    """Gives predictions the labels' mean. Its slope cannot turn chance patterns upside down."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        if len(y) < 2:
            return cls()
        shares, said = weights / weights.sum(), rough[:, 0].astype(np.float64)
        mean, said_mean, lowest = shares @ y, shares @ said, y.min()
        # What a logarithm loses is a factor, which is Duan's smearing.
        slope = float(np.clip((mean - lowest) / max(said_mean - lowest, 1e-9), 1, 3))
        centred = said - said_mean
        if (variance := shares @ np.square(centred)) > 1e-12:
            # A few huge values make the least-squares slope unsure, and then it counts less.
            pulls = shares * centred * (y - mean - slope * centred) / variance
            trust = _SLOPE_VARIANCE / (_SLOPE_VARIANCE + pulls @ pulls)
            slope = max(0.0, slope + float(trust * pulls.sum()))
        return cls(slope, float(mean - slope * said_mean))

    def tempered(self, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """Later rows change nothing: their level says little of the level after them."""
        return self

    def __call__(self, rough: np.ndarray) -> np.ndarray:
        return self.forward(NUMPY, rough)

    def forward(self, xp: Operations, rough: Array) -> Array:
        return rough.astype(np.float64) * self.slope + self.intercept
