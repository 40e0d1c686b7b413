"""Between a model's answers and the labels.

An answer has a probability for each class, or else one amount. Class codes are whole numbers and
amounts are floats, so `y` tells which it is.
"""

import numpy as np


def are_amounts(y: np.ndarray) -> bool:
    return y.dtype.kind == "f"


def one_hot(y: np.ndarray, n_classes: int) -> np.ndarray:
    return (y[:, None] == np.arange(n_classes)).astype(np.float32)


def right_answers(y: np.ndarray, width: int) -> np.ndarray:
    return y[:, None].astype(np.float32) if are_amounts(y) else one_hot(y, width)


def class_shares(y: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(y, weights, n_classes) / weights.sum()


def mean_answer(y: np.ndarray, weights: np.ndarray, width: int) -> np.ndarray:
    if are_amounts(y):
        return np.array([np.average(y, weights=weights)])
    return class_shares(y, weights, width)


def brier(probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """The mean squared error of the answers."""
    if are_amounts(y):
        return float(weights @ np.square(probabilities[:, 0] - y) / weights.sum())
    squares = np.einsum("rc,rc->r", probabilities, probabilities)
    right = probabilities[np.arange(len(y)), y] * (y >= 0)
    return float(weights @ (squares - 2 * right + 1) / weights.sum())


def residuals(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What was predicted less what was true, for (members, rows, classes)."""
    if are_amounts(y):
        return probabilities - y[:, None].astype(np.float64)
    errors = probabilities.astype(np.float64)
    errors[:, np.arange(len(y)), y] -= 1
    return errors
