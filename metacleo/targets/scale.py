"""The scale on which amounts are learned, and the way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.graph.operations import NUMPY, Array, Operations


@dataclass(frozen=True)
class Scale:
    """Standardises amounts. With a `knee`, distances from `origin` beyond it count by their log."""

    origin: float = 0.0
    knee: float | None = None
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(
        cls, values: np.ndarray, weights: np.ndarray, origin: float = 0.0, knee: float | None = None
    ) -> Self:
        bent = cls(origin, knee).encode(values)
        centre = float(np.average(bent, weights=weights))
        spread = float(np.average(np.square(bent - centre), weights=weights)) ** 0.5
        return cls(origin, knee, centre, spread if np.ptp(bent) else 1.0)

    def encode(self, values: np.ndarray) -> np.ndarray:
        if self.knee:
            values = np.sign(apart := values - self.origin) * np.log1p(np.abs(apart) / self.knee)
        return (values - self.centre) / self.spread

    def decode(self, scaled: Array, xp: Operations = NUMPY) -> Array:
        values = scaled.astype(np.float64) * self.spread + self.centre
        if not self.knee:
            return values
        above, below = (xp.exp(side.clip(0, 200)) for side in (values, 0 - values))
        return (above - below) * self.knee + self.origin
