"""Fusion by the rows on which the members said most nearly the same."""

from functools import reduce
from operator import add

import numpy as np

from metacleo.ensembles.fusion.base import Fusion, at_most, break_ties, tally
from metacleo.graph.operations import NUMPY, Array, Operations

_NEIGHBORS = 5
_MOST_ROWS = 2_000
_MOST_DIMENSIONS = 64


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
        self._points = self._project(NUMPY, probabilities[:, rows])
        self._y, self._weights = y[rows], weights[rows]

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        half_norms = np.square(self._points).sum(axis=1) / 2

        def votes(points: Array) -> Array:
            nearest = xp.top_k(points @ self._points.T - half_norms, min(_NEIGHBORS, len(self._y)))
            labels, weights = xp.lookup(self._y, nearest), xp.lookup(self._weights, nearest)
            return tally(labels, probabilities.shape[2], weights)

        points = self._project(xp, probabilities)
        return break_ties(xp.by_blocks(votes, points, 4 * len(self._y)), probabilities)

    def _project(self, xp: Operations, probabilities: Array) -> Array:
        # On whole numbers the products are exact, so a row's neighbours never depend on its batch.
        parts = (
            (xp.rint(member * 10_000).astype(np.float32) @ axes).astype(np.float64)
            for member, axes in zip(probabilities, self._axes, strict=True)
        )
        return reduce(add, parts)
