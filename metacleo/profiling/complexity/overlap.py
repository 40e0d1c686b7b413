"""The complexity measures of how single columns, or one direction, tell classes apart."""

import numpy as np

_PINV_CUTOFF = 1.5e-8


def fisher_measure(encoded: np.ndarray, y: np.ndarray) -> float:
    """F1: the share of variance within classes, in the column where it is smallest."""
    columns = encoded[:, np.ptp(encoded, axis=0) > 0]
    within = sum(columns[y == code].var(axis=0) * size for code, size in enumerate(np.bincount(y)))
    total = np.maximum(columns.var(axis=0) * len(y), np.finfo(float).tiny)
    return float(np.min(within / total, initial=1))


def directional_ratio(first: np.ndarray, second: np.ndarray) -> float:
    """Fisher's ratio along the best direction between two classes."""
    rows = len(first) + len(second)
    gap = first.mean(axis=0) - second.mean(axis=0)
    spread = np.vstack(
        [
            (part - part.mean(axis=0)) * np.sqrt(len(part) / rows / max(len(part) - 1, 1))
            for part in (first, second)
        ]
    )
    # The covariance is S'S. With few rows SS' is smaller, and has the same eigenvalues.
    wide = rows < len(gap)
    variances, directions = np.linalg.eigh(spread @ spread.T if wide else spread.T @ spread)
    kept = variances > _PINV_CUTOFF * variances[-1]
    along = ((spread @ gap if wide else gap) @ directions)[kept]
    return float(np.sum((along / variances[kept]) ** 2 if wide else along**2 / variances[kept]))


def overlap_measures(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """F2 and F3 of two classes."""
    rows = len(first) + len(second)
    spans = np.ptp(np.vstack([first, second]), axis=0)
    low, high = _overlap(first, second)
    volume = np.prod(np.maximum(high - low, 0)[spans > 0] / spans[spans > 0])
    inside = _inside(first, low, high).sum(axis=0) + _inside(second, low, high).sum(axis=0)
    return volume, inside.min() / rows


def share_left(first: np.ndarray, second: np.ndarray) -> float:
    """F4: the rows that stay when each column in turn, best first, removes those it separates."""
    rows = len(first) + len(second)
    unused = np.ones(first.shape[1], dtype=bool)
    while len(first) and len(second) and unused.any():
        low, high = _overlap(first, second)
        in_first, in_second = _inside(first, low, high), _inside(second, low, high)
        inside = in_first.sum(axis=0, dtype=np.int32) + in_second.sum(axis=0, dtype=np.int32)
        best = np.flatnonzero(unused)[inside[unused].argmin()]
        if inside[best] == len(first) + len(second):
            break
        first, second, unused[best] = first[in_first[:, best]], second[in_second[:, best]], False
    return (len(first) + len(second)) / rows


def _overlap(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (
        np.maximum(first.min(axis=0), second.min(axis=0)),
        np.minimum(first.max(axis=0), second.max(axis=0)),
    )


def _inside(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return (rows >= low) & (rows <= high)
