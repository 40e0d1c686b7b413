"""The 22 data-complexity measures of Lorena et al. (2019), as their package ECoL defines them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from metacleo.columns.table import Table
from metacleo.profiling.complexity.class_pairs import MOST_PAIRS, class_pairs, pair_measures
from metacleo.profiling.complexity.neighbourhood import distance_measures
from metacleo.profiling.complexity.overlap import fisher_measure
from metacleo.profiling.sample import filled, first_levels, indicators
from metacleo.targets.strata import Strata, renumbered

COSTLY_MEASURES = (
    *("F1", "F1v", "F2", "F3", "F4", "L1", "L2", "L3"),
    *("N1", "N2", "N3", "N4", "T1", "LSC", "Density", "ClsCoef", "Hubs"),
)
MEASURES = (*COSTLY_MEASURES, "T2", "T3", "T4", "C1", "C2")

MOST_ROWS = 5000
_MOST_CELLS = 4_000_000  # of the encoded table
_FEWEST_ROWS = 500


def row_limit(table: Table) -> int:
    """The most rows that are measured; a longer table is sampled."""
    return int(np.clip(_MOST_CELLS // max(encoded_width(table), 1), _FEWEST_ROWS, MOST_ROWS))


def encoded_width(table: Table) -> int:
    return table.numbers.shape[1] + sum(table.levels) - max(len(table.levels) - 1, 0)


@dataclass(frozen=True)
class Problem:
    """Rows without gaps, in the forms that the measures work on."""

    table: Table
    y: np.ndarray

    @classmethod
    def of(cls, table: Table, y: np.ndarray, rows: np.ndarray | slice) -> Self:
        return cls(filled(table.take(rows)), renumbered(y[rows]))

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    @cached_property
    def encoded(self) -> np.ndarray:
        return _encoded(self.table)

    @cached_property
    def synthetic(self) -> Table:
        """For each row a made-up one of its class, between two real ones."""
        rng = np.random.default_rng(0)
        strata = Strata.of(self.y)
        by_class, starts, sizes = strata.order, strata.starts[self.y], strata.sizes[self.y]
        first = rng.integers(sizes)
        second = (first + 1 + rng.integers(np.maximum(sizes - 1, 1))) % sizes
        a, b = (self.table.numbers[by_class[starts + place]] for place in (first, second))
        donors = starts[:, None] + rng.integers(sizes[:, None], size=self.table.codes.shape)
        return replace(
            self.table,
            numbers=a + rng.random((len(a), 1)) * (b - a),
            codes=np.take_along_axis(self.table.codes, by_class[donors], axis=0),
        )

    def feature_measures(
        self, most_pairs: int = MOST_PAIRS, most_rows: int | None = None
    ) -> dict[str, float]:
        """F1 to F4 and L1 to L3."""
        pairs = class_pairs(self.classes, most_pairs)
        synthetic, numeric = _encoded(self.synthetic), self.table.numbers.shape[1]
        return {
            "F1": fisher_measure(self.encoded, self.y),
            **pair_measures(self.encoded, synthetic, self.y, numeric, pairs, most_rows),
        }

    def distance_measures(self) -> dict[str, float]:
        """N1 to N4, T1, LSC and the network measures."""
        return distance_measures(self.table, self.synthetic, self.y)

    def dimensionality(self, rows: int) -> dict[str, float]:
        """T2 to T4 of the table of `rows` rows that these were drawn from."""
        centred = self.encoded - self.encoded.mean(axis=0)
        width = centred.shape[1]
        products = centred @ centred.T if len(centred) < width else centred.T @ centred
        explained = np.cumsum(np.linalg.eigvalsh(products)[::-1])
        components = np.argmax(explained >= 0.95 * explained[-1]) + 1
        return {"T2": width / rows, "T3": components / rows, "T4": components / width}


def class_balance(y: np.ndarray) -> dict[str, float]:
    """C1 and C2."""
    counts = np.bincount(renumbered(y))
    shares, classes = counts / len(y), len(counts)
    imbalance = (classes - 1) / classes * np.sum(counts / (len(y) - counts))
    return {
        "C1": max(1 + shares @ np.log(shares) / np.log(classes), 0),
        "C2": max(1 - 1 / imbalance, 0),
    }


def _encoded(table: Table) -> np.ndarray:
    """Numbers, then 0/1 columns; only the first category keeps its first level, as in R."""
    return np.hstack([table.numbers, np.delete(indicators(table), first_levels(table)[1:], axis=1)])
