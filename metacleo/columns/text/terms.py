"""Text as counts of its terms: words, pairs of words and runs of characters, each hashed.

These are far finer than the tokens behind topics. Like a parser's, their answers must never change.
"""

import numpy as np

from metacleo.columns.text.tokens import Tokens

BUCKETS = 2**20
FIRST_RUN = BUCKETS // 2  # words and their pairs lie below, runs of characters from here on
_SHIFT = np.uint64(64 - 19)
_LONGEST_RUN = 4
_FACTOR, _MIXER = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(64, _FACTOR))
_IDEOGRAPHS = (0x3040, 0x9FFF)  # Chinese and Japanese, in which each stands for a word


def terms_of(texts: list[str]) -> Tokens:
    """Of `normalised` texts."""
    padded = [f" {text} " if text else " " for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4")
    owners = np.repeat(np.arange(len(texts)) * BUCKETS, list(map(len, padded)))
    starts, words = _words(points)
    cells = [
        *_runs(words, owners[starts], 1, 2),
        *_runs(points.astype(np.uint64), owners + FIRST_RUN, 2, _LONGEST_RUN),
    ]
    found, counts = np.unique(np.concatenate(cells), return_counts=True)
    return Tokens(
        found // BUCKETS, found & (BUCKETS - 1), counts.astype(np.float32), np.zeros(len(texts))
    )


def _words(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each word starts, and its hash. A mark of punctuation is a word too."""
    joins = np.strings.isalnum(points.view("<U1"))
    joins &= (points < _IDEOGRAPHS[0]) | (points > _IDEOGRAPHS[1])
    shown = np.flatnonzero(points != ord(" "))
    firsts = np.flatnonzero(~(joins[shown] & joins[shown - 1]))
    places = np.arange(len(shown)) - np.repeat(firsts, np.diff(firsts, append=len(shown)))
    return shown[firsts], np.add.reduceat(points[shown] * _POWERS[places % len(_POWERS)], firsts)


def _runs(items: np.ndarray, owners: np.ndarray, shortest: int, longest: int) -> list[np.ndarray]:
    """For each length, the cell of every run of so many items within one text."""
    cells, hashes = [], np.ones(len(items) + 1, np.uint64)
    for length in range(1, longest + 1):
        hashes = (hashes[:-1] + items[length - 1 :]) * _MIXER
        hashes ^= hashes >> np.uint64(32)
        if length >= shortest:
            first = owners[: len(hashes)]
            buckets = (hashes * _MIXER >> _SHIFT).astype(np.int64)
            cells.append((first + buckets)[first == owners[length - 1 :]])
    return cells
