"""Very wide tables are narrowed to the columns that say most about the label."""

from dataclasses import dataclass

import numpy as np

from metacleo.columns.table import Table
from metacleo.learners.views.encoder import Supervision
from metacleo.learners.views.scaling import LARGEST
from metacleo.targets.scores import one_hot

MOST_NUMBERS = 1024
MOST_CATEGORIES = 512
_ROWS = 3000


@dataclass(frozen=True)
class Screen:
    numbers: np.ndarray | slice
    codes: np.ndarray | slice

    @classmethod
    def fit(cls, table: Table, labels: Supervision) -> Screen:
        return cls(
            _most_telling(table.numbers, labels, MOST_NUMBERS),
            _most_telling(table.codes, labels, MOST_CATEGORIES),
        )

    def apply(self, table: Table) -> Table:
        levels = tuple(np.array(table.levels, int)[self.codes])
        return Table(table.numbers[:, self.numbers], table.codes[:, self.codes], levels, (), ())


def _most_telling(columns: np.ndarray, labels: Supervision, count: int) -> np.ndarray | slice:
    """The columns with the largest share of their variance between the classes."""
    if columns.shape[1] <= count:
        return slice(None)
    values = columns[:_ROWS].clip(-LARGEST, LARGEST)
    known = ~np.isnan(values)
    centred = np.nan_to_num(values - np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1))
    members = one_hot(labels.y[:_ROWS], labels.n_classes)
    between = (1 / np.maximum(members.sum(axis=0), 1)) @ np.square(members.T @ centred)
    share = between / (np.square(centred).sum(axis=0) + 1e-300)
    return np.sort(np.argsort(-share, kind="stable")[:count])
