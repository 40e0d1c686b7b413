"""Linear regression with a ridge, whose strength is chosen by leave-one-out error."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from metacleo.graph.operations import Array, Operations
from metacleo.learners.definition import DENSE_VIEWS, Learner, Lesson, Range
from metacleo.learners.signs import fit_with_signs

_STRENGTHS = np.logspace(-3, 4, 15)


@dataclass
class Ridge:
    weights: np.ndarray  # columns x 1
    intercept: float

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray, weights: np.ndarray, caution: float = 1.0) -> Self:
        """By generalised cross-validation, which needs one pass over the rows."""
        means, mean = np.average(X, axis=0, weights=weights), np.average(y, weights=weights)
        normal, moments = np.zeros((len(means),) * 2), np.zeros(len(means))
        for start in range(0, len(X), 8192):
            block, roots = slice(start, start + 8192), np.sqrt(weights[start : start + 8192])
            centred = (X[block] - means) * roots[:, None]
            normal += centred.T @ centred
            moments += centred.T @ ((y[block] - mean) * roots)
        squares, axes = np.linalg.eigh(normal)
        squares, along = squares.clip(0), moments @ axes
        shrunk = squares + _STRENGTHS[:, None]
        left = weights @ np.square(y - mean) - (along**2 * (2 - squares / shrunk) / shrunk).sum(1)
        free = np.maximum(len(y) - 1 - 1.2 * (squares / shrunk).sum(axis=1), 1e-3)
        strength = caution * _STRENGTHS[np.argmin(left.clip(1e-12) / free**2)]
        slopes = axes @ (along / (squares + strength))
        return cls(slopes[:, None], float(mean - means @ slopes))

    def forward(self, xp: Operations, X: Array) -> Array:
        return X.astype(np.float64) @ self.weights + self.intercept


def _fit(lesson: Lesson, *, caution: float) -> Ridge:
    return Ridge.fit(lesson.X, lesson.y, lesson.weights, caution)


RIDGE = Learner(
    partial(fit_with_signs, _fit),
    {"caution": Range(0.1, 10.0, log=True, default=1.0, bounds=(1e-6, 1e6))},
    DENSE_VIEWS,
    max_rows=500_000,
    obeys_directions=True,
    tasks=("regression",),
)
