"""What the training rows make of a table: the columns that say most, and their own codes."""

from dataclasses import dataclass, replace

import numpy as np

from metacleo.columns.table import MISSING, Table
from metacleo.graph.operations import NUMPY, Operations
from metacleo.learners.views.encoder import Supervision
from metacleo.learners.views.scaling import LARGEST
from metacleo.targets.scores import one_hot
from metacleo.targets.strata import strata_of

MOST_NUMBERS = 1024
MOST_CATEGORIES = 512
_ROWS = 3000
_FEW_LEVELS = 32


@dataclass(frozen=True)
class Screen:
    numbers: np.ndarray | slice
    codes: np.ndarray | slice
    recoding: np.ndarray | None = None  # by column, the new code of a gap and of each category

    @classmethod
    def fit(cls, table: Table, labels: Supervision) -> Screen:
        screen = cls(
            _most_telling(table.numbers, labels, MOST_NUMBERS),
            _most_telling(table.codes, labels, MOST_CATEGORIES),
        )
        kept = screen.apply(NUMPY, table)
        if max(kept.levels, default=0) <= _FEW_LEVELS:
            return screen
        columns = zip(kept.codes.T, kept.levels, strict=True)
        recodings = [_recoding(codes, levels, labels.min_rows) for codes, levels in columns]
        return replace(screen, recoding=np.concatenate(recodings).astype(np.int32))

    def apply(self, xp: Operations, table: Table) -> Table:
        levels, codes = np.array(table.levels, int)[self.codes], table.codes[:, self.codes]
        if self.recoding is not None:
            codes = xp.lookup(self.recoding, codes + (np.cumsum(levels + 1) - levels))
        return Table(table.numbers[:, self.numbers], codes, tuple(levels), (), (), table.texts)


def _recoding(codes: np.ndarray, levels: int, min_rows: int) -> np.ndarray:
    """The parser's codes rank categories by all rows and by name, which a new row's cannot.

    Here they rank by the training rows, and what those hardly have is as a new row's would be.
    """
    if levels <= _FEW_LEVELS:
        return np.arange(MISSING, levels)
    counts = np.bincount(codes + 1, minlength=levels + 1)[1:]
    rare = MISSING if min_rows == 1 else levels - 1  # the parser's shared code, or else its rarest
    is_common = (counts >= min_rows) & (np.arange(levels) != rare)
    ties = np.random.default_rng(0).permutation(levels)
    ranks = np.argsort(np.lexsort([ties, -counts, ~is_common]))
    return np.r_[MISSING, np.where(is_common, ranks, rare)]


def _most_telling(columns: np.ndarray, labels: Supervision, count: int) -> np.ndarray | slice:
    """The columns with the largest share of their variance between the classes or ranges."""
    if columns.shape[1] <= count:
        return slice(None)
    values = columns[:_ROWS].clip(-LARGEST, LARGEST)
    known = ~np.isnan(values)
    centred = np.nan_to_num(values - np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1))
    members = one_hot(strata := strata_of(labels.y[:_ROWS], 4), strata.max() + 1)
    between = (1 / np.maximum(members.sum(axis=0), 1)) @ np.square(members.T @ centred)
    share = between / (np.square(centred).sum(axis=0) + 1e-300)
    return np.sort(np.argsort(-share, kind="stable")[:count])
