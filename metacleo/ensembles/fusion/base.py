"""What every fusion method is, and the arithmetic that several of them share."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

_TIE_BREAK = 1e-9


class Fusion(ABC):
    """Turns members' probabilities, shaped (members, rows, classes), into one answer per row.

    A subclass fills in `_supports`. If it learns, it also sets `trained` and fills in `_fit`.
    """

    trained: ClassVar[bool] = False

    def fit(
        self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
    ) -> Self:
        """Learn from predictions for rows that the members were not fitted on."""
        relative = np.ones(len(y)) if weights is None else weights / weights.mean()
        self._fit(probabilities, y, relative)
        return self

    def fuse(self, probabilities: np.ndarray) -> np.ndarray:
        """Supports, shaped (rows, classes), that sum to 1. The largest is the method's label."""
        supports = self._supports(probabilities)
        return supports / supports.sum(axis=1, keepdims=True, dtype=np.float64)

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:  # noqa: B027
        """Weights have mean 1. Some classes may have no row."""

    @abstractmethod
    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        """Non-negative scores on any scale, at least one of them positive in each row."""


def tally(votes: np.ndarray, classes: int, worth: np.ndarray | float = 1.0) -> np.ndarray:
    """The worth of the votes for each class, shaped (rows, classes), from (voters, rows)."""
    rows = votes.shape[1]
    cells = (votes + classes * np.arange(rows)).ravel()
    worth = np.broadcast_to(worth, votes.shape).ravel()
    return np.bincount(cells, worth, rows * classes).reshape(rows, classes)


def break_ties(scores: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Let the members' mean decide a tie, so that no class gains from its place in the order."""
    return scores + _TIE_BREAK * probabilities.mean(axis=0, dtype=np.float64)


def class_averager(y: np.ndarray, weights: np.ndarray, classes: int) -> csr_array:
    """The matrix whose product with (rows, values) holds each class's weighted mean."""
    counted = np.flatnonzero(weights)
    shares = weights[counted] / np.bincount(y, weights)[y[counted]]
    return csr_array((shares, (y[counted], counted)), shape=(classes, len(y)))


def from_logs(logs: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Supports from their logarithms; a class that had no rows to learn from gets none."""
    logs = np.where(present, logs, -np.inf)
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def at_most(count: int, weights: np.ndarray) -> np.ndarray:
    """Evenly spaced rows that carry weight, to bound a method's cost."""
    rows = np.flatnonzero(weights)
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)]
