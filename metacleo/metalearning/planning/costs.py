"""Predicts what each member of the pool costs on a table of a given shape."""

import numpy as np

from metacleo.learners.views.screening import MOST_CATEGORIES, MOST_NUMBERS
from metacleo.metalearning.planning.past_results import Fits, PastResults
from metacleo.metalearning.planning.task_model import TaskModel
from metacleo.training.shape import Shape

_RIDGE = 0.5
_MOST_CLASSES = 100
_BYTES_PER_CELL = 24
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


def _errors(fits: Fits, expected: np.ndarray) -> np.ndarray:
    """Of the log seconds. A fit's machine is unknown, so only its members' ratios count."""
    errors = np.log(fits.results.fit_seconds + 1e-4) - expected
    errors = np.where(fits.measured, errors, np.nan)
    return np.clip(errors - np.nanmedian(errors, axis=1, keepdims=True), -2, 2)


class CostModel:
    """A ridge regression on sizes and clues, corrected by its errors on similar past tasks."""

    def __init__(self, past_results: PastResults, shape: Shape, task_model: TaskModel) -> None:
        self._shape = shape
        self._caps = np.array(
            [member.definition.max_rows or np.inf for member in past_results.pool]
        )
        rows = past_results.shapes[:, _ROWS]
        self._tallest = rows.max()
        sizes = size_features(past_results.shapes, rows)
        features = np.hstack([sizes, task_model.clues[1 : 1 + len(rows)]])
        costs = [past_results.fit_seconds, past_results.predict_seconds, past_results.megabytes]
        targets = np.log(np.hstack(costs, dtype=np.float64) + 1e-4)
        # Errors on costly tasks matter more than errors on instant ones.
        weights = np.clip(past_results.fit_seconds.mean(axis=1) / 0.08, 0.15, 1.5)
        centre, level = (np.average(values, 0, weights) for values in (features, targets))
        centred = features - centre
        weighted = centred.T * weights
        normal = weighted @ centred + _RIDGE * np.eye(len(centre))
        slopes = np.linalg.solve(normal, weighted @ targets)
        errors = targets - level - centred @ slopes
        # Half the variance turns the median of a log-normal cost into its mean.
        level += task_model.task_weights @ errors + np.average(errors**2, 0, weights) / 2
        if fits := past_results.fits:
            shapes, members = fits.results.shapes, slice(len(past_results.pool))
            fit_sizes = size_features(shapes, shapes[:, _ROWS])
            fit_features = np.hstack([fit_sizes, task_model.clues[1 + len(rows) :]])
            expected = level[members] + (fit_features - centre) @ slopes[:, members]
            level[members] += task_model.correction(errors[:, members], _errors(fits, expected))
        by_size, by_clue = np.split(slopes, [sizes.shape[1]])
        self._level = (level + task_model.clues[0] @ by_clue - centre @ slopes).reshape(3, -1)
        self._slopes = by_size.reshape(-1, *self._level.shape)

    def predict(self, rows: np.ndarray | None = None) -> np.ndarray:
        """(3, members): reference seconds per fold and to predict 1,000 rows, and megabytes.

        `rows` gives members a sample in place of all training rows.
        """
        rows = np.full(len(self._caps), self._shape.rows) if rows is None else rows
        within = np.minimum(rows, self._tallest)
        classes = min(self._shape.classes, _MOST_CLASSES)
        features = size_features(np.array(self._shape._replace(classes=classes)), within)
        costs = np.exp(self._level + np.einsum("mf,fcm->cm", features, self._slopes))
        # Beyond the tallest past task, in step with the rows that the learner takes.
        costs[[0, 2]] *= np.minimum(rows, self._caps) / np.minimum(within, self._caps)
        # Few past tasks have more classes. Each costs its share, and at least a number per row.
        costs *= self._shape.classes / classes
        cells = np.minimum(rows, self._caps) * self._shape.classes
        costs[2] = np.maximum(costs[2], cells * _BYTES_PER_CELL / 1e6)
        # A sampled member still predicts every held row.
        costs[0] = np.maximum(costs[0], costs[1] * self._shape.held_rows / 1000)
        return costs
