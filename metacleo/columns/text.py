"""Short text as a few dense features: its words and their trigrams, reduced by SVD."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from metacleo.sources.values.cells import fold

BUCKETS = 2**14
MAX_CHARACTERS = 2_000  # of one value
_SAMPLE = 5_000  # distinct values that the SVD sees
_BATCH = 20_000
_WORD = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True)
class Topics:
    """Latent semantic analysis (Deerwester et al. 1990) of hashed n-grams."""

    weights: np.ndarray  # inverse document frequency by bucket; 0 for one too rare to learn from
    axes: np.ndarray  # buckets x topics

    @classmethod
    def learn(cls, texts: list[str]) -> Self:
        from sklearn.utils.extmath import randomized_svd

        distinct = sorted({fold(text[:MAX_CHARACTERS]) for text in texts})
        counts = _counts(distinct[:: len(distinct) // _SAMPLE + 1])
        frequency = np.bincount(counts.indices, minlength=BUCKETS)
        used = frequency >= min(2, frequency.max())
        weights = (used * (1 + np.log(counts.shape[0] / frequency.clip(1)))).astype(np.float32)
        topics = min(np.clip(len(distinct) // 25, 12, 32), counts.shape[0], used.sum())
        sample = _weighted(counts, weights)[:, used]
        axes = np.zeros((BUCKETS, topics), np.float32)
        axes[used] = randomized_svd(sample, topics, n_iter=3, random_state=0)[2].T
        return cls(weights, axes)

    @property
    def width(self) -> int:
        return self.axes.shape[1] + 1

    def features(self, texts: list[str]) -> np.ndarray:
        """Each text's topics, then its length. A gap is a text without words."""
        features = np.empty((len(texts), self.width))
        for start in range(0, len(texts), _BATCH):
            batch = [fold(text[:MAX_CHARACTERS]) for text in texts[start : start + _BATCH]]
            part = features[start : start + _BATCH]
            part[:, :-1] = _weighted(_counts(batch), self.weights) @ self.axes
            part[:, -1] = np.log1p([len(text) for text in batch])
        return features


def _counts(texts: list[str]) -> csr_array:
    """Texts x buckets. Each distinct word is cut up and hashed once."""
    places: dict[str, int] = {}
    words = [[places.setdefault(word, len(places)) for word in _WORD.findall(t)] for t in texts]
    counts = _tally(words, len(places)) @ _tally([_buckets(word) for word in places], BUCKETS)
    counts.sort_indices()  # so that sums do not depend on the other texts, even in the last digit
    return counts


def _buckets(word: str) -> list[int]:
    padded = f" {word} ".encode(errors="replace")
    grams = [padded, *(padded[start : start + 3] for start in range(len(padded) - 2))]
    return [crc32(gram) % BUCKETS for gram in grams]


def _tally(lists: list[list[int]], width: int) -> csr_array:
    ends = np.cumsum([0, *map(len, lists)])
    places = np.fromiter(chain.from_iterable(lists), np.int64, ends[-1])
    return csr_array((np.ones(len(places), np.float32), places, ends), (len(lists), width))


def _weighted(counts: csr_array, weights: np.ndarray) -> csr_array:
    """`counts` turned, in place, into TF-IDF rows of unit length."""
    values = np.sqrt(counts.data) * weights[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    lengths = np.sqrt(np.bincount(rows, values**2)).clip(1e-9)
    counts.data = (values / lengths[rows]).astype(np.float32)
    return counts
