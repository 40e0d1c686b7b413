"""What every fusion method is, and the arithmetic that several of them share."""

from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.options import TaskKind

_TIE_BREAK = 1e-9


class Fusion:
    """Turns members' probabilities, shaped (members, rows, classes), into one answer per row.

    A subclass fills in `forward`, or else `_supports` and is then stored as a pickle. If it
    learns, it also sets `trained` and fills in `_fit`.
    """

    trained: ClassVar[bool] = False
    tasks: ClassVar[tuple[TaskKind, ...]] = ("classification",)

    def fit(
        self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
    ) -> Self:
        """Learn from predictions for rows that the members were not fitted on."""
        relative = np.ones(len(y)) if weights is None else weights / weights.mean()
        self._fit(probabilities, y, relative)
        return self

    def fuse(self, probabilities: Array, xp: Operations = NUMPY) -> Array:
        """Supports, shaped (rows, classes), that sum to 1. The largest is the method's label."""
        supports = self.forward(xp, probabilities)
        if supports.shape[1] == 1:  # an amount
            return supports.astype(np.float64)
        return supports / supports.sum(axis=1, keepdims=True, dtype=np.float64)

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Weights have mean 1. Some classes may have no row."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        """Non-negative scores on any scale, at least one of them positive in each row."""
        return xp.external(self, "_supports", probabilities)

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        """The same as `forward`, with numpy alone."""
        raise NotImplementedError("A fusion method needs `forward` or `_supports`.")


def tally(votes: Array, classes: int, weights: Array | None = None) -> Array:
    """The weights of the votes for each class, shaped (rows, classes), from (rows, voters)."""
    cast = (votes[:, :, None] == np.arange(classes)).astype(np.float64)
    return (cast if weights is None else cast * weights[:, :, None]).sum(axis=1)


def votes_of(xp: Operations, probabilities: Array) -> Array:
    """Each member's class, shaped (rows, members)."""
    return xp.column_stack([member.argmax(axis=1) for member in probabilities])


def break_ties(scores: Array, probabilities: Array) -> Array:
    """Let the members' mean decide a tie, so that no class gains from its place in the order."""
    return scores + _TIE_BREAK * probabilities.mean(axis=0, dtype=np.float64)


def class_averager(y: np.ndarray, weights: np.ndarray, classes: int) -> csr_array:
    """The matrix whose product with (rows, values) holds each class's weighted mean."""
    counted = np.flatnonzero(weights)
    shares = weights[counted] / np.bincount(y, weights)[y[counted]]
    return csr_array((shares, (y[counted], counted)), shape=(classes, len(y)))


def from_logs(xp: Operations, logs: Array, present: np.ndarray) -> Array:
    """Supports from their logarithms; a class that had no rows to learn from gets none."""
    return xp.softmax(xp.where(present, logs, -np.inf))


def at_most(count: int, weights: np.ndarray) -> np.ndarray:
    """Evenly spaced rows that carry weight, to bound a method's cost."""
    rows = np.flatnonzero(weights)
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)]
