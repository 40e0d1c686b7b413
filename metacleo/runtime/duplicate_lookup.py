"""Where a table's rows come again as exact copies, a copy gets the label it had before."""

from dataclasses import dataclass, field
from secrets import token_hex
from typing import Self

import numpy as np

from metacleo.columns.row_hashes import row_keys, salted
from metacleo.columns.table import Table


@dataclass(frozen=True)
class DuplicateLookup:
    keys: np.ndarray  # salted hashes of the rows, ascending
    labels: np.ndarray
    salt: np.ndarray  # one text
    reliability: np.ndarray  # one number: how often copies agreed on their label
    amounts: np.ndarray = field(default_factory=lambda: np.empty(0))  # what `labels` stand for

    @classmethod
    def of(cls, row_keys: np.ndarray, labels: np.ndarray, reliability: float) -> Self:
        keys = salted(row_keys, salt := token_hex(16))
        order = np.argsort(keys)
        return cls(
            keys[order], labels[order].astype(np.int64), np.array(salt), np.array(reliability)
        )

    def labels_of(self, table: Table) -> np.ndarray:
        """-1 for a row that is no copy."""
        keys = salted(row_keys(table), str(self.salt))
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.labels[places], -1)
