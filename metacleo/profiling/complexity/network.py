"""The complexity measures of the graph of near rows of one class: Density, ClsCoef and Hubs."""

import numpy as np
from scipy.sparse.linalg import eigsh

from metacleo.profiling.complexity.distances import blocks

_NEAR_SHARE = 0.15
_LANCZOS_FROM = 64  # rows; below this a full decomposition is quicker
_PRODUCT_ROWS = 512


def network_measures(distances: np.ndarray, y: np.ndarray) -> dict[str, float]:
    rows = len(y)
    near = _near_rows(distances)
    ends = wedges = triangles = 0.0
    largest, hub_total = 0.0, 0.0
    # No edge joins two classes, so each class is a smaller graph of its own.
    for code in np.unique(y):
        members = np.flatnonzero(y == code)
        weights = distances[np.ix_(members, members)]
        edges = near[members][:, members]
        edges = (edges | edges.T) & (weights > 0)
        degrees = np.count_nonzero(edges, axis=1)
        ends += degrees.sum()
        wedges += degrees @ (degrees - 1)
        weights *= edges
        if weights.sum(axis=1).max() > largest:  # the row sums bound the eigenvalue
            value, vector = _leading_eigenpair(weights)
            if value > largest:
                largest, hub_total = value, vector.sum() / vector.max()
        del weights
        triangles += _triangles(edges)
    return {
        "Density": 1 - ends / (rows * (rows - 1)),
        "ClsCoef": 1 - 6 * triangles / wedges if wedges else 1.0,
        "Hubs": 1 - hub_total / rows,
    }


def _near_rows(distances: np.ndarray) -> np.ndarray:
    """Which rows are among each row's nearest, itself included; the first wins a tie."""
    count = int(_NEAR_SHARE * len(distances))
    near = np.empty(distances.shape, dtype=bool)
    for block in blocks(len(distances)):
        part = distances[block]
        limits = np.partition(part, count, axis=1)[:, count]
        near[block] = part <= limits[:, None]
        surplus = np.count_nonzero(near[block], axis=1) - count - 1
        for row in np.flatnonzero(surplus):
            tied = (part[row] == limits[row]).nonzero()[0]
            near[block.start + row, tied[-surplus[row] :]] = False
    return near


def _triangles(edges: np.ndarray) -> float:
    """Counts each i < j < k once, which is a sixth of the work of squaring the matrix."""
    upper = np.triu(edges).astype(np.float32)
    total = 0.0
    for middle in blocks(len(upper), _PRODUCT_ROWS):
        closing = upper[: middle.stop, middle.start :] @ upper[middle, middle.start :].T
        total += (closing * upper[: middle.stop, middle]).sum(dtype=np.float64)
    return total


def _leading_eigenpair(weights: np.ndarray) -> tuple[float, np.ndarray]:
    if len(weights) < _LANCZOS_FROM:
        values, vectors = np.linalg.eigh(weights)
    else:
        start = np.ones(len(weights))
        values, vectors = eigsh(weights, k=1, which="LA", v0=start, ncv=12, tol=1e-9, rng=0)
    return values[-1], np.abs(vectors[:, -1])
