"""The columns that may say when a row was recorded, going by what they hold."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from metacleo.checks.time.periods import named_like_clock, running_counts, years_and_months
from metacleo.checks.time.serial_numbers import serial_numbers, spread_rows
from metacleo.columns.detection.identifiers import name_words, named_like_birth
from metacleo.columns.parsed_table import ParsedTable
from metacleo.errors import Notice, notice
from metacleo.sources.values.dates import DAY

_YEAR = 365.25  # days
# Dates that say nothing of when a row was recorded, such as a product's expiry.
_OTHER_DATE = re.compile(r"expir|\bdue\b|maturity|\bbuilt\b|founded|\bmodel\b|remod|manufact")
_MOST_GAPS = 0.2
_EDGE_COLUMNS = 100  # of a wider table, the numbers in the middle are measurements


@dataclass(frozen=True)
class TimeColumn:
    names: tuple[str, ...]  # a year and a month are two
    values: np.ndarray  # of each row, larger for later; NaN for a gap. Dates are days since 1970.
    kind: Literal["date", "period", "serial"]  # a period is a year, a month or the like

    @property
    def title(self) -> str:
        return " and ".join(map(repr, self.names))

    @property
    def filled(self) -> np.ndarray:
        """Rows with a gap count as the earliest."""
        return np.nan_to_num(self.values, nan=np.fmin.reduce(self.values))

    def gap_notices(self) -> list[Notice]:
        gaps = int(np.isnan(self.values).sum())
        message = (
            f"Rows with no {self.title} count as the earliest, so the model learns from them but "
            f"is not tested on them: {gaps:,} of {len(self.values):,}."
        )
        return [notice("time", message, self.names[0])] if gaps else []


def time_columns(parsed: ParsedTable, exempt: Collection[str]) -> list[TimeColumn]:
    """The likeliest first."""
    kinds = parsed.schema.kinds
    names = [
        name
        for place, name in enumerate(kinds)
        if kinds[name] != "number" or min(place, len(kinds) - place) < _EDGE_COLUMNS
    ]
    names = [n for n in names if n not in exempt and not _OTHER_DATE.search(name_words(n))]
    names = [name for name in names if not named_like_birth(name)]
    first = {name: place for place, name in reversed(list(enumerate(parsed.table.number_sources)))}
    numbers, dates = {}, {}
    some = spread_rows(parsed.table.numbers)
    may_be_time = ~(some % 1 > 0).any(axis=0) | (np.fmin.reduce(some) > 3e8)  # or a Unix time
    for name in names:
        kind, place = parsed.schema.kinds[name], first.get(name)
        if kind == "date" and place is not None:
            dates[name] = parsed.table.numbers[:, place]
        elif (
            kind == "number"
            and place is not None
            and (may_be_time[place] or named_like_clock(name))
        ):
            numbers[name] = parsed.table.numbers[:, place]
    events = _events(dates | _coded_dates(numbers))
    periods = [*years_and_months(parsed, names, numbers), *running_counts(numbers)]
    serials = serial_numbers(parsed, names, numbers)
    found = [
        *(TimeColumn((name,), days, "date") for name, days in events),
        *(TimeColumn(*period, "period") for period in periods),
        *(TimeColumn((name,), values, "serial") for name, values in serials),
    ]
    return [column for column in found if _can_order(column.values)]


def _can_order(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return len(known) >= (1 - _MOST_GAPS) * len(values) and bool((known > known.min()).mean() > 0.3)


def _events(dates: dict[str, np.ndarray]) -> list[tuple[str, np.ndarray]]:
    """Without those that look like birth dates, and the latest first: an order follows a signup."""
    edges = {
        name: np.nanquantile(days, [0.01, 0.5, 0.9, 0.99])
        for name, days in dates.items()
        if not np.isnan(days).all()
    }
    newest = max((quantiles[-1] for quantiles in edges.values()), default=0)
    events = [name for name in edges if not _are_births(edges[name], newest)]
    return [(name, dates[name]) for name in sorted(events, key=lambda name: -edges[name][1])]


def _are_births(quantiles: np.ndarray, newest: float) -> bool:
    """They span a generation, and thin out or end long before the table's other dates or 2012."""
    oldest, _, late, latest = quantiles
    thins_out = latest - late > 0.12 * (latest - oldest)
    ends_early = latest < max(newest - 10 * _YEAR, (2012 - 1970) * _YEAR)
    return bool(latest - oldest > 20 * _YEAR and (thins_out or ends_early))


def _coded_dates(numbers: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Numbers such as 202401 and 20240131, and Unix times, as about the days since 1970."""
    days = {}
    for name, values in numbers.items():
        low, high = np.fmin.reduce(some := spread_rows(values)), np.fmax.reduce(some)
        for unit in (1, 1e3, 1e6, 1e9):  # from 1995 to 2049
            if 8e8 * unit < low < high < 2.5e9 * unit:
                days[name] = values / unit / DAY
        for per_month in (1, 100):
            if 190_000 * per_month < low < high < 210_000 * per_month:
                (year, month), day = np.divmod(values // per_month, 100), values % per_month
                if not ((month < 1) | (month > 12) | (day > 31)).any():
                    days[name] = (year - 1970 + (month - 1 + day / 32) / 12) * _YEAR
    return days
