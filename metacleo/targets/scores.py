"""Between scores, probabilities and labels."""

import numpy as np


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities from a score per class, or from one score for the second of two classes."""
    if scores.ndim == 1:
        second = 0.5 + 0.5 * np.tanh(0.5 * scores)
        return np.column_stack([1 - second, second])
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def one_hot(y: np.ndarray, n_classes: int) -> np.ndarray:
    return (y[:, None] == np.arange(n_classes)).astype(np.float32)


def class_shares(y: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(y, weights, n_classes) / weights.sum()


def brier(probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    squares = np.einsum("rc,rc->r", probabilities, probabilities)
    right = probabilities[np.arange(len(y)), y] * (y >= 0)
    return float(weights @ (squares - 2 * right + 1) / weights.sum())
