"""Predicts what each member of the pool costs on a table of a given shape."""

import numpy as np

from metacleo.learners.views.screening import MOST_CATEGORIES, MOST_NUMBERS
from metacleo.metalearning.experience import Experience
from metacleo.training.shape import Shape

_RIDGE = 0.5
_ROWS = Shape._fields.index("rows")


def size_features(shapes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Logs and their hinges, so that a linear model of them is a power law that may bend."""
    shape = Shape(*np.moveaxis(shapes, -1, 0))
    numbers = np.minimum(shape.numbers, MOST_NUMBERS)
    width = np.log(1 + numbers + np.minimum(shape.categories, MOST_CATEGORIES))
    dense = np.log(1 + numbers + np.minimum(shape.levels, 2048))
    height, classes = np.log(rows), np.log(shape.classes)
    features = [
        height,
        np.maximum(height - np.log(600), 0),
        np.maximum(height - np.log(2400), 0),
        width,
        np.maximum(width - np.log(30), 0),
        np.log(1 + numbers),
        dense,
        np.maximum(dense - np.log(100), 0),
        classes,
        np.maximum(classes - np.log(10), 0),
        np.greater(shape.classes, 2),
        np.log(shape.baseline + 0.01),
    ]
    return np.stack(np.broadcast_arrays(*features), axis=-1)


class CostModel:
    """One ridge regression per member and kind of cost, in seconds of the reference machine.

    `clues` are further features of each past task, such as how long its probes trained.
    """

    def __init__(self, experience: Experience, clues: np.ndarray | None = None) -> None:
        self._caps = np.array([member.definition.max_rows or np.inf for member in experience.pool])
        rows = np.minimum(experience.shapes[:, _ROWS], self._caps[:, None])
        self._tallest = rows.max(axis=1)
        features = _joined(size_features(experience.shapes, rows), clues)
        costs = [experience.fit_seconds, experience.predict_seconds, experience.megabytes]
        targets = np.log(np.stack(costs, axis=-1).swapaxes(0, 1) + 1e-4)
        # Errors on costly fits matter more than errors on instant ones.
        weights = np.clip(experience.fit_seconds.T / 0.1, 0.1, 2)[..., None]
        weights = weights / weights.sum(axis=1, keepdims=True) * rows.shape[1]
        self._centre = (features * weights).mean(axis=1)
        self._level = (targets * weights).mean(axis=1)
        centred = features - self._centre[:, None]
        weighted = (centred * weights).swapaxes(1, 2)
        normal = weighted @ centred + _RIDGE * np.eye(features.shape[-1])
        self._slopes = np.linalg.solve(normal, weighted @ targets)

    def predict(
        self, shape: Shape, clues: np.ndarray | None = None, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """(3, members): seconds per fold, seconds to predict 1,000 rows, and megabytes.

        `rows` gives members a sample in place of all training rows.
        """
        rows = np.minimum(shape.rows if rows is None else rows, self._caps)
        within = np.minimum(rows, self._tallest)
        features = _joined(size_features(np.array(shape), within), clues) - self._centre
        costs = np.exp(self._level + np.einsum("mf,mfc->mc", features, self._slopes)).T
        costs[[0, 2]] *= rows / within  # beyond the tallest past task, in step with the rows
        # A sampled member still predicts every held row.
        costs[0] = np.maximum(costs[0], costs[1] * shape.held_rows / 1000)
        return costs


def _joined(features: np.ndarray, clues: np.ndarray | None) -> np.ndarray:
    if clues is None or not clues.size:
        return features
    return np.concatenate(
        [features, np.broadcast_to(clues, (len(features), *clues.shape))], axis=-1
    )
