"""A Gaussian process: each column's scale and the noise are those that make the labels likeliest.

They are found on a few hundred rows. All rows are then fitted, as by kernel ridge regression.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from metacleo.learners.definition import BOTH_TASKS, DENSE_VIEWS, Learner, Lesson, Range
from metacleo.learners.kernel_ridge import KernelRidge, group_means
from metacleo.learners.kernels import Kernel, solve_on_centres, squared_distances, typical_distance
from metacleo.targets.scores import mean_answer, right_answers

_STEPS = 18
_MOST_OUTPUTS = 8
_MUCH_NOISE = 0.05  # beside the signal's variance
_SCALE_PRIOR = 0.5  # the precision of a column's log scale about the mean of all
_JITTER = 0.35  # of the distance between neighbouring centres


def _loss(values: np.ndarray, X: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The negated log likelihood and its gradient, with the signal's variance at its best."""
    noise, logs = np.exp(values[0]), values[1:]
    scaled = X * np.exp(logs)
    apart = np.sqrt(squared_distances(scaled, scaled))
    decay = np.exp(-np.minimum(apart, 30))
    matrix = (1 + apart) * decay
    matrix[np.diag_indices(len(X))] += noise
    factor = lapack.dpotrf(matrix.T, overwrite_a=True)[0]
    volume = 2 * np.log(np.diag(factor)).sum()
    solved = lapack.dpotrs(factor, targets)[0]
    inverse = lapack.dpotri(factor, overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    misfit = np.vdot(solved, targets) + 1e-12
    pull = inverse - solved @ solved.T * (len(X) / misfit)
    by_noise = noise * np.trace(pull)
    pull *= decay
    by_logs = 2 * (np.vecdot(scaled.T, (pull @ scaled).T) - pull.sum(axis=1) @ np.square(scaled))
    unusual = logs - logs.mean()
    loss = len(X) * np.log(misfit) + volume + _SCALE_PRIOR * unusual @ unusual
    return loss / len(X), np.r_[by_noise, by_logs + 2 * _SCALE_PRIOR * unusual] / len(X)


def _scales_and_noise(X: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
    X, start = X - X.mean(axis=0, dtype=np.float64), -np.log(typical_distance(X))
    found = minimize(
        _loss,
        np.r_[np.log(0.1), np.full(X.shape[1], start)],
        (X, targets[:, :_MOST_OUTPUTS].astype(np.float64)),
        method="L-BFGS-B",
        jac=True,
        bounds=[(np.log(1e-5), np.log(30))] + [(start - 6, start + 4)] * X.shape[1],
        options={"maxfun": _STEPS, "maxiter": _STEPS, "ftol": 3e-4},
    ).x
    return np.exp(found[1:]), float(np.exp(found[0]))


def _centres(X: np.ndarray, count: int, lesson: Lesson) -> np.ndarray:
    """Means of a few rows. Where those are too few, random points near them make up the rest."""
    sample = X[: count * lesson.min_rows]
    means = group_means(sample, np.zeros(len(sample), int), lesson.min_rows)
    if (missing := min(count, len(X)) - len(means)) <= 0 or len(means) < 8:
        return means
    rng, own = np.random.default_rng(lesson.seed), np.arange(missing) % len(means)
    near = np.argsort(squared_distances(means, means), axis=1)[own, 1:8]
    steps = rng.normal(0, _JITTER / 1.5, (*near.shape, 1)) * (means[near] - means[own, None])
    return np.vstack([means, means[own] + steps.sum(axis=1)])


def _fit(lesson: Lesson, *, rows: int, centres: int, shape: str) -> KernelRidge:
    mean = mean_answer(lesson.y, lesson.weights, lesson.n_classes)
    targets = right_answers(lesson.y, lesson.n_classes) - mean
    scales, noise = _scales_and_noise(lesson.X[:rows], targets[:rows].clip(-5, 5))
    X, kernel = lesson.X * scales, Kernel(shape)
    # Only a nearly exact fit needs double precision, in which predicting is far slower.
    dtype, jitter = (np.float32, 1e-3) if noise > _MUCH_NOISE else (np.float64, 1e-6)
    X = X.astype(dtype)
    points = _centres(X, centres, lesson).astype(dtype)
    coefficients = solve_on_centres(kernel, X, points, noise / lesson.weights, targets, jitter)
    return KernelRidge(kernel, 1 / scales, points, coefficients, mean)


GAUSSIAN_PROCESS = Learner(
    _fit,
    {
        "rows": Range(200, 1000, log=True, default=400, bounds=(10, 3000)),
        "centres": Range(200, 1500, log=True, default=600, bounds=(10, 5000)),
        "shape": ("matern", "laplace"),
    },
    DENSE_VIEWS,
    max_rows=100_000,
    tasks=BOTH_TASKS,
)
