"""Short text as a few dense features: latent semantic analysis (Deerwester et al. 1990)."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.columns.text.tokens import BUCKETS, Texts, Tokens, normalised, tokens_of
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.sources.values.cells import Cells

_SAMPLE = 5_000  # distinct values that the SVD sees
_BATCH = 20_000


@dataclass(frozen=True)
class Topics:
    """Rows are hashed with their topics, so numpy and the graph must agree to the last bit.

    Both add in the same order, and a product of two single-precision numbers is exact in double.
    """

    weights: np.ndarray  # inverse document frequency by bucket; 0 for one too rare to learn from
    axes: np.ndarray  # buckets x topics, in the precision in which to add

    @classmethod
    def learn(cls, cells: Cells, min_rows: int) -> Self:
        from scipy.sparse import csr_array
        from sklearn.utils.extmath import randomized_svd

        rows: Counter[str] = Counter()
        for text, count in zip(cells.texts, cells.counts.tolist(), strict=True):
            rows[normalised(text)] += count
        sample = sorted(rows)[:: len(rows) // _SAMPLE + 1]
        tokens = tokens_of(sample)
        frequency = np.bincount(tokens.buckets, minlength=BUCKETS)
        in_rows = np.bincount(
            tokens.buckets, np.array([rows[t] for t in sample])[tokens.texts], BUCKETS
        )
        used = (frequency >= min(2, frequency.max())) & (in_rows >= min_rows)
        weights = (used * (1 + np.log(len(sample) / frequency.clip(1)))).astype(np.float32)
        topics = min(np.clip(len(rows) // 25, 12, 32), len(sample), used.sum())
        axes = np.zeros((BUCKETS, max(1, topics)))
        if topics:
            values = _tf_idf(NUMPY, tokens, weights)
            matrix = csr_array((values, (tokens.texts, tokens.buckets)), (len(sample), BUCKETS))
            axes[used] = randomized_svd(matrix[:, used], topics, n_iter=3, random_state=0)[2].T
        return cls(weights, axes)

    def forward(self, xp: Operations, tokens: Tokens) -> Array:
        """Each text's topics. A gap is a text without words."""
        used = self.weights > 0
        # Most buckets are unused, and share one row of zeros.
        axes = np.vstack([np.zeros_like(self.axes[:1]), self.axes[used]])
        places = xp.lookup(np.cumsum(used, dtype=np.int32) * used, tokens.buckets)
        values = _tf_idf(xp, tokens, self.weights).astype(axes.dtype)
        topics = xp.sparse_product(values, tokens.texts, places, axes, tokens.zeros)
        return topics.astype(np.float32)

    def of(self, texts: Texts) -> np.ndarray:
        """Each row's topics."""
        batches = (texts.distinct[i : i + _BATCH] for i in range(0, len(texts.distinct), _BATCH))
        topics = [self.forward(NUMPY, tokens_of(batch, texts.version)) for batch in batches]
        return np.vstack(topics)[texts.rows]


def _tf_idf(xp: Operations, tokens: Tokens, weights: np.ndarray) -> Array:
    """The values of the tokens' matrix, with rows of unit length."""
    roots = xp.sqrt(tokens.counts.astype(np.float64)).astype(np.float32)
    values = roots * xp.lookup(weights, tokens.buckets)
    squares = xp.sum_by_owner(values * values, tokens.texts, tokens.zeros)
    return (values / xp.lookup(xp.maximum(xp.sqrt(squares), 1e-9), tokens.texts)).astype(np.float32)
