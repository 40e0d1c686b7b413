"""The target of a regression: all that the pipeline does differently for an amount."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.stats import kurtosis, skew

from metacleo.columns.five_rows import MIN_ROWS, sorted_summary
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.options import Options, TaskKind
from metacleo.targets.amount_decision import AmountGoal
from metacleo.targets.amount_labels import read_amounts
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.calibration import LinearCalibration
from metacleo.targets.scale import Scale
from metacleo.targets.strata import strata_of

_KNEES = (10, 3, 1, 0.3)  # in typical distances from the origin
_FEW_ROWS, _MOST_OF_THE_ERROR = 5, 0.8
_MOST_SKEW, _MOST_KURTOSIS = 1.2, 5.0


@dataclass(frozen=True)
class Amounts:
    """A task's `y` holds amounts on `scale`, and a prediction is one column on that scale."""

    scale: Scale
    is_signed: bool  # whether any label was negative

    kind: ClassVar[TaskKind] = "regression"
    names: ClassVar[np.ndarray] = np.empty(0)  # of classes

    @classmethod
    def of(cls, amounts: np.ndarray, weights: np.ndarray, metric: object = "auto") -> Self:
        """On the scale where a small squared error serves the metric."""
        is_signed = bool(amounts.min() < 0)
        if is_signed and metric in ("rmsle", "poisson"):
            raise MetaCLEOError(
                f"The metric {metric} needs a label that is never negative, but this one has "
                f"values such as {amounts.min():g}. Choose rmse or mae."
            )
        if metric == "mae":
            return cls(_without_long_tails(amounts, weights), is_signed)
        return cls(Scale.of(amounts, weights, knee=1.0 if metric == "rmsle" else None), is_signed)

    def __len__(self) -> int:
        return 1

    def encode(self, labels: Any) -> np.ndarray:
        """NaN for a row with no label."""
        return self.scale.encode(read_amounts(labels))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return strata_of(y)

    def is_ordinary(self, y: np.ndarray) -> np.ndarray:
        return np.ones(len(y), bool)

    def shares(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of classes, so there are none."""
        return np.empty(0)

    def moments(self, y: np.ndarray, weights: np.ndarray) -> tuple[float, float, int]:
        """The mean and the standard deviation in the label's own unit, and the rows."""
        plain = Scale.of(self.scale.decode(y), weights)
        return plain.centre, plain.spread, len(y)

    def baseline_error(self, y: np.ndarray, weights: np.ndarray) -> float:
        return float(np.cov(y, aweights=weights, ddof=0))

    def calibration(
        self, shares: np.ndarray, rough: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> LinearCalibration:
        return LinearCalibration.fit(rough, y, weights)

    def goal(self, y: np.ndarray, weights: np.ndarray, options: Options) -> AmountGoal:
        metric = "rmse" if callable(options.metric) or options.metric == "auto" else options.metric
        return AmountGoal(AmountScorer(metric, self.scale, self.is_signed))

    def notices(self, y: np.ndarray) -> list[Notice]:
        """Warns of extreme labels. `y` is on `scale`, which for a robust metric has none."""
        squares = np.sort(np.square(y - np.median(y)))[::-1]
        most = min(_FEW_ROWS, len(y) // 100)
        count = int(np.searchsorted(np.cumsum(squares), _MOST_OF_THE_ERROR * squares.sum())) + 1
        message = (
            f"The {count} most extreme of {len(y):,} labels make up most of the squared error, so "
            "the score is unsure and they pull all predictions. If they are mistakes, correct "
            "them. If typical rows matter more, choose the metric mae."
        )
        return [notice("huge_labels", message)] if count <= most else []


def _without_long_tails(amounts: np.ndarray, weights: np.ndarray) -> Scale:
    """The mildest log scale without long tails: there the mean is near the median."""
    ordered = np.nan_to_num(sorted_summary(amounts[:, None], MIN_ROWS)[:, 0])
    origin = float(ordered[len(ordered) // 2]) if amounts.min() < 0 else 0.0
    apart, scale = np.abs(ordered - origin), Scale.of(amounts, weights)
    for knee in _KNEES if np.ptp(ordered) else ():
        scaled = scale.encode(amounts)
        if skew(scaled) < _MOST_SKEW and kurtosis(scaled) < _MOST_KURTOSIS:
            break
        scale = Scale.of(amounts, weights, origin, knee * float(np.median(apart[apart > 0])))
    return scale
