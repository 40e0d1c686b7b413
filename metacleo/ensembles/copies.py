"""Which training rows a model should recognise when they come again."""

import numpy as np

from metacleo.checks.duplicates import expected_twins
from metacleo.checks.task import Task
from metacleo.columns.row_hashes import row_keys
from metacleo.runtime.duplicate_lookup import DuplicateLookup

_FEWEST_ROWS = 50  # it takes some to tell copies from chance
_FEWEST_COPIES = 10
_LEAST_SHARE = 0.01
_CHANCE = 0.05  # expected equals of a row, above which an equal row need not be a copy


def lookup_of_copies(task: Task) -> DuplicateLookup | None:
    agreeing = task.given_rows - len(task)  # those were merged
    are_common = agreeing >= max(_FEWEST_COPIES, _LEAST_SHARE * task.given_rows)
    if task.given_rows < _FEWEST_ROWS or not are_common:
        return None
    keys, rows, counts = np.unique(row_keys(task.table), return_index=True, return_counts=True)
    kept = (counts == 1) & (expected_twins(task.table, rows) < _CHANCE)
    reliability = (agreeing + 1) / (task.copies + 2)
    return DuplicateLookup.of(keys[kept], task.y[rows[kept]], reliability) if kept.any() else None
