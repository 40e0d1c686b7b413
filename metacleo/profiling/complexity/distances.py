"""Gower's distance between the rows of filled tables."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from metacleo.columns.table import Table
from metacleo.profiling.sample import indicators

_BLOCK_ROWS = 128
_CACHED_CELLS = 500_000


def blocks(rows: int, size: int = _BLOCK_ROWS) -> Iterator[slice]:
    """Slices that cover `rows`, so that no temporary is as large as the distance matrix."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


class Gower:
    """The mean over columns of |a - b| / range for numbers and [a != b] for categories."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._lowest = table.numbers.min(axis=0)
        spans = table.numbers.max(axis=0) - self._lowest
        self._spans = np.where(spans > 0, spans, 1)
        self._scaled, self._hot = self._prepared(table)

    def matrix(self) -> np.ndarray:
        """The distances between all rows of the table."""
        distances = np.empty((len(self._table), len(self._table)))
        for block in blocks(len(distances)):
            part = self._between(self._scaled[block], self._hot[block], block.start)
            distances[block, block.start :] = part
            distances[block.start :, block] = part.T
        return distances

    def nearest(self, other: Table) -> np.ndarray:
        """For each row of `other`, the nearest row of the table."""
        scaled, hot = self._prepared(other)
        return np.concatenate(
            [self._between(scaled[block], hot[block]).argmin(axis=1) for block in blocks(len(hot))]
        )

    def _prepared(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        scaled = np.ascontiguousarray((table.numbers - self._lowest) / self._spans)
        return scaled, indicators(table).astype(np.float32)

    def _between(self, scaled: np.ndarray, hot: np.ndarray, start: int = 0) -> np.ndarray:
        if self._scaled.size <= _CACHED_CELLS:
            total = cdist(scaled, self._scaled[start:], "cityblock")
        else:  # cdist rereads its second argument for each row, so that one must stay in the cache
            total = cdist(self._scaled[start:], scaled, "cityblock").T.copy()
        if hot.size:
            total += len(self._table.levels) - hot @ self._hot[start:].T
        total /= max(self._table.width, 1)
        return total
