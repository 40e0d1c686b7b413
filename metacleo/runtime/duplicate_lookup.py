"""Where a table's rows come again as exact copies, a copy gets the label it had before."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.checks.duplicates import expected_twins
from metacleo.checks.task import Task
from metacleo.columns.row_hashes import row_keys
from metacleo.columns.table import Table

_FEWEST_ROWS = 50  # it takes some to tell copies from chance
_FEWEST_COPIES = 10
_LEAST_SHARE = 0.01
_CHANCE = 0.05  # expected equals of a row, above which an equal row need not be a copy


@dataclass(frozen=True)
class DuplicateLookup:
    keys: np.ndarray  # hashes of the rows, ascending
    labels: np.ndarray
    reliability: float  # how often copies agreed on their label

    @classmethod
    def of(cls, task: Task) -> Self | None:
        agreeing = task.given_rows - len(task)  # those were merged
        are_common = agreeing >= max(_FEWEST_COPIES, _LEAST_SHARE * task.given_rows)
        if task.given_rows < _FEWEST_ROWS or not are_common:
            return None
        keys, rows, counts = np.unique(row_keys(task.table), return_index=True, return_counts=True)
        kept = (counts == 1) & (expected_twins(task.table, rows) < _CHANCE)
        reliability = (agreeing + 1) / (task.copies + 2)
        return cls(keys[kept], task.y[rows[kept]], reliability) if kept.any() else None

    def applied(self, table: Table, probabilities: np.ndarray) -> np.ndarray:
        keys = row_keys(table)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        found = np.flatnonzero(self.keys[places] == keys)
        probabilities[found] *= 1 - self.reliability
        probabilities[found, self.labels[places[found]]] += self.reliability
        return probabilities
