"""Blocks made of a table's categories."""

import numpy as np
from scipy.special import xlogy

from metacleo.columns.table import Table
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.views.encoder import SAMPLE_ROWS, Encoder, Supervision
from metacleo.targets.scores import class_shares
from metacleo.targets.strata import strata_of

_MOST_INDICATORS = 2048
_MOST_LEVELS = 32
_FEW_LEVELS = 8  # indicators and tree splits deal with this many unaided
_RATED_CLASSES = 8
_PRIOR_ROWS, _PRIOR_AMOUNTS = 8.0, 3.0


class Codes(Encoder):
    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        return table.codes


class Indicators(Encoder):
    """0/1 columns for the commonest categories, and for the gaps of columns that have some."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        most = min(_MOST_LEVELS, _MOST_INDICATORS // max(1, len(table.levels)))
        shown = []
        for column, codes in enumerate(table.codes[:SAMPLE_ROWS].T):
            counts = np.bincount(codes + 1)[: most + 1]
            common = np.flatnonzero(counts > 1) - 1
            # The second of just two levels would repeat the first.
            only_two = len(common) == 2 and counts[common + 1].sum() == len(codes)
            shown += [(column, code) for code in common[: 1 if only_two else None]]
        self.columns, self.codes = np.array(shown, np.int32).reshape(-1, 2).T
        gaps = np.isnan(table.numbers[:SAMPLE_ROWS])
        patterns = {gaps[:, i].tobytes(): i for i in np.flatnonzero(gaps.mean(axis=0) > 0.01)}
        self.gappy = list(patterns.values())[:_MOST_LEVELS]

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        shown = xp.take(table.codes, self.columns, axis=1) == self.codes
        return xp.hstack([shown, xp.isnan(table.numbers[:, self.gappy])])


class _Rates(Encoder):
    """How much likelier each class, or higher the amount, is in a row's cell.

    For the training rows it is out of fold.
    """

    sizes: np.ndarray  # how many cells each encoded column has

    def _cells(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        raise NotImplementedError

    def _numbered(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        return self._cells(xp, table, *blocks) + (np.cumsum(self.sizes) - self.sizes)

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        self.classes = np.zeros(1, int)
        if not labels.of_amounts:
            shares = class_shares(labels.y, labels.weights, labels.n_classes)
            most = min(_RATED_CLASSES, 512 // (len(self.sizes) + 1)) if labels.n_classes > 2 else 1
            self.classes = np.argsort(-shares, kind="stable")[: max(1, most)]
        self.rates = self._rates(self._numbered(NUMPY, table, *blocks), labels, slice(None))

    def _rates(
        self, cells: np.ndarray, labels: Supervision, rows: np.ndarray | slice
    ) -> np.ndarray:
        cells, y, weights = cells[rows], labels.y[rows], labels.weights[rows]

        def totals(values: np.ndarray) -> np.ndarray:
            return np.bincount(cells.ravel(), np.repeat(values, cells.shape[1]), self.sizes.sum())

        seen = totals(weights)[:, None]
        if labels.of_amounts:
            amounts = labels.answers()[rows, 0]
            surplus = totals(weights * (amounts - np.average(amounts, weights=weights)))[:, None]
            # A cell's mean sums up enough rows, or else it says nothing.
            is_known = totals(np.ones(len(y)))[:, None] >= labels.min_rows
            return (2 * is_known * surplus / (seen + _PRIOR_AMOUNTS)).astype(np.float32)
        shares = (np.bincount(y, weights, self.classes.max() + 1)[self.classes] + 0.5) / (
            weights.sum() + 1
        )
        hits = np.column_stack([totals(weights * (y == label)) for label in self.classes])
        surplus = (hits - seen * shares) / (seen + _PRIOR_ROWS)
        return (2 * surplus / np.sqrt(shares * (1 - shares))).clip(-6, 6).astype(np.float32)

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        return xp.lookup(self.rates, self._numbered(xp, table, *blocks)).reshape(len(table), -1)

    def of_training_rows(
        self, table: Table, labels: Supervision, *blocks: np.ndarray
    ) -> np.ndarray:
        cells = self._numbered(NUMPY, table, *blocks)
        encoded = np.zeros((*cells.shape, len(self.classes)), np.float32)
        for known, held in labels.splits() if cells.size else []:
            rates = self._rates(cells, labels, known)
            encoded[held] = rates[cells[held]]
        return encoded.reshape(len(table), -1)


class LabelRates(_Rates):
    """Target encoding of the many-valued categories."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        levels = np.array(table.levels, int)
        self.columns = np.flatnonzero(levels > _FEW_LEVELS)
        self.sizes = levels[self.columns] + 1
        super().learn(table, labels)

    def _cells(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        return table.codes[:, self.columns] + 1


class PairRates(_Rates):
    """Target encoding of the pairs of columns that tell most about the label together."""

    _CANDIDATES, _PAIRS, _NUMBER_BINS, _BINS, _ROWS = 24, 10, 5, 12, 4000

    def _binned(self, xp: Operations, table: Table, ranks: Array) -> Array:
        numbers = (ranks * self._NUMBER_BINS).astype(np.int32)
        return xp.hstack([numbers, xp.minimum(table.codes + 1, self._BINS - 1)])

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        head = slice(self._ROWS)
        bins = self._binned(NUMPY, table.take(head), blocks[0][head])
        y = np.minimum(strata_of(labels.y[head], 3), _RATED_CLASSES)
        alone = _information(bins, y, self._BINS)
        candidates = np.argsort(-alone, kind="stable")[: self._CANDIDATES]
        first, second = candidates[np.array(np.triu_indices(len(candidates), 1))]
        together = _information(bins[:, first] * self._BINS + bins[:, second], y, self._BINS**2)
        best = np.argsort(alone[first] + alone[second] - together, kind="stable")[: self._PAIRS]
        self.first, self.second = first[best], second[best]
        self.sizes = np.full(len(best), self._BINS**2)
        super().learn(table, labels, *blocks)

    def _cells(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        bins = self._binned(xp, table, blocks[0])
        return bins[:, self.first] * self._BINS + bins[:, self.second]


def _information(cells: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """Each column's log-likelihood gain over the class shares, less its number of parameters."""
    columns, classes = cells.shape[1], y.max() + 1
    keys = (cells + np.arange(columns) * size) * classes + y[:, None]
    counts = np.bincount(keys.ravel(), minlength=columns * size * classes)
    counts = counts.reshape(columns, size, classes)
    seen, by_class = counts.sum(axis=2), np.bincount(y)
    gain = xlogy(counts, counts).sum(axis=(1, 2)) - xlogy(seen, seen).sum(axis=1)
    baseline = xlogy(by_class, by_class / len(y)).sum()
    return gain - baseline - 0.7 * np.count_nonzero(seen, axis=1) * (classes - 1)
