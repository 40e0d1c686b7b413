"""Blocks made of a table's numbers."""

import numpy as np
from scipy.special import ndtri

from metacleo.columns.table import Table
from metacleo.learners.views.encoder import SAMPLE_ROWS, Encoder, Supervision

LARGEST = 1e30  # safely inside single precision
_KNOTS = 128


def _filled(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers with each gap set to its column's median, and those medians."""
    known = np.count_nonzero(~np.isnan(numbers), axis=0)
    medians = np.nan_to_num(np.sort(numbers, axis=0)[known // 2, np.arange(len(known))])
    return np.where(np.isnan(numbers), medians, numbers), medians


class Centred(Encoder):
    """Less the median, so that single precision still tells large, close values apart."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        _, self.medians = _filled(table.numbers[:1000])

    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        centred = np.empty(table.numbers.shape, np.float32)
        with np.errstate(over="ignore"):
            np.subtract(table.numbers, self.medians, out=centred, casting="same_kind")
        return np.clip(centred, -LARGEST, LARGEST, out=centred)


class ZScores(Encoder):
    """With `one_scale`, columns keep their relative sizes, as pixels and spectra should."""

    def __init__(self, one_scale: bool = False) -> None:
        self.one_scale = one_scale

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        filled, self.medians = _filled(table.numbers[:SAMPLE_ROWS].clip(-LARGEST, LARGEST))
        self.means, spreads = filled.mean(axis=0), filled.std(axis=0)
        if self.one_scale and len(spreads):
            spreads[:] = np.sqrt(np.mean(spreads**2))
        self.spreads = np.where(spreads > 1e-12 * np.abs(self.means), spreads, np.inf)

    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        scores = np.where(np.isnan(table.numbers), self.medians, table.numbers)
        scores -= self.means
        with np.errstate(over="ignore"):
            scores /= self.spreads
        return np.clip(scores, -20, 20, out=scores)


class SoftlyClipped(Encoder):
    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        (scores,) = blocks
        return scores / np.sqrt(1 + (scores / 3) ** 2)


class Ranks(Encoder):
    """Each number's place among the training rows, from 0 to 1; a gap takes the median's."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        filled, self.medians = _filled(table.numbers[:SAMPLE_ROWS])
        places = (np.arange(_KNOTS) + 0.5) / _KNOTS
        quantiles = np.sort(filled, axis=0)[(places * len(filled)).astype(int)].T
        self.knots = [
            (column, (column.searchsorted(column) + column.searchsorted(column, "right")) / 2)
            for column in np.ascontiguousarray(quantiles)
        ]

    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(table.numbers), self.medians, table.numbers)
        ranks = np.empty(filled.shape, np.float32)
        for column, (values, places) in enumerate(self.knots):
            ranks[:, column] = np.interp(filled[:, column], values, places)
        return ranks / _KNOTS


class NormalScores(Encoder):
    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        return ndtri(blocks[0])


class Ramps(Encoder):
    """Piecewise-linear steps over each number's ranks: a linear model of them can bend."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        ranks = blocks[0][:2000]
        width = max(1, ranks.shape[1])
        self.pieces = int(np.clip(min(384 // width, np.sqrt(len(table)) / 6), 2, 10))
        self.columns, self.offsets = np.divmod(np.arange(ranks.shape[1] * self.pieces), self.pieces)
        ramps = self._ramps(ranks)
        varying = np.ptp(ramps, axis=0) > 0
        self.columns, self.offsets = self.columns[varying], self.offsets[varying]
        self.means = ramps.mean(axis=0)[varying]

    def _ramps(self, ranks: np.ndarray) -> np.ndarray:
        ramps = ranks.take(self.columns, axis=1) * self.pieces
        ramps -= self.offsets.astype(np.float32)
        return np.clip(ramps, 0, 1, out=ramps)

    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        return self._ramps(blocks[0]) - self.means
