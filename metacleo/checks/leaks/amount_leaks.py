"""Columns that give an amount away, because they were worked out from it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from metacleo.checks.leaks.class_leaks import ClassLeakSearch
from metacleo.checks.leaks.formulas import formula_verdicts
from metacleo.checks.leaks.search import FEW_SUSPECTS, SAMPLE_ROWS, LeakSearch, Verdict
from metacleo.columns.table import MISSING, Table

_FEWEST_ROWS = 30
_CELLS = 2_000_000
_SAME_ORDER = 0.995  # the correlation of ranks
_ZEROS = np.array(["0", "not 0"], object)


class AmountLeakSearch(LeakSearch):
    def run(self) -> list[Verdict]:
        if len(self.rows) < _FEWEST_ROWS or len(self.table.sources) == 1:
            return []
        verdicts = self._by_zeros()
        rows = self.rows[: np.clip(_CELLS // self.table.width, 200, SAMPLE_ROWS)]
        for search in (self._by_order, self._by_formula):
            named = {verdict.column for verdict in verdicts} - set(self.trusted)
            verdicts += search(self.table.take(rows).without(named), self.y[rows])
        leaks, suspects = self.split(verdicts)
        return leaks + suspects if len(suspects) <= FEW_SUSPECTS else leaks

    def _by_zeros(self) -> list[Verdict]:
        """With many zeros, as among insurance claims, a column can give away which rows are 0.

        A few zeros mostly have a known cause, such as a day on which the shop is closed.
        """
        is_some = (self.y != 0).astype(int)
        if not 10 <= is_some[self.rows].sum() <= 0.7 * len(self.rows):
            return []
        return ClassLeakSearch(**vars(self) | {"y": is_some}, classes=_ZEROS).run()

    def _by_order(self, sample: Table, y: np.ndarray) -> Iterator[Verdict]:
        codes = np.where(sample.codes == MISSING, np.nan, sample.codes)
        features = pd.DataFrame(np.hstack([sample.numbers, codes]))
        # A category is replaced by the mean label of its rows.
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
            if self.presence.kinds[name] == "date":  # a label with a steady trend follows the date
                continue
            if _is_function_of(features[place], y):
                reason = "is the label in another form: the label decides its value"
                yield Verdict(name, True, reason)
            elif agreement[place] > _SAME_ORDER:
                yield Verdict(name, False, "gives the label almost exactly on its own")

    def _by_formula(self, sample: Table, y: np.ndarray) -> Iterator[Verdict]:
        others = [name for name in sample.sources if self.presence.kinds[name] != "number"]
        return formula_verdicts(replace(sample, texts={}).without(others), y)


def _is_function_of(values: pd.Series, y: np.ndarray) -> bool:
    """Whether the values only rise with the label, or only fall, as its ranges or its log do."""
    spans = values.groupby(y).agg(["min", "max"]).dropna()
    if len(spans) < 10 or (spans["min"] != spans["max"]).any():
        return False
    return spans["min"].is_monotonic_increasing or spans["min"].is_monotonic_decreasing
