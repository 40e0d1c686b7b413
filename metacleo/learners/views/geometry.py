"""Linear maps that stretch the directions in which the label changes."""

import numpy as np
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor
from sklearn.utils.extmath import randomized_svd

from metacleo.columns.table import Table
from metacleo.graph.operations import Array, Operations
from metacleo.learners.kernels import Kernel, distances, solve_exactly, typical_distance
from metacleo.learners.views.encoder import SAMPLE_ROWS, Encoder, Supervision

_MOST_COMPONENTS = 96


class _LinearMap(Encoder):
    means: np.ndarray
    mapping: np.ndarray  # a matrix, or one factor per column

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        sample = blocks[0][:SAMPLE_ROWS]
        self.means = sample.mean(axis=0, dtype=np.float64)
        centred = sample - self.means.astype(np.float32)
        self.mapping = self._mapping(centred, labels).astype(np.float64)

    def _mapping(self, X: np.ndarray, labels: Supervision) -> np.ndarray:
        raise NotImplementedError

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        centred = blocks[0] - self.means
        return centred * self.mapping if self.mapping.ndim == 1 else centred @ self.mapping


def _principal_axes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading mean squares of X, largest first, and their directions as columns."""
    if X.shape[1] > 2 * _MOST_COMPONENTS:
        _, singular, axes = randomized_svd(X, _MOST_COMPONENTS, n_iter=2, random_state=0)
        return singular**2 / len(X) + 1e-12, axes.T
    X = X.astype(np.float64)
    squares, axes = np.linalg.eigh(X.T @ X / len(X))
    leading = slice(-1, -_MOST_COMPONENTS - 1, -1)
    return np.maximum(squares[leading], 1e-12), axes[:, leading]


def _unit_size(mapping: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The mapping, rescaled so that it leaves the table's overall spread as it was."""
    mapped = X * mapping if mapping.ndim == 1 else X @ mapping
    return mapping * np.sqrt((np.square(X).sum() + 1e-12) / (np.square(mapped).sum() + 1e-12))


class Components(_LinearMap):
    def __init__(self, whiten: bool) -> None:
        self.whiten = whiten

    def _mapping(self, X: np.ndarray, labels: Supervision) -> np.ndarray:
        variances, axes = _principal_axes(X)
        # Fewer rows per column estimate the small variances worse.
        floor = variances.mean() * min(0.5, (X.shape[1] / len(X)) ** 3 + 1e-6)
        return axes / np.sqrt(variances + floor) if self.whiten else axes


class Discriminants(_LinearMap):
    """The directions in which a ridge regression finds the label."""

    def _mapping(self, X: np.ndarray, labels: Supervision) -> np.ndarray:
        variances, axes = _principal_axes(X)
        targets = labels.answers(len(X))
        shrunk = variances + variances.mean() * X.shape[1] / len(X)
        scaled = axes / np.sqrt(shrunk)
        directions, _, _ = np.linalg.svd(scaled.T @ (X.T @ targets), full_matrices=False)
        return np.hstack(
            [scaled @ directions[:, : np.clip(labels.n_classes - 1, 1, 12)], axes[:, :3]]
        )


class ForestScales(_LinearMap):
    """Each column times the root of its importance to a small forest."""

    def _mapping(self, X: np.ndarray, labels: Supervision) -> np.ndarray:
        X = X[:3000]
        y = labels.answers(len(X))[:, 0] if labels.of_amounts else labels.y[: len(X)]
        state = np.random.RandomState(labels.seed)
        tried = max(1, round(X.shape[1] ** 0.75))
        leaf = int(np.clip(len(X) // (20 * labels.n_classes), 2, 12))
        make = ExtraTreeRegressor if labels.of_amounts else ExtraTreeClassifier
        tree = make(max_features=tried, min_samples_leaf=leaf, random_state=state)
        importances = sum(tree.fit(X, y, check_input=False).feature_importances_ for _ in range(16))
        return _unit_size(np.sqrt((importances + 1e-6) / (X.var(axis=0) + 0.05)), X)


class LearnedMetric(_LinearMap):
    """Stretches space along a kernel model's gradients, then fits that model again.

    These are the recursive feature machines of Radhakrishnan et al. (Science, 2024).
    """

    _ROWS, _PROBES, _ROUNDS, _OUTPUTS = 1200, 400, 2, 6

    def __init__(self, diagonal: bool) -> None:
        self.diagonal = diagonal

    def _mapping(self, X: np.ndarray, labels: Supervision) -> np.ndarray:
        X, targets = X[: self._ROWS], labels.answers(self._ROWS)
        targets -= targets.mean(axis=0)
        if labels.n_classes == 2:
            targets = targets[:, 1:]
        elif labels.n_classes > self._OUTPUTS:
            rng = np.random.default_rng(labels.seed)
            targets = targets @ rng.standard_normal((labels.n_classes, self._OUTPUTS), np.float32)
        mapped = X
        mapping = np.ones(X.shape[1]) if self.diagonal else np.eye(X.shape[1], dtype=np.float32)
        for _ in range(self._ROUNDS):
            gradients = self._gradients(mapped, targets)
            if self.diagonal:
                squares = np.square(gradients * mapping).mean(axis=0)
                mapping = _unit_size(np.sqrt(squares + 1e-3 * squares.mean() + 1e-12), X)
                mapped = X * mapping.astype(np.float32)
            else:
                squares, axes = _principal_axes(gradients @ mapping.T)
                mapping = _unit_size(axes * squares**0.35, X).astype(np.float32)
                mapped = X @ mapping
        return mapping

    def _gradients(self, X: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """One row per probe and output: the gradient of a Laplace kernel ridge model there."""
        X = X / np.float32(2 * typical_distance(X))
        coefficients = solve_exactly(Kernel("laplace"), X, np.full(len(X), 0.1), targets)
        probes = X[: self._PROBES]
        apart = distances(probes, X)
        pull = np.exp(-apart) / apart
        np.fill_diagonal(pull, 0)
        return np.concatenate(
            [
                pull @ (X * output[:, None]) - probes * (pull @ output)[:, None]
                for output in coefficients.T
            ]
        )
