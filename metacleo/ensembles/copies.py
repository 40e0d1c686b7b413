"""Which training rows a model should recognise when they come again."""

from dataclasses import dataclass, replace

import numpy as np

from metacleo.checks.duplicates import copies_recur, expected_twins
from metacleo.checks.task import Task
from metacleo.columns.five_rows import smoothed
from metacleo.columns.row_hashes import row_keys
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.targets.scores import are_amounts
from metacleo.targets.strata import strata_of

_FEWEST_ROWS = 50  # it takes some to tell copies from chance
_FEWEST_COPIES = 10
_LEAST_SHARE = 0.01
_CHANCE = 0.05  # expected equals of a row, above which an equal row need not be a copy


@dataclass(frozen=True)
class Copies:
    lookup: DuplicateLookup
    # For each row of the task, the lookup's answer if one of its copies is held out, or else -1.
    # With it, validation meets as many copies as new rows will.
    held_out_labels: np.ndarray

    def applied(self, probabilities: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return with_copies(NUMPY, probabilities, self.held_out_labels[rows], self.lookup)


def with_copies(
    xp: Operations, probabilities: Array, copied: Array, lookup: DuplicateLookup
) -> Array:
    if len(lookup.amounts):
        labels = xp.lookup(lookup.amounts[:, None], xp.maximum(copied, 0))
    else:
        labels = (copied[:, None] == np.arange(probabilities.shape[1])).astype(np.float64)
    reliability = float(lookup.reliability)
    mixed = probabilities * (1 - reliability) + labels * reliability
    return xp.where(copied[:, None] >= 0, mixed, probabilities)


def copies_of(task: Task) -> Copies | None:
    agreeing = int(task.counts.sum()) - len(task)  # those were merged
    are_common = agreeing >= max(_FEWEST_COPIES, _LEAST_SHARE * task.given_rows)
    if task.given_rows < _FEWEST_ROWS or not are_common:
        return None
    keys, rows, patterns, sizes = np.unique_all(row_keys(task.table))
    is_unusual = expected_twins(task.table, rows) < _CHANCE
    if not (kept := is_unusual & (sizes == 1)).any():
        return None
    amounts, y = np.empty(0), task.y
    if are_amounts(y):  # smoothed, so that no row's own label is stored
        amounts, y = np.unique(smoothed(y[:, None], task.min_rows)[:, 0], return_inverse=True)
    lookup = DuplicateLookup.of(keys[kept], y[rows[kept]], (agreeing + 1) / (task.copies + 2))
    held_out = np.full(len(task), -1)
    if copies_recur(task.counts, strata_of(task.y, 2)):
        agrees = kept[patterns] & (task.counts > 1)
        conflicts = (is_unusual & (sizes == 2))[patterns] & (task.counts == 1)
        other_label = np.bincount(patterns, y)[patterns].astype(int) - y
        held_out = np.select([agrees, conflicts], [y, other_label], -1)
    return Copies(replace(lookup, amounts=amounts), held_out)
