"""Between probabilities and labels."""

import numpy as np


def one_hot(y: np.ndarray, n_classes: int) -> np.ndarray:
    return (y[:, None] == np.arange(n_classes)).astype(np.float32)


def class_shares(y: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(y, weights, n_classes) / weights.sum()


def brier(probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    squares = np.einsum("rc,rc->r", probabilities, probabilities)
    right = probabilities[np.arange(len(y)), y] * (y >= 0)
    return float(weights @ (squares - 2 * right + 1) / weights.sum())


def residuals(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What was predicted less what was true, for (members, rows, classes)."""
    errors = probabilities.astype(np.float64)
    errors[:, np.arange(len(y)), y] -= 1
    return errors
