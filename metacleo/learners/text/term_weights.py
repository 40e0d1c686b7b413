"""TF-IDF of the terms of a table's texts, and linear scores of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any, Self

import numpy as np

from metacleo.columns.text.terms import BUCKETS, FIRST_RUN
from metacleo.columns.text.text_column import TextColumn
from metacleo.columns.text.tokens import Tokens
from metacleo.graph.operations import NUMPY, Array, Operations

TextColumns = Mapping[str, TextColumn]

_WORD_WEIGHT = 1.5  # a text has fewer words than runs of characters
_WORDS_PER_SHARED_PLACE = 8
_VECTOR_WEIGHT = 1.0
_MOST_TERMS = 60_000
_MOST_WEIGHTS = 1_000_000  # terms times classes
_MOST_CHARACTERS = 8_000_000  # a fit holds about 100 bytes for each
_TINY = 1e-12


def row_sizes(texts: TextColumns, count: int, width: int = 0) -> np.ndarray:
    """In characters, with `width` numbers beside the texts. Three numbers cost as much as one."""
    width += sum(column.vector_width for column in texts.values())
    return sum((column.lengths for column in texts.values()), np.full(count, width / 3))


def rows_within_memory(texts: TextColumns, count: int, width: int = 0) -> int:
    sizes = np.cumsum(row_sizes(texts, count, width))
    return max(1, int(np.searchsorted(sizes, _MOST_CHARACTERS, "right")))


def _with_vectors(xp: Operations, texts: TextColumns, beside: Array) -> Array:
    vectors = [v * _VECTOR_WEIGHT for column in texts.values() if (v := column.vectors) is not None]
    return xp.hstack([*vectors, beside])


@dataclass(frozen=True)
class TermWeights:
    """The terms of one column that enough rows have. Rarer words may share places."""

    buckets: np.ndarray
    # Inverse document frequency: 0 for all that is ignored, then of `buckets` and shared places.
    idf: np.ndarray

    @classmethod
    def learn(cls, column: TextColumn, min_rows: int, most: int, keeps_rare: bool) -> Self:
        rows = np.zeros(BUCKETS, np.int32)
        for terms in column.corpus.terms(column.rows):
            np.add.at(rows, terms.buckets, np.int32(1))
        common = np.flatnonzero(rows >= min_rows)
        buckets = np.sort(common[np.argsort(-rows[common], kind="stable")[:most]])
        idf = 1 + np.log(len(column.rows) / rows[buckets])
        idf[buckets < FIRST_RUN] *= _WORD_WEIGHT
        rare_words = rows[:FIRST_RUN].sum() - rows[buckets[buckets < FIRST_RUN]].sum()
        shared = min(rare_words // _WORDS_PER_SHARED_PLACE, most // 4) * keeps_rare
        rarest = _WORD_WEIGHT * (1 + np.log(max(1, len(column.rows) / min_rows)))
        weights = cls(buckets, np.r_[0, idf, np.full(shared, rarest)].astype(np.float16))
        return weights._without_rare_places(column, min_rows) if shared else weights

    def _without_rare_places(self, column: TextColumn, min_rows: int) -> Self:
        matrix = self.matrix(column)
        matrix.sum_duplicates()
        rows = np.bincount(matrix.indices, minlength=len(self.idf))
        return replace(self, idf=self.idf * (rows >= min_rows))

    def forward(self, xp: Operations, terms: Tokens) -> tuple[Array, Array]:
        """Each term's place, and its value."""
        places = xp.place_among(self.buckets, terms.buckets, BUCKETS)
        if shared := len(self.idf) - (first := 1 + len(self.buckets)):
            among = xp.floor(terms.buckets.astype(np.float64) * (shared / FIRST_RUN))
            is_rare_word = (places == 0) & (terms.buckets < FIRST_RUN)
            places = xp.where(is_rare_word, first + among.astype(places.dtype), places)
        return places, xp.sqrt(terms.counts.astype(np.float64)) * xp.lookup(self.idf, places)

    def matrix(self, column: TextColumn) -> Any:
        from scipy import sparse

        batches = []
        for terms in column.corpus.terms(column.rows):
            places, values = self.forward(NUMPY, terms)
            starts = np.searchsorted(terms.texts, np.arange(len(terms.zeros) + 1))
            cells = values, places, starts.astype(np.int32)
            batches.append(sparse.csr_array(cells, (len(terms.zeros), len(self.idf))))
            batches[-1].eliminate_zeros()
        return sparse.vstack(batches, "csr")


@dataclass(frozen=True)
class TfIdf:
    """All text columns side by side, in rows of unit length."""

    columns: dict[str, TermWeights]

    @classmethod
    def learn(
        cls, texts: TextColumns, min_rows: int, n_classes: int, keeps_rare: bool = False
    ) -> Self:
        most = min(_MOST_TERMS, _MOST_WEIGHTS // n_classes) // max(1, len(texts))
        return cls(
            {name: TermWeights.learn(texts[name], min_rows, most, keeps_rare) for name in texts}
        )

    def matrix(self, texts: TextColumns, beside: np.ndarray) -> Any:
        """The terms, then the vectors of a sentence encoder, then the columns of `beside`."""
        from scipy import sparse
        from sklearn.preprocessing import normalize

        blocks = [weights.matrix(texts[name]) for name, weights in self.columns.items()]
        blocks = [normalize(sparse.hstack(blocks, "csr"), copy=False)] if blocks else []
        return sparse.hstack(
            [*blocks, sparse.csr_array(_with_vectors(NUMPY, texts, beside))], "csr", np.float64
        )

    def scores(self, weights: np.ndarray, intercepts: np.ndarray) -> TextScores:
        """From a weight for each column of a `matrix` and each score."""
        ends = np.cumsum([len(one.idf) for one in self.columns.values()], dtype=int)
        *of_columns, beside = np.split(weights, ends)
        return TextScores(
            self, [part.astype(np.float16) for part in of_columns], beside, intercepts
        )


@dataclass(frozen=True)
class TextScores:
    tf_idf: TfIdf
    weights: list[np.ndarray]  # for each text column, in half precision to keep models small
    weights_beside: np.ndarray
    intercepts: np.ndarray

    def forward(self, xp: Operations, texts: TextColumns, beside: Array) -> Array:
        def sums(column: TermWeights, weights: np.ndarray, terms: Tokens) -> Array:
            places, values = column.forward(xp, terms)
            squares = xp.sum_by_owner(values * values, terms.texts, terms.zeros)
            products = xp.sparse_product(values, terms.texts, places, weights, terms.zeros)
            return xp.column_stack([squares, products])

        beside = _with_vectors(xp, texts, beside)
        scores = beside.astype(np.float64) @ self.weights_beside + self.intercepts
        if not self.weights:
            return scores
        columns = zip(self.tf_idf.columns.items(), self.weights, strict=True)
        totals = reduce(add, (texts[name].by_row(partial(sums, c, w)) for (name, c), w in columns))
        return scores + totals[:, 1:] / xp.sqrt(totals[:, :1] + _TINY)
