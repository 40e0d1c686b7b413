"""Columns that give the label away, because they were filled in once it was known."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from metacleo.checks.agreement import beyond_chance, count_neighbors, feature_values, likeliest
from metacleo.checks.presence import Presence
from metacleo.checks.probe import Probe
from metacleo.checks.separation import separates
from metacleo.checks.text_leaks import telling_words
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice
from metacleo.targets.strata import Strata

_SAMPLE_ROWS = 1_000
_CLOSER_LOOK_ROWS = 20_000
_MOST_CANDIDATES = 1000
_FEW_SUSPECTS = 10
_EASY = 0.2  # of the label's variance is left by the other columns


@dataclass(frozen=True)
class LeakSearch:
    """The labelled rows to search, which are in random order and hold no stray label."""

    table: Table
    presence: Presence
    y: np.ndarray  # of all the table's rows
    rows: np.ndarray
    classes: np.ndarray
    trusted: Collection[str]

    def run(self) -> tuple[dict[str, Notice], dict[str, Notice]]:
        """By column, the notices of the certain leaks, and of the suspects that may be real."""
        sizes = np.bincount(self.y[self.rows])
        # The log odds against any one column sorting these rows into their classes by chance.
        evidence = gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum() - np.log(self.table.width)
        if evidence < np.log(10_000):
            return {}, {}
        sample = _balanced(self.rows, self.y, _SAMPLE_ROWS)
        leaks: dict[str, Notice] = {}
        suspects: dict[str, Notice] = {}
        for name, certain, reason in (
            *self._by_presence(sample),
            *self._by_value(sample, evidence),
            *self._by_filler(sample),
            *self._by_words(sample),
        ):
            if name not in self.trusted and name not in leaks:
                if certain:
                    leaks[name] = leak_notice(name, reason)
                else:
                    suspects.setdefault(name, suspect_notice(name, reason))
        usable = set(self.table.sources) - set(leaks)
        suspects = {name: told for name, told in suspects.items() if name in usable}
        return leaks, {} if self._is_easy(sample, [*leaks, *suspects], len(suspects)) else suspects

    def _is_easy(self, sample: np.ndarray, named: list[str], suspects: int) -> bool:
        """Many columns that each tell the classes apart are no leaks if the others do so too."""
        rest = self.table.take(sample).without(named)
        if not rest.width or suspects <= _FEW_SUSPECTS:
            return not rest.width
        probe, halves = Probe.of(rest, self.y[sample]), np.array_split(np.arange(len(sample)), 2)
        errors = np.square(probe.residuals(*halves)).mean()
        return bool(errors < _EASY * probe.truth.var(axis=0).mean())

    def _by_words(self, sample: np.ndarray) -> Iterator[tuple[str, bool, str]]:
        for name in self.presence.parsed.schema.parser.text_columns:
            if found := telling_words(self.presence.parsed.cells(name), sample, self.y):
                # Where the text is all that there is, its words are the task.
                yield name, found[0] and len(self.table.sources) > 1, found[1]

    def _by_filler(self, sample: np.ndarray) -> Iterator[tuple[str, bool, str]]:
        """As `_by_presence`, where a 0 or another one value stands in for the gaps."""
        some, y, sizes = self.table.take(sample), self.y[sample], np.bincount(self.y[self.rows])
        values = np.nan_to_num(np.hstack([some.numbers, some.codes]), nan=np.inf)
        present = np.flatnonzero(np.bincount(y))
        # At least one of the two largest classes holds nothing but the filler.
        for one in present[np.argsort(-sizes[present], kind="stable")][:2]:
            fillers = np.median(values[y == one], axis=0)
            differs = (values != fillers) & np.isfinite(values)
            quiet = ~differs[y == one].any(axis=0) & (differs.sum(axis=0) >= 10)
            for feature in np.flatnonzero(quiet)[:_MOST_CANDIDATES]:
                if len(np.unique(y[differs[:, feature]])) == 1:
                    yield from self._filler_verdict(feature, fillers[feature], sizes)

    def _filler_verdict(
        self, feature: int, filler: float, sizes: np.ndarray
    ) -> Iterator[tuple[str, bool, str]]:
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
            yield self.table.feature_sources[feature], certain, reason

    def _may_be_chance(self, count: int, size: int) -> bool:
        """Whether `count` rows could all fall in a class of `size`, in one column or another."""
        return bool(count * np.log(len(self.rows) / size) < np.log(1e6 * self.table.width))

    def _by_value(self, sample: np.ndarray, evidence: float) -> Iterator[tuple[str, bool, str]]:
        some, y = self.table.take(sample), self.y[sample]
        agreement = beyond_chance(count_neighbors(some, y).agreeing / (len(y) - 1), y)
        # Rows with a gap agree by chance at best, and may hide a recoded label in the others.
        filled = np.r_[~np.isnan(some.numbers).T, some.codes.T >= 0].mean(axis=1)
        candidates = likeliest(agreement / filled.clip(0.3), 0.6, _MOST_CANDIDATES)
        closer = _balanced(self.rows, self.y, _CLOSER_LOOK_ROWS) if candidates else sample
        for feature in candidates:
            name = self.table.feature_sources[feature]
            values = feature_values(self.table, feature, closer)
            if _recodes(values, self.y[closer]) and _recodes(
                feature_values(self.table, feature, self.rows), self.y[self.rows]
            ):
                yield name, True, "is the label in another form: each value stands for one class"
            elif separates(values, self.y[closer], feature < some.numbers.shape[1], evidence):
                yield name, False, "tells the classes apart almost perfectly on its own"

    def _by_presence(self, sample: np.ndarray) -> Iterator[tuple[str, bool, str]]:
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
                yield name, certain, f"is filled in only where the label is {label}"
            elif filled[main] >= 0.98 * total and share >= 0.5 and sizes[main] <= 0.8 * len(y):
                yield name, False, f"is filled in almost only where the label is {label}"


def _balanced(rows: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """About `size` of `rows`, in their order, shared equally so that rare classes show."""
    strata = Strata.of(y[rows])
    share = max(10, size // int(np.count_nonzero(strata.sizes)))
    return rows[np.sort(strata.order[strata.ranks < share])]


def _recodes(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether values and classes pair off one to one. A gap may be a value, or just a gap."""
    classes = np.count_nonzero(np.bincount(y))
    codes = pd.factorize(values)[0] + 1
    if codes.max() > classes:
        return False
    pairs = np.bincount(codes * (y.max() + 1) + y, minlength=(codes.max() + 1) * (y.max() + 1))
    met = pairs.reshape(codes.max() + 1, -1) > 0
    if codes.max() == classes and (codes > 0).sum() >= 20:
        met = met[1:]
    return bool(met.sum() == met.any(axis=0).sum() == met.any(axis=1).sum() == classes)


def leak_notice(name: str, reason: str) -> Notice:
    message = (
        f"Column {name!r} {reason}. It was probably recorded once the answer was known, so it is "
        "left out of the model and the score. If you will really have it before you know the "
        "answer, name it in --trust."
    )
    return notice("leak", message, name)


def suspect_notice(name: str, reason: str) -> Notice:
    message = (
        f"Column {name!r} {reason}. That may be real, so it is kept. If it is only known once the "
        "answer is, the score is too good to be true: name it in --drop. If you will have it "
        "beforehand, name it in --trust."
    )
    return notice("leak", message, name)
