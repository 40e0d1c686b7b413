"""Values that tell a model nothing, gaps and unseen categories, and when there are too many."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log
from typing import NamedTuple, Self

import numpy as np

from metacleo.columns.table import MISSING
from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.errors import MetaCLEOError, Notice, notice, with_cell

_LEAST_RISE = 0.25  # over the share among the validation rows
_ORDINARY_RISE = 0.1  # rows that come together are alike, so chance is reckoned from this much more
_CHANCE = 5e-10
_IMPORTANT = 0.05
_VALUES_NAMED = 5
_COLUMNS_NAMED = 10


class UnseenValuesWarning(UserWarning):
    """Rows were scored although the model does not know some of their values."""


class ColumnNorm(NamedTuple):
    share: float  # of the validation rows whose value was missing, rare or unseen
    importance: float  # the share of the predictions' variance that depends on the column


class Coded(NamedTuple):
    """Where a category column is among the codes, and which of its codes tell nothing."""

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
        coded = [(name, p.vocabulary) for name, p in self.parser.parsers.items() if p.vocabulary]
        return {
            name: Coded(place, vocabulary.rare, vocabulary.codes.get("", MISSING))
            for place, (name, vocabulary) in enumerate(coded)
            if name not in self.parser.text_columns
        }

    @cached_property
    def _last_numbers(self) -> dict[str, int]:
        """For every other column, the place of the parsed number that shows a gap."""
        places, end = {}, 0
        for name, parser in self.parser.parsers.items():
            end += 1 if name in self.parser.text_columns else parser.width
            if name not in self.categories:
                places[name] = end - 1
        return places

    def are_gaps(self, name: str, last_number: np.ndarray) -> np.ndarray:
        ends_in_length = self.parser.kinds[name] in ("text", "tags")
        return last_number == 0 if ends_in_length else np.isnan(last_number)

    def tally(self, rows: ParsedRows) -> Tally:
        tally = Tally(len(rows.numbers))
        if tally.rows == 1:  # its gaps are never told, and a list is quicker than an array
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
        """Of each column that has unseen categories, or far more gaps than it had."""
        lost = self.lost(tally)
        names = [*lost, *(name for name in tally.unseen if name not in lost)]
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
        named = [f"{text[:40]!r} ({count:,})" for text, count in values.most_common(_VALUES_NAMED)]
        more = len(values) - len(named)
        return with_cell(told, ", ".join(named) + f" and {more:,} more" * bool(more))


def warn_of(notices: list[Notice], stacklevel: int = 3) -> None:
    if notices:
        message = " ".join(told["message"] for told in notices)
        warnings.warn(message, UnseenValuesWarning, stacklevel=stacklevel)


def _is_far_more(count: int, rows: int, usual: float) -> bool:
    """Never so of fewer than ten rows."""
    share, ordinary = count / rows, usual + _ORDINARY_RISE
    if share <= 0.5 or share < usual + _LEAST_RISE:
        return False
    # Chernoff's bound on the chance of so many.
    pairs = ((share, ordinary), (1 - share, 1 - ordinary))
    return rows * sum(p * log(p / q) for p, q in pairs if p) > -log(_CHANCE)
