"""Rows grouped by class, from which every stratified order and sample is drawn."""

from dataclasses import dataclass
from typing import Self

import numpy as np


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
