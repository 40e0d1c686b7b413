"""Kernel ridge regression on one-hot labels: exact on short tables, Nystrom on tall ones."""

from dataclasses import dataclass

import numpy as np

from metacleo.learners.definition import Learner, Lesson, Range
from metacleo.learners.kernels import (
    Kernel,
    row_blocks,
    solve_exactly,
    solve_on_centres,
    typical_distance,
)
from metacleo.learners.views import DENSE_VIEWS
from metacleo.targets.scores import class_shares, one_hot

# Up to this many rows per centre, the exact solution is the cheaper one.
_EXACT_ROWS_PER_CENTRE = 3


@dataclass
class _KernelRidge:
    kernel: Kernel
    scale: float
    centres: np.ndarray
    coefficients: np.ndarray
    shares: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        # Double precision, so that a row's result does not depend on its batch.
        centres = self.centres.astype(np.float64)
        fitted = np.concatenate(
            [
                self.kernel(X[block].astype(np.float64) / self.scale, centres) @ self.coefficients
                for block in row_blocks(len(X), len(centres))
            ]
        )
        fitted += self.shares
        positive = fitted + np.sqrt(fitted**2 + 0.01 * self.shares)  # a smooth floor at zero
        return positive / positive.sum(axis=1, keepdims=True)


def _fit(
    lesson: Lesson, *, shape: str, bandwidth: float, ridge: float, centres: int
) -> _KernelRidge:
    kernel = Kernel(shape)
    scale = bandwidth * typical_distance(lesson.X, manhattan=shape == "manhattan")
    X = lesson.X / np.float32(scale)
    shares = class_shares(lesson.y, lesson.weights, lesson.n_classes)
    targets = one_hot(lesson.y, lesson.n_classes) - shares
    ridges = ridge / lesson.weights
    if len(X) > _EXACT_ROWS_PER_CENTRE * centres:
        coefficients = solve_on_centres(kernel, X, X[:centres], ridges, targets)
        return _KernelRidge(kernel, scale, X[:centres].copy(), coefficients, shares)
    try:
        coefficients = solve_exactly(kernel, X, ridges, targets)
    except np.linalg.LinAlgError:  # single precision was too coarse for this ridge
        coefficients = solve_exactly(kernel, X.astype(np.float64), ridges, targets)
    return _KernelRidge(kernel, scale, X, coefficients.astype(np.float64), shares)


KERNEL_RIDGE = Learner(
    _fit,
    {
        "shape": ("laplace", "manhattan", "matern", "gaussian"),
        "bandwidth": Range(0.15, 8.0, log=True),
        "ridge": Range(0.003, 10.0, log=True),
        "centres": Range(200, 3000, log=True),
    },
    DENSE_VIEWS,
    stores_rows=True,
    max_rows=100_000,
)
