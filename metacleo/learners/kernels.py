"""Kernel arithmetic, written so that the heavy steps release the interpreter lock."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

_PANEL = 192
_CELLS_AT_ONCE = 400_000
# Rounds off the Laplace kernel's tip, where a square root would magnify rounding errors.
_TIP = 1e-4


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    squares = (-2 * A) @ B.T
    squares += np.einsum("ij,ij->i", A, A)[:, None]
    squares += np.einsum("ij,ij->i", B, B)
    return np.abs(squares, out=squares)


def distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    squares = squared_distances(A, B)
    squares += _TIP
    return np.sqrt(squares, out=squares)


def typical_distance(X: np.ndarray, manhattan: bool = False) -> float:
    sample = X[:200]
    apart = cdist(sample, sample, "cityblock" if manhattan else "euclidean")
    return float(np.median(apart[apart > 0])) if apart.any() else 1.0


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices of rows whose kernel values stay in the processor's cache."""
    step = max(256, _CELLS_AT_ONCE // columns)
    return (slice(start, start + step) for start in range(0, rows, step))


@dataclass(frozen=True)
class Kernel:
    """Similarity of rows that are already divided by the bandwidth."""

    shape: str

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        if self.shape == "gaussian":
            apart = squared_distances(A, B)
        elif self.shape == "manhattan":
            apart = cdist(A, B, "cityblock").astype(A.dtype, copy=False)
        else:
            apart = distances(A, B)
        np.minimum(apart, 30, out=apart)  # denormal numbers are very slow
        if self.shape == "matern":
            return (1 + apart) * np.exp(-apart)
        return np.exp(np.negative(apart, out=apart), out=apart)


def solve_exactly(
    kernel: Kernel, X: np.ndarray, ridges: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Solve (K + diag(ridges)) a = targets by a Cholesky factorisation in panels.

    SciPy's own holds the interpreter lock and needs all of K; this computes half of it.
    """
    rows = len(X)
    factor = np.zeros((rows, rows), X.dtype)
    for start in range(0, rows, _PANEL):
        end = min(rows, start + _PANEL)
        panel = kernel(X[start:], X[start:end])
        panel -= factor[start:, :start] @ factor[start:end, :start].T
        corner = np.linalg.cholesky(panel[: end - start] + np.diag(ridges[start:end]))
        inverse, _ = linalg.lapack.dtrtri(corner, lower=1)
        factor[start:end, start:end] = corner
        factor[end:, start:end] = panel[end - start :] @ inverse.T.astype(X.dtype)
    return linalg.cho_solve((factor.T, False), targets.astype(X.dtype), check_finite=False)


def solve_on_centres(
    kernel: Kernel, X: np.ndarray, centres: np.ndarray, ridges: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The Nystrom approximation: every row is fitted, but only `centres` carry coefficients."""
    normal = kernel(centres, centres).astype(np.float64) + 1e-3 * np.eye(len(centres))
    moments = np.zeros((len(centres), targets.shape[1]))
    for start in range(0, len(X), 2048):
        block = slice(start, start + 2048)
        scale = ridges[block, None] ** -0.5
        features = kernel(X[block], centres) * scale
        normal += features.T @ features
        moments += features.T @ (targets[block] * scale)
    return np.linalg.solve(normal, moments)
