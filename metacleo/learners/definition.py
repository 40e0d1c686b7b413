"""What a learner is: a way to fit, a search space and the views it can use.

Worker processes import this, so it must need nothing slower to import than numpy.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.graph.operations import Array, Operations
from metacleo.learners.machine import work_seconds
from metacleo.learners.rounds import Rounds
from metacleo.options import TaskKind
from metacleo.targets.scores import are_amounts

if TYPE_CHECKING:  # a worker process would wait for pandas, which it never uses
    from metacleo.columns.text.text_column import TextColumn

BOTH_TASKS: tuple[TaskKind, ...] = ("classification", "regression")
TREE_VIEWS = ("ordinal", "encoded", "arithmetic", "crossed", "oblique", "rotated")
DENSE_VIEWS = (
    "standard",
    "squashed",
    "quantile",
    "natural",
    "splines",
    "mixed",
    "crossed_splines",
    "whitened",
    "weighted",
    "learned_scales",
    "learned_metric",
)


@dataclass(frozen=True)
class Range:
    """Tuning tries numbers from `low` to `high`; whole ones if both ends are whole."""

    low: float
    high: float
    log: bool = False
    default: float | None = None  # for a recipe that lacks the parameter; else the middle
    bounds: tuple[float, float] | None = None  # what a recipe may hold; else the tuning range

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def middle(self) -> float:
        value = (self.low * self.high) ** 0.5 if self.log else (self.low + self.high) / 2
        return round(value) if self.whole else value

    @property
    def when_absent(self) -> float:
        return self.middle if self.default is None else self.default

    def __contains__(self, value: Any) -> bool:
        allowed = (int,) if self.whole else (int, float)
        low, high = self.bounds or (self.low, self.high)
        return type(value) in allowed and low <= value <= high


@dataclass(frozen=True)
class Lesson:
    """What one fit learns from. Every class occurs in `y`, and any prefix is a fair sample."""

    X: np.ndarray  # float32 and shared: never write to it
    y: np.ndarray  # class codes, or standardised amounts
    weights: np.ndarray  # their mean is 1
    n_classes: int  # 1 for amounts
    categorical: list[int]  # columns of `X` that hold category codes
    seed: int
    rounds: Rounds  # tells an iterative learner how long to go on
    min_rows: int = 1  # whatever the model keeps of `X` must sum up so many rows
    texts: Mapping[str, TextColumn] = field(default_factory=dict)  # of the same rows
    # For each column of `X`, whether the answer must rise (1) or fall (-1) with it, or is free (0).
    directions: np.ndarray | None = None

    @property
    def of_amounts(self) -> bool:
        return are_amounts(self.y)


class Model(Protocol):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Rough probabilities, or one column of amounts. They are calibrated afterwards."""


class Step(Protocol):
    """A model that can be stored as a graph."""

    def forward(self, xp: Operations, X: Array) -> Array:
        """The same as `Model.predict_proba`, by the operations of `xp`."""


def rough_probabilities(
    xp: Operations, model: Any, X: Array, texts: Mapping[str, TextColumn]
) -> Array:
    if getattr(model, "reads_text", False):
        return model.forward(xp, X, texts)
    if hasattr(model, "forward"):
        return model.forward(xp, X)
    return xp.external(model, "predict_proba", X)


@dataclass(frozen=True)
class Learner:
    """Register one in the entry point group `metacleo.learners`."""

    fit: Callable[..., Model | Step]  # called with a `Lesson` and the parameters as keywords
    space: Mapping[str, Range | tuple[Any, ...]]
    views: tuple[str, ...]
    stores_rows: bool = False
    max_rows: int | None = None  # more would cost out of all proportion
    holds_interpreter: bool = False  # its steps are so small that two threads are slower than one
    keeps_class_means: bool = False  # those of a tiny class would be its rows
    obeys_directions: bool = False  # a lesson's; the answer is the second class's, or the amount
    revision: int = 1  # raise it when results change, so that the stored ones no longer count
    tasks: tuple[TaskKind, ...] = ("classification",)

    def check(self, view: str, params: Mapping[str, Any]) -> None:
        if view not in self.views:
            raise MetaCLEOError(f"The view {view!r} is not one of {self.views}.")
        for name, value in params.items():
            if name not in self.space:
                raise unknown_name("parameter", name, self.space)
            if value not in self.space[name]:
                raise MetaCLEOError(f"{name}={value!r} lies outside {self.space[name]}.")

    def with_defaults(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """So that a recipe outlives a new parameter. The default of choices is the first."""
        defaults = {
            name: space.when_absent if isinstance(space, Range) else space[0]
            for name, space in self.space.items()
        }
        return defaults | dict(params)


def timed_fit(
    fit: Callable[..., Model | Step], lesson: Lesson, params: Mapping[str, Any]
) -> tuple[Model | Step, Rounds, float]:
    """The model, how its rounds went, and the processor time."""
    start = work_seconds()
    model = fit(lesson, **params)
    lesson.rounds.validation = None  # not worth sending back
    return model, lesson.rounds, work_seconds() - start
