"""The texts of a table's column, for the members that read more of them than their topics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from metacleo.columns.text.terms import terms_of
from metacleo.columns.text.tokens import Tokens

_CHARACTERS_AT_ONCE = 100_000
_MOST_CHARACTERS_KEPT = 6_000_000  # the terms of each take about 20 bytes


@dataclass(frozen=True, eq=False)
class Corpus:
    """A column's distinct texts. Unless they are many, all folds share one count of their terms."""

    texts: list[str]  # `normalised`
    vectors: np.ndarray | None = None  # of each, by a sentence encoder

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(text) for text in self.texts], np.int64)

    @property
    def keeps_terms(self) -> bool:
        return bool(self.lengths.sum() <= _MOST_CHARACTERS_KEPT)

    def terms(self, places: np.ndarray) -> Iterator[Tokens]:
        """Of the texts at `places`, a batch at a time."""
        return map(self._recalled if self.keeps_terms else self._counted, self._batches(places))

    def _batches(self, places: np.ndarray) -> list[np.ndarray]:
        batches = np.cumsum(self.lengths[places]) // _CHARACTERS_AT_ONCE
        return np.split(places, np.flatnonzero(np.diff(batches)) + 1)

    def _counted(self, places: np.ndarray) -> Tokens:
        return terms_of([self.texts[place] for place in places.tolist()])

    def _recalled(self, places: np.ndarray) -> Tokens:
        starts, buckets, counts = self._all_terms
        sizes = starts[places + 1] - starts[places]
        cells = np.repeat(starts[places + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        owners = np.repeat(np.arange(len(places)), sizes)
        return Tokens(owners, buckets[cells], counts[cells], np.zeros(len(places)))

    @cached_property
    def _all_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        parts = [
            (np.bincount(t.texts, minlength=len(t.zeros)), t.buckets.astype(np.int32), t.counts)
            for t in map(self._counted, self._batches(np.arange(len(self.texts))))
        ]
        sizes, buckets, counts = map(np.concatenate, zip(*parts, strict=True))
        return np.r_[0, np.cumsum(sizes)], buckets, counts


@dataclass(frozen=True)
class TextColumn:
    corpus: Corpus
    rows: np.ndarray  # each row's place in it

    @property
    def lengths(self) -> np.ndarray:
        return self.corpus.lengths[self.rows]

    @property
    def vector_width(self) -> int:
        return 0 if self.corpus.vectors is None else self.corpus.vectors.shape[1]

    @property
    def vectors(self) -> np.ndarray | None:
        return None if self.corpus.vectors is None else self.corpus.vectors[self.rows]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[rows])

    def compact(self) -> Self:
        """Without the texts of other rows."""
        needed, places = np.unique(self.rows, return_inverse=True)
        texts = [self.corpus.texts[place] for place in needed.tolist()]
        return type(self)(Corpus(texts, replace(self, rows=needed).vectors), places)

    def by_row(self, step: Callable[[Tokens], np.ndarray]) -> np.ndarray:
        """For each row, what `step` makes of its text's terms."""
        needed, places = np.unique(self.rows, return_inverse=True)
        return np.concatenate([step(terms) for terms in self.corpus.terms(needed)])[places]
