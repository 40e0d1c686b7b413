"""Prediction intervals.

The graph estimates how far a label may lie below and above its prediction. These two reaches are
scaled by the factor that gave the wanted coverage on the validation rows.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from metacleo.errors import MetaCLEOError

USUAL_COVERAGE = 0.9


@dataclass(frozen=True)
class Conformal:
    coverages: list[float]  # ascending
    factors: list[float]  # so many reaches covered that share of the validation rows
    lowest: float | None  # 0, if no label was negative

    def check(self, coverage: float) -> None:
        if not (isinstance(coverage, float | np.floating) and 0 < coverage < 1):
            raise MetaCLEOError(f"coverage is {coverage!r}, but must be a share such as 0.9.")
        if coverage > self.coverages[-1]:
            warnings.warn(
                f"Too few rows validated the model to vouch for a coverage of {coverage:g}. These "
                f"intervals have {self.coverages[-1]:.4g}, the most that they can show.",
                stacklevel=3,
            )

    def intervals(self, predicted: Any, reaches: Any, coverage: float, xp: Any = np) -> Any:
        """`xp` is numpy, or a tracer."""
        factor = np.interp(coverage, self.coverages, self.factors)
        ends = predicted[:, None] + reaches * np.array([-factor, factor])
        return ends if self.lowest is None else xp.maximum(ends, self.lowest)
