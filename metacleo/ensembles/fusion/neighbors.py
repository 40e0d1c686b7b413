"""Fusion by the rows on which the members said most nearly the same."""

import numpy as np

from metacleo.ensembles.fusion.base import Fusion, at_most, break_ties, tally

_NEIGHBORS = 5
_MOST_ROWS = 2_000
_MOST_DIMENSIONS = 64
_BATCH = 64  # rows whose distances fit the processor's cache


class NearestNeighbors(Fusion):
    """A vote of the five nearest rows, in the space of all the members' probabilities.

    It remembers at most 2,000 rows, and projects a space of over 64 dimensions at random.
    """

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        members, _, classes = probabilities.shape
        width = members * classes
        if width <= _MOST_DIMENSIONS:
            axes = np.eye(width)
        else:
            axes = np.random.default_rng(0).choice([-1, 1], (width, _MOST_DIMENSIONS))
        self._axes = axes.astype(np.float32).reshape(members, classes, -1)
        rows = at_most(_MOST_ROWS, weights)
        self._points = self._project(probabilities[:, rows])
        self._y, self._weights = y[rows], weights[rows]

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        points = self._project(probabilities)
        half_norms = np.square(self._points).sum(axis=1) / 2
        nearest = np.empty((min(_NEIGHBORS, len(self._y)), len(points)), dtype=np.intp)
        for start in range(0, len(points), _BATCH):
            closeness = points[start : start + _BATCH] @ self._points.T
            closeness -= half_norms
            for found in nearest[:, start : start + _BATCH]:
                found[:] = closeness.argmax(axis=1)
                closeness[np.arange(len(found)), found] = -np.inf
        votes = tally(self._y[nearest], probabilities.shape[2], self._weights[nearest])
        return break_ties(votes, probabilities)

    def _project(self, probabilities: np.ndarray) -> np.ndarray:
        # On whole numbers the products are exact, so a row's neighbours never depend on its batch.
        points = np.zeros((probabilities.shape[1], self._axes.shape[2]))
        for member, axes in zip(probabilities, self._axes, strict=True):
            points += np.rint(member * 10_000).astype(np.float32) @ axes
        return points
