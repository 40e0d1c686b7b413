"""Rows grouped by class, from which every stratified order and sample is drawn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.targets.scores import are_amounts


def strata_of(y: np.ndarray, count: int = 20) -> np.ndarray:
    """Class codes as they are, or else at most `count` ranges with about as many amounts each."""
    if not are_amounts(y):
        return y
    edges = np.quantile(y, np.arange(1, count) / count, method="lower")
    # An edge at the very top would leave nothing above it.
    ranges = np.searchsorted(edges.clip(max=np.nextafter(y.max(), -np.inf)), y)
    return renumbered(ranges)


def renumbered(codes: np.ndarray) -> np.ndarray:
    """`codes` as 0, 1, 2... in the same order, without those that do not occur."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def quantile_groups(values: np.ndarray, rows_each: int, most: int) -> list[np.ndarray]:
    """The rows in order of their values, cut into at most `most` groups of equal size."""
    count = int(np.clip(len(values) // rows_each, 1, most))
    return np.array_split(np.argsort(values, kind="stable"), count)


@dataclass(frozen=True)
class Strata:
    order: np.ndarray  # positions in `y`, class after class, and within a class as they came
    sizes: np.ndarray  # by class code

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        sizes = np.bincount(y)
        small_codes = y.astype(np.min_scalar_type(len(sizes)))  # these sort in linear time
        return cls(np.argsort(small_codes, kind="stable"), sizes)

    @property
    def starts(self) -> np.ndarray:
        """Where each class begins in `order`."""
        return np.cumsum(self.sizes) - self.sizes

    @property
    def ranks(self) -> np.ndarray:
        """For each entry of `order`, how many of its class come before it."""
        return np.arange(len(self.order)) - np.repeat(self.starts, self.sizes)
