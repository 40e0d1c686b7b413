"""Text as counts of its words and their trigrams, hashed into shared buckets."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from metacleo.sources.values.cells import fold

BUCKETS = 2**14
MAX_CHARACTERS = 2_000  # of one value
_WORD = re.compile(r"\w+|[^\w\s]")
# Thai, Lao, Tibetan, Burmese and Khmer: scripts of letters, with no spaces between words.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff]+")
_PIECE = " "  # starts no word


class Tokens(NamedTuple):
    """A sparse matrix of distinct texts by buckets, in order of text and then of bucket."""

    texts: np.ndarray
    buckets: np.ndarray
    counts: np.ndarray
    zeros: np.ndarray  # one for each text


class Texts(NamedTuple):
    """A text column. Tokens take far more room, so they are made for a batch at a time."""

    distinct: list[str]  # `normalised`
    rows: np.ndarray  # each row's place in `distinct`
    version: int = 2

    def of_rows(self, rows: slice) -> tuple[list[str], np.ndarray]:
        """The distinct texts of some rows, and each row's place among those."""
        needed, places = np.unique(self.rows[rows], return_inverse=True)
        return [self.distinct[place] for place in needed.tolist()], places


def normalised(text: str) -> str:
    return fold(text[:MAX_CHARACTERS])


def tokens_of(texts: list[str], version: int = 2) -> Tokens:
    """Of `normalised` texts. Each distinct word is cut up and hashed once."""
    places: dict[str, int] = {}
    words_of = _WORD.findall if version == 1 else _words
    words, word_counts = _joined(
        [[places.setdefault(word, len(places)) for word in words_of(text)] for text in texts]
    )
    buckets, bucket_counts = _joined([_buckets(word) for word in places])
    sizes = bucket_counts[words]
    shifts = np.cumsum(bucket_counts)[words] - np.cumsum(sizes)
    cells = buckets[np.repeat(shifts, sizes) + np.arange(sizes.sum())]
    cells += np.repeat(np.repeat(np.arange(len(texts)) * BUCKETS, word_counts), sizes)
    cells, counts = np.unique(cells, return_counts=True)
    return Tokens(
        cells // BUCKETS,
        cells & (BUCKETS - 1),
        counts.astype(np.float32),
        np.zeros(len(texts)),
    )


def _words(text: str) -> list[str]:
    """Where no space shows the words, every three letters in a row stand for one."""
    runs = UNSPACED.findall(text)
    pieces = [_PIECE + run[start : start + 3] for run in runs for start in range(len(run))]
    return _WORD.findall(UNSPACED.sub(" ", text) if runs else text) + pieces


@lru_cache(maxsize=2**16)
def _buckets(word: str) -> list[int]:
    if word.startswith(_PIECE):  # three of its bytes would be one letter
        return [crc32(gram.encode()) % BUCKETS for gram in (word, word[:3])]
    padded = f" {word} ".encode(errors="replace")
    grams = [padded, *(padded[start : start + 3] for start in range(len(padded) - 2))]
    return [crc32(gram) % BUCKETS for gram in grams]


def _joined(lists: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    return np.fromiter(chain.from_iterable(lists), np.int64, lengths.sum()), lengths
