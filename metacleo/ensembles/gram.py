"""Weighted averages of members by arithmetic: weights w have the Brier score w'Gw."""

import numpy as np

from metacleo.targets.scores import residuals

_STEPS = 40
_SPREAD = 30.0
_CELLS_AT_ONCE = 2_000_000


def residual_gram(probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """G, the mean products of the members' residuals, from (members, rows, classes)."""
    members, rows, classes = probabilities.shape
    gram = np.zeros((members, members))
    step = max(1, _CELLS_AT_ONCE // (members * classes))
    for start in range(0, rows, step):
        block = slice(start, start + step)
        errors = residuals(probabilities[:, block], y[block])
        errors *= np.sqrt(weights[block])[:, None]
        flat = errors.reshape(members, -1)
        gram += flat @ flat.T
    return gram / weights.sum()


def greedy_weights(gram: np.ndarray) -> np.ndarray:
    """Caruana's ensemble selection: add the member that helps most, with replacement.

    `gram` may be a stack of matrices, which are all solved at once.
    """
    stack = gram.reshape(-1, *gram.shape[-2:])
    each = np.arange(len(stack))
    own = np.diagonal(stack, axis1=1, axis2=2)
    counts, overlap = np.zeros(own.shape), np.zeros(own.shape)
    for _ in range(_STEPS):
        chosen = np.argmin(2 * overlap + own, axis=1)
        counts[each, chosen] += 1
        overlap += stack[each, chosen]
    return (counts / _STEPS).reshape(gram.shape[:-1])


def spread_weights(gram: np.ndarray, rows: np.ndarray | float) -> np.ndarray:
    """Greedy weights that are spread over more members the fewer rows they were measured on."""
    best = np.diagonal(gram, axis1=-2, axis2=-1).min(axis=-1)
    penalty = _SPREAD * np.sqrt(best) / rows
    return greedy_weights(gram + np.multiply.outer(penalty, np.eye(gram.shape[-1])))


def brier_of(weights: np.ndarray, gram: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...ij,...j->...", weights, gram, weights)
