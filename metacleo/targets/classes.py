"""The target of a classification: all that the pipeline does differently for classes."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from metacleo.errors import Notice, listed, notice, unknown_name
from metacleo.options import Options, TaskKind
from metacleo.targets.calibration import Calibration
from metacleo.targets.decision import Goal
from metacleo.targets.labels import match_labels
from metacleo.targets.metrics import Scorer
from metacleo.targets.scores import class_shares

_HANDFUL = 5
# A class is rare below this part of an even share: 10% of the rows if there are two classes.
_RARE = 0.2


@dataclass(frozen=True)
class Classes:
    """A task's `y` holds places in `names`, and a prediction has one probability for each."""

    names: np.ndarray  # of the type given
    strays: list[int]  # the classes that are just a few labels, and may be typing mistakes

    kind: ClassVar[TaskKind] = "classification"

    @classmethod
    def of(cls, names: np.ndarray, y: np.ndarray) -> Self:
        """A stray class has a handful of rows, while at least two others are far larger."""
        sizes = np.bincount(y)
        few = sizes <= np.clip(len(y) // 1000, _HANDFUL, 4 * _HANDFUL)
        few[np.argsort(-sizes, kind="stable")[:2]] = False
        stray = few & (sizes <= sizes[~few].mean() / 10)
        return cls(
            names, np.flatnonzero(stray).tolist() if sizes[stray].sum() <= len(y) / 20 else []
        )

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, labels: Any) -> np.ndarray:
        return match_labels(self.names, labels)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """What every fold and sample should hold in its true proportion."""
        return y

    def is_ordinary(self, y: np.ndarray) -> np.ndarray:
        return ~np.isin(y, self.strays)

    def shares(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return class_shares(y, weights, len(self))

    def moments(self, y: np.ndarray, weights: np.ndarray) -> None:
        """Only amounts have them."""

    def baseline_error(self, y: np.ndarray, weights: np.ndarray) -> float:
        """The mean squared residual of a model that knows nothing but the label."""
        shares = self.shares(y, weights)
        return float(1 - shares @ shares)

    def calibration(
        self, shares: np.ndarray, rough: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> Calibration:
        return Calibration.fit(shares, rough, y, weights)

    def goal(self, y: np.ndarray, weights: np.ndarray, options: Options) -> Goal:
        shares, metric, positive = self.shares(y, weights), str(options.metric), None
        counted = self.is_ordinary(np.arange(len(self)))
        real = np.flatnonzero(counted)
        if callable(options.metric):
            metric = "roc_auc"  # for whatever must do without the user's code
        elif metric == "auto" and options.cost_ratio:
            metric = "cost"
        elif metric == "auto":
            has_rare_class = shares[real].min() / shares[real].sum() < _RARE / len(real) - 1e-12
            metric = "balanced_accuracy" if has_rare_class else "accuracy"
        if options.positive is not None:
            if (positive := int(self.encode([options.positive])[0])) < 0:
                raise unknown_name("class", options.positive, self.names.tolist())
        elif len(real) == 2:
            positive = int(real[0] if shares[real[0]] < shares[real[1]] else real[1])
        return Goal(
            Scorer(metric, positive, counted, options.cost_ratio), shares, options.flag_share
        )

    def notices(self, y: np.ndarray) -> list[Notice]:
        if not (strays := self.strays):
            return []
        sizes, names = np.bincount(y), self.names.tolist()
        counts = {names[stray]: sizes[stray] for stray in strays}
        message = (
            f"Some labels have only a handful of rows: {listed(list(counts), counts)}. "
            "If they are typing mistakes, correct them. They stay as classes, but do not change "
            "how the model is judged."
        )
        return [notice("stray_label", message)]
