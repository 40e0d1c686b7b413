"""Blocks made of a table's numbers."""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import ndtri

from metacleo.columns.five_rows import medians, sorted_summary
from metacleo.columns.table import Table
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.views.encoder import SAMPLE_ROWS, Encoder, Supervision

LARGEST = 1e30  # safely inside single precision
_KNOTS = 128


def _filled(numbers: np.ndarray, min_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers with each gap set to its column's median, and those medians.

    A column with fewer than `min_rows` values counts as all gaps.
    """
    ordered = sorted_summary(numbers, min_rows)
    middles = medians(ordered)
    return np.where(np.isnan(numbers) | np.isnan(ordered[0]), middles, numbers), middles


class Centred(Encoder):
    """Less the median, so that single precision still tells large, close values apart."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        _, self.medians = _filled(table.numbers[:1000], labels.min_rows)

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        def centred(numbers: Array) -> Array:
            with np.errstate(over="ignore"):
                return (numbers - self.medians).astype(np.float32).clip(-LARGEST, LARGEST)

        return xp.by_blocks(centred, table.numbers, 1 + len(self.medians))


class ZScores(Encoder):
    """With `one_scale`, columns keep their relative sizes, as pixels and spectra should."""

    def __init__(self, one_scale: bool = False) -> None:
        self.one_scale = one_scale

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        sample = table.numbers[:SAMPLE_ROWS].clip(-LARGEST, LARGEST)
        filled, self.medians = _filled(sample, labels.min_rows)
        self.means, spreads = filled.mean(axis=0), filled.std(axis=0)
        if self.one_scale and len(spreads):
            spreads[:] = np.sqrt(np.mean(spreads**2))
        self.spreads = np.where(spreads > 1e-12 * np.abs(self.means), spreads, np.inf)

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        def scores(numbers: Array) -> Array:
            filled = xp.where(xp.isnan(numbers), self.medians, numbers)
            with np.errstate(over="ignore"):
                return ((filled - self.means) / self.spreads).clip(-20, 20).astype(np.float32)

        return xp.by_blocks(scores, table.numbers, 1 + len(self.medians))


class SoftlyClipped(Encoder):
    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        (scores,) = blocks
        return scores / xp.sqrt(1 + xp.square(scores / 3))


class Ranks(Encoder):
    """Each number's place among the training rows, from 0 to 1; a gap takes the median's."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        ordered = sorted_summary(table.numbers[:SAMPLE_ROWS], labels.min_rows)
        self.medians = medians(ordered)
        filled = np.where(np.isnan(ordered), self.medians, ordered)
        places = (np.arange(_KNOTS) + 0.5) / _KNOTS
        quantiles = np.sort(filled, axis=0)[(places * len(filled)).astype(int)].T
        self.knots = [
            (column, (column.searchsorted(column) + column.searchsorted(column, "right")) / 2)
            for column in np.ascontiguousarray(quantiles)
        ]

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        filled = xp.where(xp.isnan(table.numbers), self.medians, table.numbers)
        return xp.interpolate(filled, self.knots) / _KNOTS


def _normal_polynomial() -> np.ndarray:
    """ONNX has no inverse normal. Over the ranks' range this gives it to 1e-11 (Giles 2010)."""

    def ratio(tails: np.ndarray) -> np.ndarray:
        offsets = np.sqrt(-np.expm1(tails)) / 2
        return ndtri(0.5 + offsets) / offsets

    outermost = np.log(1 - (1 - 1 / _KNOTS) ** 2)
    return Chebyshev.interpolate(ratio, 13, (outermost, 0)).convert(kind=Polynomial).coef


_NORMAL = _normal_polynomial()


class NormalScores(Encoder):
    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        def scores(ranks: Array) -> Array:
            offsets = ranks.astype(np.float64) - 0.5
            tails = xp.log(1 - 4 * offsets * offsets)
            total = tails * _NORMAL[-1]
            for coefficient in _NORMAL[-2:0:-1]:
                total = (total + coefficient) * tails
            return ((total + _NORMAL[0]) * offsets).astype(np.float32)

        return xp.by_blocks(scores, blocks[0], 8 * (1 + blocks[0].shape[1]))


class Ramps(Encoder):
    """Piecewise-linear steps over each number's ranks: a linear model of them can bend."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        ranks = blocks[0][:2000]
        width = max(1, ranks.shape[1])
        self.pieces = int(np.clip(min(384 // width, np.sqrt(len(table)) / 6), 2, 10))
        self.columns, self.offsets = np.divmod(np.arange(ranks.shape[1] * self.pieces), self.pieces)
        ramps = self._ramps(NUMPY, ranks)
        varying = np.ptp(ramps, axis=0) > 0
        self.columns, self.offsets = self.columns[varying], self.offsets[varying]
        self.means = ramps.mean(axis=0)[varying]

    def _ramps(self, xp: Operations, ranks: Array) -> Array:
        ramps = xp.take(ranks, self.columns, axis=1) * self.pieces
        ramps -= self.offsets.astype(np.float32)
        return ramps.clip(0, 1)

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        return self._ramps(xp, blocks[0]) - self.means
