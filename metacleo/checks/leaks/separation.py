"""Whether one column alone tells the classes apart, by its values, ranges or words."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from metacleo.sources.values.cells import Cells, fold

# The balanced accuracy that counts as almost perfect. It is lowest for a column with one value per
# class, such as an outdated copy of the label, since an honest column seldom has that form.
_AS_COPY = 0.965
_AS_RANGES = 0.98
_AS_CATEGORIES = 0.99

_WORD = re.compile(r"\w+")
_MOST_WORDS = 4  # that together may stand for one class
_PURE = 0.995  # of a word's rows are in one class
_ALL, _NEARLY_ALL, _MUCH = 0.995, 0.9, 0.4  # of a class's rows have such a word


def separates(values: np.ndarray, y: np.ndarray, ordered: bool, log_odds: float) -> bool:
    """`log_odds` are those against a perfect separation by chance."""
    y = pd.factorize(y)[0]
    classes = y.max() + 1
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    levels = codes.max() + 1
    least = _AS_COPY if levels <= classes else _AS_CATEGORIES
    if levels <= len(y) / 5 and _score_by_value(codes, y) >= least:
        return True
    cuts_by_chance = classes * np.log(len(y))
    return bool(
        ordered and log_odds > 2 * cuts_by_chance and _score_by_range(values, y) >= _AS_RANGES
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


def recodes_label(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether values and classes pair off one to one. Gaps may count as a value, or be ignored."""
    classes = np.count_nonzero(np.bincount(y))
    codes = pd.factorize(values)[0] + 1
    if codes.max() > classes:
        return False
    pairs = np.bincount(codes * (y.max() + 1) + y, minlength=(codes.max() + 1) * (y.max() + 1))
    met = pairs.reshape(codes.max() + 1, -1) > 0
    if codes.max() == classes and (codes > 0).sum() >= 20:
        met = met[1:]
    return bool(met.sum() == met.any(axis=0).sum() == met.any(axis=1).sum() == classes)


def words_of_one_class(cells: Cells, rows: np.ndarray, y: np.ndarray) -> tuple[bool, str] | None:
    """Whether a leak is certain, and the reason, if a few words each occur in just one class."""
    labels, sizes = y[rows], np.bincount(y[rows])
    words = [set(_WORD.findall(fold(cells.texts[place][-2000:]))) for place in cells.rows[rows]]
    overall = Counter(word for of_row in words for word in of_row)
    covered = {}
    for label in np.flatnonzero(sizes >= 10):
        own = [of_row for of_row, other in zip(words, labels, strict=True) if other == label]
        counts = Counter(word for of_row in own for word in of_row)
        fewest = max(10, len(own) / 10)
        pure = {w for w, n in counts.items() if n >= fewest and n >= _PURE * overall[w]}
        left = [of_row & pure for of_row in own]
        for _ in range(_MOST_WORDS):
            # Sorted, since the order of a set of texts differs from process to process.
            ordered = (word for of_row in left for word in sorted(of_row))
            for best, _ in Counter(ordered).most_common(1):
                left = [of_row for of_row in left if best not in of_row]
        covered[label] = 1 - len(left) / len(own)
    if len(covered) < 2:
        return None
    # One class may be told by the lack of any such word.
    least = sorted(covered.values())[1]
    if least >= _ALL:
        return True, "holds the label in its text: a few words each stand for one class"
    if least >= (_MUCH if len(covered) == 2 else _NEARLY_ALL):
        return False, "has a few words that occur in one class only, and in much of it"
    return None
