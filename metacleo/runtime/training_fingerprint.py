"""What a model keeps of its training table, to tell new rows from old and to notice drift."""

from dataclasses import dataclass
from secrets import token_hex
from typing import Self

import numpy as np

from metacleo.columns.five_rows import sorted_summary
from metacleo.columns.row_hashes import row_keys, salted
from metacleo.columns.table import Table

_BINS = 10
_SAMPLE_ROWS = 10_000
_DRIFTED = 0.2  # the population stability index that is commonly taken for a real shift


@dataclass(frozen=True)
class TrainingFingerprint:
    keys: np.ndarray  # a salted 32-bit hash of each distinct row
    salt: np.ndarray  # one text
    edges: np.ndarray  # (numbers, bins - 1): their deciles
    counts: np.ndarray  # (features, bins + 1): rows per bin, the gaps last

    @classmethod
    def of(cls, table: Table, min_rows: int) -> Self:
        """Of a table whose rows are in random or in time order."""
        sample = _sample(table)
        ordered = sorted_summary(sample.numbers, min_rows)
        known = np.count_nonzero(~np.isnan(ordered), axis=0)
        places = np.outer(np.arange(1, _BINS), known) // _BINS
        edges = np.take_along_axis(ordered, places, axis=0).T
        return cls.of_keys(row_keys(table) >> 32, edges, _counts(sample, edges))

    @classmethod
    def of_keys(cls, keys: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> Self:
        salt = np.array(token_hex(16))
        return cls(np.unique(_salted(keys, salt)), salt, edges, counts)

    def has_seen(self, table: Table) -> np.ndarray:
        return np.isin(_salted(row_keys(table) >> 32, self.salt), self.keys)

    def drift(self, table: Table) -> dict[str, float]:
        """The stability index of each column that shifted more than chance explains."""
        old, new = self.counts + 0.5, _counts(_sample(table), self.edges) + 0.5
        noise = 3 * _BINS * (1 / old[0].sum() + 1 / new[0].sum())
        old, new = old / old[0].sum(), new / new[0].sum()
        indices = ((new - old) * np.log(new / old)).sum(axis=1)
        sources = table.feature_sources
        drifted: dict[str, float] = {}
        for feature in np.argsort(-indices, kind="stable"):
            if indices[feature] > _DRIFTED + noise:
                drifted.setdefault(sources[feature], float(indices[feature]))
        return drifted


def _salted(keys: np.ndarray, salt: np.ndarray) -> np.ndarray:
    return salted(keys, str(salt)).astype(np.uint32)


def _sample(table: Table) -> Table:
    return table.take(slice(None, None, 1 + len(table) // _SAMPLE_ROWS))


def _counts(table: Table, edges: np.ndarray) -> np.ndarray:
    # A value equal to an edge has a bin to itself if it fills a decile, as 0 and 1 often do.
    places = sum((table.numbers > edge) * 0.5 + (table.numbers >= edge) * 0.5 for edge in edges.T)
    numbers = np.where(np.isnan(table.numbers), _BINS, places).astype(int)
    codes = np.where(table.codes < 0, _BINS, np.minimum(table.codes, _BINS - 1))
    bins = np.hstack([numbers, codes]) + (_BINS + 1) * np.arange(table.width)
    return np.bincount(bins.ravel(), minlength=(_BINS + 1) * table.width).reshape(table.width, -1)
