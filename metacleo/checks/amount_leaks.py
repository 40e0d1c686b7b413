"""Columns that give an amount away, because they were worked out from it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metacleo.checks.formulas import formula_verdicts
from metacleo.checks.leaks import LeakSearch, leak_notice, suspect_notice
from metacleo.checks.presence import Presence
from metacleo.columns.table import MISSING, Table
from metacleo.errors import Notice

_SAMPLE_ROWS = 1_000
_FEWEST_ROWS = 30
_CELLS = 2_000_000
_SAME_ORDER = 0.995  # the correlation of ranks
_FEW_SUSPECTS = 10
_ZEROS = np.array(["0", "not 0"], object)


@dataclass(frozen=True)
class AmountLeakSearch:
    """The labelled rows to search, which are in random order."""

    table: Table
    presence: Presence
    y: np.ndarray  # of all the table's rows
    rows: np.ndarray
    trusted: Collection[str]

    def run(self) -> tuple[dict[str, Notice], dict[str, Notice]]:
        """By column, the notices of the certain leaks, and of the suspects that may be real."""
        if len(self.rows) < _FEWEST_ROWS or len(self.table.sources) == 1:
            return {}, {}
        leaks, suspects = self._by_zeros()
        rows = self.rows[: np.clip(_CELLS // self.table.width, 200, _SAMPLE_ROWS)]
        for search in (self._by_order, self._by_formula):
            sample = self.table.take(rows).without([*leaks, *suspects])
            for name, certain, reason in search(sample, self.y[rows]):
                if name not in self.trusted and certain:
                    leaks.setdefault(name, leak_notice(name, reason))
                elif name not in self.trusted:
                    suspects.setdefault(name, suspect_notice(name, reason))
        suspects = {name: told for name, told in suspects.items() if name not in leaks}
        return leaks, suspects if len(suspects) <= _FEW_SUSPECTS else {}

    def _by_zeros(self) -> tuple[dict[str, Notice], dict[str, Notice]]:
        """Whether there was any claim is a class, which a column can give away.

        A few zeros mostly have a known cause, such as a day on which the shop is closed.
        """
        is_some = (self.y != 0).astype(int)
        if not 10 <= is_some[self.rows].sum() <= 0.7 * len(self.rows):
            return {}, {}
        return LeakSearch(self.table, self.presence, is_some, self.rows, _ZEROS, self.trusted).run()

    def _by_order(self, sample: Table, y: np.ndarray) -> Iterator[tuple[str, bool, str]]:
        codes = np.where(sample.codes == MISSING, np.nan, sample.codes)
        features = pd.DataFrame(np.hstack([sample.numbers, codes]))
        # A category is put in order by its rows' labels.
        for place in range(sample.numbers.shape[1], sample.width):
            is_few = features[place].nunique() <= len(y) / 10
            means = pd.Series(y).groupby(features[place]).transform("mean")
            features[place] = means if is_few else np.nan
        ordered = features.to_numpy()[np.argsort(y, kind="stable")]
        steps = np.diff(pd.DataFrame(ordered).ffill().to_numpy(), axis=0)[np.diff(np.sort(y)) > 0]
        ranks, label_ranks = features.rank(), pd.Series(y).rank()
        with np.errstate(all="ignore"):
            agreement = np.abs(ranks.fillna(ranks.mean()).corrwith(label_ranks).to_numpy())
        is_monotone = np.minimum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0)) == 0
        for place in np.flatnonzero((agreement > _SAME_ORDER) | (is_monotone & (agreement > 0.4))):
            name = sample.feature_sources[place]
            if self.presence.kinds[name] == "date":  # a steady trend
                continue
            if _is_function_of(features[place], y):
                yield name, True, "is the label in another form: the label decides its value"
            elif agreement[place] > _SAME_ORDER:
                yield name, False, "gives the label almost exactly on its own"

    def _by_formula(self, sample: Table, y: np.ndarray) -> Iterator[tuple[str, bool, str]]:
        others = [name for name in sample.sources if self.presence.kinds[name] != "number"]
        return formula_verdicts(replace(sample, texts={}).without(others), y)


def _is_function_of(values: pd.Series, y: np.ndarray) -> bool:
    """Whether the values only rise with the label, or only fall, as its ranges or its log do."""
    spans = values.groupby(y).agg(["min", "max"]).dropna()
    if len(spans) < 10 or (spans["min"] != spans["max"]).any():
        return False
    return spans["min"].is_monotonic_increasing or spans["min"].is_monotonic_decreasing
