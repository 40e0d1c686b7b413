"""Whether one feature alone tells the classes apart almost perfectly."""

import numpy as np
import pandas as pd

# The balanced accuracy that counts as almost perfect. An easy task's best category can come
# close, so more is asked of it than of a column with one value per class, as a stale copy has.
_AS_COPY = 0.965
_AS_RANGES = 0.98
_AS_CATEGORIES = 0.99


def separates(values: np.ndarray, y: np.ndarray, ordered: bool, evidence: float) -> bool:
    """`evidence` is the log odds against a perfect separation by chance."""
    y = pd.factorize(y)[0]
    classes = y.max() + 1
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    levels = codes.max() + 1
    least = _AS_COPY if levels <= classes else _AS_CATEGORIES
    if levels <= len(y) / 5 and _score_by_value(codes, y) >= least:
        return True
    cuts_by_chance = classes * np.log(len(y))
    return bool(
        ordered and evidence > 2 * cuts_by_chance and _score_by_range(values, y) >= _AS_RANGES
    )


def _score_by_value(codes: np.ndarray, y: np.ndarray) -> float:
    """Each row is given the class that is most typical of the other rows with its value."""
    sizes = np.bincount(y)
    counts = np.zeros((codes.max() + 1, len(sizes)))
    np.add.at(counts, (codes, y), 1)
    shares = counts / sizes
    second, best = np.sort(shares, axis=1)[:, -2:].T[:, :, None]
    right = (counts - 1) / sizes > np.where(shares == best, second, best)
    return float(((counts * right).sum(axis=0) / sizes).mean())


def _score_by_range(values: np.ndarray, y: np.ndarray) -> float:
    """Each row is given the class of its range, with one range more than there are classes."""
    from sklearn.tree import DecisionTreeClassifier

    ranks = pd.factorize(values, sort=True)[0][:, None]  # gaps come first
    sizes = np.bincount(y)
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=len(sizes) + 1)
    right = tree.fit(ranks, y, sample_weight=1 / sizes[y]).predict(ranks) == y
    return float((np.bincount(y, right) / sizes).mean())
