"""Columns that give a class away, because they were filled in once it was known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from metacleo.checks.agreement import beyond_chance, count_neighbors, feature_values, likeliest
from metacleo.checks.leaks.search import FEW_SUSPECTS, SAMPLE_ROWS, LeakSearch, Verdict
from metacleo.checks.leaks.separation import recodes_label, separates, words_of_one_class
from metacleo.checks.probe import Probe
from metacleo.targets.strata import Strata

_CLOSER_LOOK_ROWS = 20_000
_MOST_CANDIDATES = 1000
_EASY = 0.2  # of the label's variance is left by the other columns


@dataclass(frozen=True)
class ClassLeakSearch(LeakSearch):
    """Its `rows` hold no stray label."""

    classes: np.ndarray

    def run(self) -> list[Verdict]:
        sizes = np.bincount(self.y[self.rows])
        # The log odds against any one column sorting these rows into their classes by chance.
        log_odds = gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum() - np.log(self.table.width)
        if log_odds < np.log(10_000):
            return []
        sample = _balanced(self.rows, self.y, SAMPLE_ROWS)
        leaks, suspects = self.split(
            [
                *self._by_presence(sample),
                *self._by_value(sample, log_odds),
                *self._by_filler(sample),
                *self._by_words(sample),
            ]
        )
        features = set(self.table.sources)
        suspects = [verdict for verdict in suspects if verdict.column in features]
        named = {verdict.column for verdict in leaks + suspects}
        return leaks if self._is_easy(sample, named, len(suspects)) else leaks + suspects

    def _is_easy(self, sample: np.ndarray, named: set[str], suspects: int) -> bool:
        """Whether the other columns separate the classes too, so that many suspects are normal."""
        rest = self.table.take(sample).without(named)
        if not rest.width or suspects <= FEW_SUSPECTS:
            return not rest.width
        probe, halves = Probe.of(rest, self.y[sample]), np.array_split(np.arange(len(sample)), 2)
        errors = np.square(probe.residuals(*halves)).mean()
        return bool(errors < _EASY * probe.truth.var(axis=0).mean())

    def _by_words(self, sample: np.ndarray) -> Iterator[Verdict]:
        for name in self.presence.parsed.schema.parser.text_columns:
            if found := words_of_one_class(self.presence.parsed.cells(name), sample, self.y):
                # If the text is the only column, its words are what there is to learn.
                is_certain, reason = found
                yield Verdict(name, is_certain and len(self.table.sources) > 1, reason)

    def _by_filler(self, sample: np.ndarray) -> Iterator[Verdict]:
        """As `_by_presence`, for columns in which a constant such as 0 stands for a gap."""
        some, y, sizes = self.table.take(sample), self.y[sample], np.bincount(self.y[self.rows])
        values = np.nan_to_num(np.hstack([some.numbers, some.codes]), nan=np.inf)
        present = np.flatnonzero(np.bincount(y))
        # At least one of the two largest classes holds nothing but the filler.
        for one in present[np.argsort(-sizes[present], kind="stable")][:2]:
            fillers = np.median(values[y == one], axis=0)
            differs = (values != fillers) & np.isfinite(values)
            is_constant = ~differs[y == one].any(axis=0) & (differs.sum(axis=0) >= 10)
            for feature in np.flatnonzero(is_constant)[:_MOST_CANDIDATES]:
                if len(np.unique(y[differs[:, feature]])) == 1:
                    yield from self._filler_verdict(feature, fillers[feature], sizes)

    def _filler_verdict(self, feature: int, filler: float, sizes: np.ndarray) -> Iterator[Verdict]:
        values, y = feature_values(self.table, feature, self.rows), self.y[self.rows]
        differs = (values != filler) & ~np.isnan(values)
        counts = np.bincount(y[differs], minlength=len(sizes))
        main, has_two_classes = counts.argmax(), np.count_nonzero(sizes) == 2
        if counts[main] < 0.995 * counts.sum() or self._may_be_chance(counts[main], sizes[main]):
            return
        share, are_amounts = counts[main] / sizes[main], len(np.unique(values[differs])) >= 10
        # A count or a flag that only one class shows, such as a word in spam, is often real.
        least = (0.3 if are_amounts else 0.6) if has_two_classes else 0.9
        if share >= least and (are_amounts or has_two_classes):
            label = repr(self.classes.tolist()[main])
            certain = are_amounts and share >= 0.6 and counts[main] == counts.sum()
            reason = f"has one and the same value, except where the label is {label}"
            yield Verdict(self.table.feature_sources[feature], certain, reason)

    def _may_be_chance(self, count: int, size: int) -> bool:
        """Whether `count` rows could all fall in a class of `size`, in one column or another."""
        return bool(count * np.log(len(self.rows) / size) < np.log(1e6 * self.table.width))

    def _by_value(self, sample: np.ndarray, log_odds: float) -> Iterator[Verdict]:
        some, y = self.table.take(sample), self.y[sample]
        agreement = beyond_chance(count_neighbors(some, y).agreeing / (len(y) - 1), y)
        # Rows with a gap agree by chance at best, and may hide a recoded label in the others.
        filled = np.r_[~np.isnan(some.numbers).T, some.codes.T >= 0].mean(axis=1)
        candidates = likeliest(agreement / filled.clip(0.3), 0.6, _MOST_CANDIDATES)
        closer = _balanced(self.rows, self.y, _CLOSER_LOOK_ROWS) if candidates else sample
        for feature in candidates:
            name = self.table.feature_sources[feature]
            values = feature_values(self.table, feature, closer)
            if recodes_label(values, self.y[closer]) and recodes_label(
                feature_values(self.table, feature, self.rows), self.y[self.rows]
            ):
                reason = "is the label in another form: each value stands for one class"
                yield Verdict(name, True, reason)
            elif separates(values, self.y[closer], feature < some.numbers.shape[1], log_odds):
                yield Verdict(name, False, "tells the classes apart almost perfectly on its own")

    def _by_presence(self, sample: np.ndarray) -> Iterator[Verdict]:
        y = self.y[self.rows]
        sizes = np.bincount(y)
        for name in self.presence.lopsided(sample, self.y[sample])[:_MOST_CANDIDATES]:
            filled = np.bincount(y[self.presence.filled(name, self.rows)], minlength=len(sizes))
            main, total = filled.argmax(), filled.sum()
            if self._may_be_chance(total, sizes[main]):
                continue
            label, share = repr(self.classes.tolist()[main]), filled[main] / sizes[main]
            if filled[main] == total:
                # Among several classes, a property that some members of one have is ordinary.
                certain = share >= 0.6 or np.count_nonzero(sizes) == 2
                yield Verdict(name, certain, f"is filled in only where the label is {label}")
            elif filled[main] >= 0.98 * total and share >= 0.5 and sizes[main] <= 0.8 * len(y):
                yield Verdict(name, False, f"is filled in almost only where the label is {label}")


def _balanced(rows: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """About `size` of `rows`, in their order, shared equally so that rare classes show."""
    strata = Strata.of(y[rows])
    share = max(10, size // int(np.count_nonzero(strata.sizes)))
    return rows[np.sort(strata.order[strata.ranks < share])]
