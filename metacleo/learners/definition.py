"""What a learner is: a way to fit, a search space and the views it can use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.learners.rounds import Rounds


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`; whole ones if both ends are whole."""

    low: float
    high: float
    log: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def middle(self) -> float:
        value = (self.low * self.high) ** 0.5 if self.log else (self.low + self.high) / 2
        return round(value) if self.whole else value

    def __contains__(self, value: Any) -> bool:
        allowed = (int,) if self.whole else (int, float)
        return type(value) in allowed and self.low <= value <= self.high


@dataclass(frozen=True)
class Lesson:
    """What one fit learns from. Every class occurs in `y`, and any prefix is a fair sample."""

    X: np.ndarray  # float32 and shared: never write to it
    y: np.ndarray
    weights: np.ndarray  # their mean is 1
    n_classes: int
    categorical: list[int]  # columns of `X` that hold category codes
    seed: int
    rounds: Rounds  # tells an iterative learner how long to go on


class Model(Protocol):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Rough probabilities, which are calibrated afterwards."""


@dataclass(frozen=True)
class Learner:
    """Register one in the entry point group `metacleo.learners`."""

    fit: Callable[..., Model]  # called with a `Lesson` and the parameters as keywords
    space: Mapping[str, Range | tuple[Any, ...]]
    views: tuple[str, ...]
    stores_rows: bool = False
    max_rows: int | None = None  # more would cost out of all proportion
    holds_interpreter: bool = False  # its steps are so small that two threads are slower than one

    def check(self, view: str, params: Mapping[str, Any]) -> None:
        if view not in self.views:
            raise MetaCLEOError(f"The view {view!r} is not one of {self.views}.")
        if set(params) != set(self.space):
            raise MetaCLEOError(f"The parameters are {sorted(params)}, not {sorted(self.space)}.")
        for name, value in params.items():
            if value not in self.space[name]:
                raise MetaCLEOError(f"{name}={value!r} lies outside {self.space[name]}.")
