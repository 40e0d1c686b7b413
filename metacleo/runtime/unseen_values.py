"""Counts gaps and unseen categories, and says when there are too many of them."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import exp, log
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from metacleo.columns.table import MISSING
from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.errors import MetaCLEOError, Notice, notice, with_cell

_LEAST_RISE = 0.25  # over the share among the validation rows
# Rows that come together are alike, so a share may well differ by this much without a cause.
_ORDINARY_RISE = 0.1
_CHANCE_TO_STOP = 5e-10
_IMPORTANT = 0.05
_CHANCE_TO_TELL = 0.01
_VALUES_KEPT = 10_000  # of a column's unseen values, so that memory does not grow with the rows
_OTHERS = ""  # counts the rows of all further ones
_VALUES_NAMED = 5
_COLUMNS_NAMED = 10
_OUR_FILES = (f"{Path(__file__).parents[1]}{os.sep}",)


class UnseenValuesWarning(UserWarning):
    """Rows were scored although the model does not know some of their values."""


class ColumnNorm(NamedTuple):
    share: float  # of the validation rows whose value was missing, rare or unseen
    importance: float  # the share of the predictions' variance that depends on the column
    unseen: float = 0.0  # the share of the validation rows whose category was rare or unseen


class Coded(NamedTuple):
    """Where a category column is among the codes, and its codes for rare and for blank values."""

    place: int
    rare: int
    blank: int  # MISSING, or the code of a word such as "unknown" that stands in for a gap


@dataclass
class Tally:
    """Of some rows, by column."""

    rows: int = 0
    missing: Counter[str] = field(default_factory=Counter)
    unseen: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @classmethod
    def sum(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        total = cls()
        for part in parts:
            total.rows += part.rows
            total.missing.update(part.missing)
            for name, values in part.unseen.items():
                total.unseen[name].update(values)
        for name, values in total.unseen.items():
            if len(values) > _VALUES_KEPT:
                total.unseen[name] = kept = Counter(dict(values.most_common(_VALUES_KEPT // 2)))
                kept[_OTHERS] += values.total() - kept.total()
        return total

    def count(self, name: str) -> int:
        return self.missing[name] + self.unseen.get(name, Counter()).total()


@dataclass(frozen=True)
class UnseenValues:
    parser: TableParser
    norms: Mapping[str, ColumnNorm]  # empty in a model of format 1

    @cached_property
    def categories(self) -> dict[str, Coded]:
        """Without the texts, since a new text is nothing unusual."""
        return {
            name: Coded(self.parser.code_places[name], known.rare, known.codes.get("", MISSING))
            for name, parser in self.parser.parsers.items()
            if (known := parser.vocabulary) and parser.kind != "text"
        }

    @cached_property
    def _last_numbers(self) -> dict[str, int]:
        """For every other column, the place of the parsed number that shows a gap."""
        places = self.parser.number_places.items()
        return {name: own.stop - 1 for name, own in places if name not in self.categories}

    def are_gaps(self, name: str, last_number: np.ndarray) -> np.ndarray:
        ends_in_length = self.parser.kinds[name] in ("text", "tags")
        return last_number == 0 if ends_in_length else np.isnan(last_number)

    def tally(self, rows: ParsedRows) -> Tally:
        tally = Tally(len(rows.numbers))
        if (
            tally.rows == 1
        ):  # one row's gaps are never reported, and a list is quicker than an array
            codes = rows.codes[0].tolist()
            for name, (place, rare, _) in self.categories.items():
                if codes[place] in (MISSING, rare) and (text := rows.coded[name].texts[0]):
                    tally.unseen[name][text] = 1
            return tally
        for name, place in self._last_numbers.items():
            if count := self.are_gaps(name, rows.numbers[:, place]).sum():
                tally.missing[name] = int(count)
        for name, (place, rare, _) in self.categories.items():
            cells, column = rows.coded[name], rows.codes[:, place]
            if blanks := [row for row, text in enumerate(cells.texts) if not text]:
                tally.missing[name] = int(cells.counts[blanks].sum())
            counts = np.bincount(cells.rows[(column == MISSING) | (column == rare)])
            for row in np.flatnonzero(counts).tolist():
                if text := cells.texts[row]:
                    tally.unseen[name][text] += int(counts[row])
        return tally

    def notices(self, tally: Tally) -> list[Notice]:
        """Of each column that has more unseen categories than in validation, or far more gaps."""
        lost = self.lost(tally)
        names = [
            *lost,
            *(
                name
                for name in tally.unseen
                if name not in lost and self._has_more_unseen(name, tally)
            ),
        ]
        notices = [self._notice(name, tally) for name in names[:_COLUMNS_NAMED]]
        if more := [f"{name!r} ({tally.count(name):,})" for name in names[_COLUMNS_NAMED:]]:
            notices.append(notice("unseen", f"Also unseen or missing: {', '.join(more)}."))
        return notices

    def check(self, tally: Tally, way_on: str) -> None:
        """Stops if the columns that are mostly lost matter, alone or together."""
        lost = self.lost(tally)
        if sum(self.norms[name].importance for name in lost) < _IMPORTANT:
            return
        causes = [self._notice(name, tally)["message"] for name in lost[:_COLUMNS_NAMED]]
        raise MetaCLEOError(
            f"Most values of {'a column' if len(lost) == 1 else f'{len(lost):,} columns'} that the "
            f"model relies on are unseen or missing. {' '.join(causes)} Correct the table or "
            f"retrain the model. To predict all the same, {way_on}."
        )

    def lost(self, tally: Tally) -> list[str]:
        """The columns that are mostly unseen or missing, unlike before, by importance."""
        lost = [
            name
            for name in {**tally.missing, **tally.unseen}
            if name in self.norms
            and _is_far_more(tally.count(name), tally.rows, self.norms[name].share)
        ]
        return sorted(lost, key=lambda name: -self.norms[name].importance)

    def _has_more_unseen(self, name: str, tally: Tally) -> bool:
        if not (usual := self.norms[name].unseen if name in self.norms else 0):
            return True
        ordinary = usual + min(usual / 2, _ORDINARY_RISE)
        return _chance_of(tally.unseen[name].total(), tally.rows, ordinary) < _CHANCE_TO_TELL

    def _notice(self, name: str, tally: Tally) -> Notice:
        values, counts = tally.unseen.get(name), []
        if values:
            has_rare = self.categories[name].rare != MISSING
            what = "unseen or rare in training" if has_rare else "unseen in training"
            counts.append(f"{values.total():,} of {tally.rows:,} rows have a category {what}")
        if tally.missing[name]:
            counts.append(f"{tally.missing[name]:,} of {tally.rows:,} rows have no value")
        message = f"In column {name!r}, {', and '.join(counts)}."
        if name in self.norms and tally.rows > 1:
            message += (
                f" Of the validation rows, {self.norms[name].share:.0%} were unseen or missing."
            )
        told = notice("unseen", message, name)
        if not values:
            return told
        commonest = [pair for pair in values.most_common(_VALUES_NAMED + 1) if pair[0] != _OTHERS]
        named = [f"{text[:40]!r} ({count:,})" for text, count in commonest[:_VALUES_NAMED]]
        more = "many" if _OTHERS in values else f"{len(values) - len(named):,}"
        return with_cell(told, ", ".join(named) + f" and {more} more" * (len(values) > len(named)))


def warn_of(notices: list[Notice]) -> None:
    if notices:
        message = " ".join(told["message"] for told in notices)
        warnings.warn(message, UnseenValuesWarning, skip_file_prefixes=_OUR_FILES)


def _is_far_more(count: int, rows: int, usual: float) -> bool:
    """Never so of fewer than ten rows."""
    if count / rows <= 0.5 or count / rows < usual + _LEAST_RISE:
        return False
    return _chance_of(count, rows, usual + _ORDINARY_RISE) < _CHANCE_TO_STOP


def _chance_of(count: int, rows: int, expected: float) -> float:
    """Chernoff's bound on the chance of so many or more, at the `expected` share."""
    if (share := count / rows) <= expected:
        return 1.0
    pairs = ((share, expected), (1 - share, 1 - expected))
    return exp(-rows * sum(p * log(p / q) for p, q in pairs if p))
