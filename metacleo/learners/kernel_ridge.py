"""Kernel ridge regression on amounts or one-hot labels, with centres that each sum up some rows.

Where rows may be stored they are the centres, and a short table is solved exactly.
"""

from dataclasses import dataclass

import numpy as np

from metacleo.graph.operations import Array, Operations
from metacleo.learners.definition import BOTH_TASKS, DENSE_VIEWS, Learner, Lesson, Range
from metacleo.learners.kernels import (
    Kernel,
    solve_exactly,
    solve_on_centres,
    squared_distances,
    typical_distance,
)
from metacleo.targets.scores import mean_answer, right_answers

# Up to this many rows per centre, the exact solution is the cheaper one.
_EXACT_ROWS_PER_CENTRE = 3
_CENTRES_AT_ONCE = 256


@dataclass
class KernelRidge:
    kernel: Kernel
    scale: float | np.ndarray  # of all columns, or of each
    centres: np.ndarray
    coefficients: np.ndarray
    shares: np.ndarray  # of the classes, or the mean amount

    def forward(self, xp: Operations, X: Array) -> Array:
        def fit_of(rows: Array) -> Array:
            total = self.shares
            for start in range(0, len(self.centres), _CENTRES_AT_ONCE):
                part = slice(start, start + _CENTRES_AT_ONCE)
                similar = self.kernel.forward(
                    xp, rows, self.centres[part].astype(np.float64), self.centres.dtype
                )
                total = similar @ self.coefficients[part] + total
            return total

        fitted = xp.by_blocks(fit_of, X.astype(np.float64) / self.scale, _CENTRES_AT_ONCE)
        if len(self.shares) == 1:
            return fitted
        positive = fitted + xp.sqrt(fitted * fitted + 0.01 * self.shares)  # a smooth floor at zero
        return positive / positive.sum(axis=1, keepdims=True)


def _fit(
    lesson: Lesson, *, shape: str, bandwidth: float, ridge: float, centres: int
) -> KernelRidge:
    kernel = Kernel(shape)
    scale = bandwidth * typical_distance(lesson.X, manhattan=shape == "manhattan")
    X = lesson.X / np.float32(scale)
    shares = mean_answer(lesson.y, lesson.weights, lesson.n_classes)
    targets = right_answers(lesson.y, lesson.n_classes) - shares
    ridges = ridge / lesson.weights
    if lesson.min_rows > 1 or len(X) > _EXACT_ROWS_PER_CENTRE * centres:
        sample = slice(centres * lesson.min_rows)
        classes = np.zeros(len(X), int) if lesson.of_amounts else lesson.y
        points = group_means(X[sample], classes[sample], lesson.min_rows)
        coefficients = solve_on_centres(kernel, X, points, ridges, targets)
        return KernelRidge(kernel, scale, points, coefficients, shares)
    try:
        coefficients = solve_exactly(kernel, X, ridges, targets)
    except np.linalg.LinAlgError:  # single precision was too coarse for this ridge
        coefficients = solve_exactly(kernel, X.astype(np.float64), ridges, targets)
    return KernelRidge(kernel, scale, X, coefficients.astype(np.float64), shares)


def group_means(X: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """The means of disjoint groups of `size` near rows, of one class wherever it has enough."""
    if size == 1:
        return X.copy()
    means, spare = [], []
    for rows in np.split(np.argsort(y, kind="stable"), np.flatnonzero(np.diff(np.sort(y))) + 1):
        groups, left = _near_groups(X[rows], size)
        means.append(X[rows[groups]].mean(axis=1))
        spare.append(rows[left])
    rest = X[np.concatenate(spare)]
    means.append(rest[_near_groups(rest, size)[0]].mean(axis=1))
    return np.concatenate(means)


def _near_groups(X: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each free row in turn takes its nearest free ones. Also marks those that are left over."""
    taken = np.zeros(len(X), np.float32)
    groups: list[np.ndarray] = []
    for start in range(0, len(X), 256):
        free = start + np.flatnonzero(taken[start : start + 256] == 0)
        for row, apart in zip(free, squared_distances(X[free], X), strict=True):
            if not taken[row] and len(groups) < len(X) // size:
                groups.append((apart + taken).argpartition(size - 1)[:size])
                taken[groups[-1]] = np.inf
    return np.array(groups, int).reshape(-1, size), taken == 0


KERNEL_RIDGE = Learner(
    _fit,
    {
        "shape": ("laplace", "manhattan", "matern", "gaussian"),
        "bandwidth": Range(0.15, 8.0, log=True, default=1.0, bounds=(0.01, 100)),
        "ridge": Range(0.003, 10.0, log=True, default=0.2, bounds=(1e-4, 1e3)),
        "centres": Range(200, 3000, log=True, default=800, bounds=(10, 5000)),
    },
    DENSE_VIEWS,
    max_rows=100_000,
    tasks=BOTH_TASKS,
)
