"""Distances, kernels, and the ridge problems on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from metacleo.graph.operations import NUMPY, Array, Operations

# Rounds off the Laplace kernel's tip, where a square root would magnify rounding errors.
_TIP = 1e-4


def squared_distances(A: Array, B: np.ndarray, xp: Operations = NUMPY) -> Array:
    squares = A @ (-2 * B.T)
    squares += xp.square(A).sum(axis=1, keepdims=True)
    squares += np.square(B).sum(axis=1)
    return xp.abs(squares)


def distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_distances(A, B) + _TIP)


def typical_distance(X: np.ndarray, manhattan: bool = False) -> float:
    sample = X[:200]
    apart = cdist(sample, sample, "cityblock" if manhattan else "euclidean")
    return float(np.median(apart[apart > 0])) if apart.any() else 1.0


@dataclass(frozen=True)
class Kernel:
    """Similarity of rows that are already divided by the bandwidth."""

    shape: str

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return self.forward(NUMPY, A, B, A.dtype)

    def forward(self, xp: Operations, A: Array, B: np.ndarray, dtype: Any = np.float32) -> Array:
        """Only distances need double precision, and ONNX Runtime's exp is 20 times slower in it."""
        apart = xp.manhattan(A, B) if self.shape == "manhattan" else squared_distances(A, B, xp)
        apart = apart.astype(dtype, copy=False)
        if self.shape in ("laplace", "matern"):
            apart += _TIP
            apart = xp.sqrt(apart)
        apart = xp.minimum(apart, 30)  # denormal numbers are very slow
        return (1 + apart) * xp.exp(-apart) if self.shape == "matern" else xp.exp(-apart)


def solve_exactly(
    kernel: Kernel, X: np.ndarray, ridges: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Solve (K + diag(ridges)) a = targets."""
    matrix = kernel(X, X)
    matrix[np.diag_indices(len(X))] += ridges
    factor = linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, targets.astype(X.dtype), check_finite=False)


def solve_on_centres(
    kernel: Kernel,
    X: np.ndarray,
    centres: np.ndarray,
    ridges: np.ndarray,
    targets: np.ndarray,
    jitter: float = 1e-3,
) -> np.ndarray:
    """The Nystrom approximation: every row is fitted, but only `centres` carry coefficients."""
    normal = kernel(centres, centres).astype(np.float64) + jitter * np.eye(len(centres))
    moments = np.zeros((len(centres), targets.shape[1]))
    for start in range(0, len(X), 2048):
        block = slice(start, start + 2048)
        scale = ridges[block, None] ** -0.5
        features = kernel(X[block], centres) * scale
        normal += features.T @ features
        moments += features.T @ (targets[block] * scale)
    return np.linalg.solve(normal, moments)
