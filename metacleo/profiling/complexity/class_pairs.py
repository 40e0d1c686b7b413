"""The complexity measures that are averaged over pairs of classes: F1v, F2 to F4, L1 to L3."""

import numpy as np

from metacleo.profiling.complexity.linear_svm import hyperplane
from metacleo.profiling.complexity.overlap import directional_ratio, overlap_measures, share_left

MOST_PAIRS = 5000  # all the pairs of 100 classes


def class_pairs(classes: int, most: int = MOST_PAIRS) -> np.ndarray:
    """Every pair of classes or, of more than `most`, a seeded draw that uses classes evenly."""
    if classes * (classes - 1) // 2 <= most:
        return np.column_stack(np.triu_indices(classes, 1))
    circle = np.random.default_rng(0).permutation(classes)
    lap, place = np.divmod(np.arange(most), classes)
    return np.column_stack([circle[place], circle[(place + lap + 1) % classes]])


def pair_measures(
    encoded: np.ndarray,
    synthetic: np.ndarray,
    y: np.ndarray,
    numeric: int,
    pairs: np.ndarray,
    most_rows: int | None = None,
) -> dict[str, float]:
    """Means over `pairs`. The first `numeric` columns are numbers, the others 0/1.

    With `most_rows`, the costly measures see only that many leading rows of each pair.
    """
    values = []
    for first, second in pairs:
        rows = np.flatnonzero((y == first) | (y == second))
        real, is_first = encoded[rows], y[rows] == first
        overlaps = overlap_measures(real[is_first], real[~is_first])
        # ECoL scales no column if one is constant in the pair, and we give its values.
        scaled = numeric if np.ptp(real[:, :numeric], axis=0).all() else 0
        rows, real, is_first = rows[:most_rows], real[:most_rows], is_first[:most_rows]
        sides = real[is_first], real[~is_first]
        linear = _linearity(real, synthetic[rows], np.where(is_first, 1, -1), scaled)
        values.append([directional_ratio(*sides), *overlaps, share_left(*sides), *linear])
    ratio, f2, f3, f4, distance, l2, l3 = np.mean(values, axis=0)
    return {
        "F1v": 1 / (1 + ratio),
        "F2": f2,
        "F3": f3,
        "F4": f4,
        "L1": distance / (1 + distance),
        "L2": l2,
        "L3": l3,
    }


def _linearity(
    real: np.ndarray, synthetic: np.ndarray, signs: np.ndarray, scaled: int
) -> tuple[float, float, float]:
    """A linear SVM's mean error distance, and its error rates on real and synthetic rows."""
    centre, scales = real.mean(axis=0), np.ones(real.shape[1])
    deviations = real[:, :scaled].std(axis=0, ddof=1)
    scales[:scaled] = np.where(deviations > 0, deviations, 1)
    real, synthetic = (real - centre) / scales, (synthetic - centre) / scales
    weights, intercept = hyperplane(real, signs)
    decisions = real @ weights + intercept
    wrong = (decisions > 0) != (signs > 0)
    synthetic_wrong = (synthetic @ weights + intercept > 0) != (signs > 0)
    return np.abs(decisions[wrong]).sum() / len(real), wrong.mean(), synthetic_wrong.mean()
