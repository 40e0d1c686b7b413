"""Words in a free text that give the label away, as a note written afterwards has them."""

import re
from collections import Counter

import numpy as np

from metacleo.sources.values.cells import Cells, fold

_WORD = re.compile(r"\w+")
_MOST_WORDS = 4  # that may share the work of naming one class
_PURE = 0.995
_ALL, _NEARLY_ALL, _MUCH = 0.995, 0.9, 0.4


def telling_words(cells: Cells, rows: np.ndarray, y: np.ndarray) -> tuple[bool, str] | None:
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
            for best, _ in Counter(word for of_row in left for word in of_row).most_common(1):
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
