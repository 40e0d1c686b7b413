"""How differently an ensemble's members err (Kuncheva and Whitaker 2003)."""

import numpy as np


def diversity(correct: np.ndarray) -> dict[str, float]:
    """Five measures from `correct`, which says for each member and row whether it was right.

    More diverse is higher for disagreement, entropy and Kohavi-Wolpert variance, and lower for
    double fault and Q. A lone member counts as a pair of equal members.
    """
    right = np.asarray(correct, dtype=np.float64)
    if len(right) == 1:
        right = np.repeat(right, 2, axis=0)
    members, rows = right.shape
    together = right @ right.T
    first, second = np.triu_indices(members, k=1)
    both = together[first, second]
    only_first = together[first, first] - both
    only_second = together[second, second] - both
    neither = rows - both - only_first - only_second
    differ = only_first + only_second
    alike, unlike = both * neither, only_first * only_second
    # Q is undefined beside a member that is always right or always wrong. Such a pair counts as
    # independent, unless its members never differ.
    q = np.divide(alike - unlike, alike + unlike, out=1.0 * (differ == 0), where=alike + unlike > 0)
    votes = right.sum(axis=0)
    return {
        "disagreement": float(differ.mean() / rows),
        "double_fault": float(neither.mean() / rows),
        "q_statistic": float(q.mean()),
        "entropy": float(np.minimum(votes, members - votes).mean() / (members // 2)),
        "kohavi_wolpert": float((votes * (members - votes)).mean() / members**2),
    }


def residual_diversity(residuals: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """For amounts, from each member's residuals. More diverse is more ambiguous, less correlated.

    The ambiguity (Krogh and Vedelsby 1995) is the members' variance about their mean, here as a
    share of their mean squared error: what averaging them takes off it.
    """
    products = (residuals * weights) @ residuals.T
    sizes = np.sqrt(np.diag(products)) + 1e-150
    pairs = (products / np.outer(sizes, sizes))[np.triu_indices(len(sizes), k=1)]
    return {
        "ambiguity": float(np.clip(1 - products.mean() / np.mean(sizes**2), 0, 1)),
        "residual_correlation": float(pairs.clip(-1, 1).mean()) if len(pairs) else 1.0,
    }
