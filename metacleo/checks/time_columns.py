"""The columns that may say when a row arose, going by what they hold."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from metacleo.columns.identifiers import (
    name_words,
    named_like_birth,
    named_like_id,
    named_like_row_number,
)
from metacleo.columns.parsed_table import ParsedTable
from metacleo.errors import Notice, notice
from metacleo.sources.frames import NUMERIC

_YEAR = 365.25  # days
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Dates that belong to a thing or lie ahead of it, and so are not when its row arose.
_OTHER_DATE = re.compile(r"expir|\bdue\b|maturity|\bbuilt\b|founded|\bmodel\b|remod|manufact")
_YEAR_NAME = re.compile(r"\b(year|yr|yyyy|jahr|ann.?e|a.?o)\b")
_MONTH_NAME = re.compile(r"\b(month|mo|mon|mnth|mm|monat|mois|mes)\b")
_TIME_NAME = re.compile(
    r"(.* )?(time ?stamp|epoch)|(year|month|week|day|period|step)( (no|number|index|id))?"
)
_NUMBERED = re.compile(r"(\D*)(\d{1,15})")
_MOST_GAPS = 0.2
_SAMPLE = 200
_EDGE_COLUMNS = 100  # of a wider table, the numbers in the middle are measurements


@dataclass(frozen=True)
class TimeColumn:
    names: tuple[str, ...]  # a year and a month are two
    values: np.ndarray  # of each row, larger for later; NaN for a gap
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
    head = parsed.table.numbers[:_SAMPLE]
    may_be_time = ~(head % 1 > 0).any(axis=0) | (np.fmin.reduce(head) > 3e8)  # or a Unix time
    for name in names:
        kind, place = parsed.schema.kinds[name], first.get(name)
        if kind == "date" and place is not None:
            dates[name] = parsed.table.numbers[:, place]
        elif kind == "number" and place is not None and (may_be_time[place] or _is_clock(name)):
            numbers[name] = parsed.table.numbers[:, place]
    found = [
        *(
            TimeColumn((name,), days, "date")
            for name, days in _events(dates | _coded_dates(numbers))
        ),
        *_years_and_months(parsed, names, numbers),
        *_periods(numbers),
        *_serials(parsed, names, numbers),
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
        low, high = np.fmin.reduce(values[:_SAMPLE]), np.fmax.reduce(values[:_SAMPLE])
        for unit in (1, 1e3, 1e6, 1e9):  # from 1995 to 2049
            if 8e8 * unit < low < high < 2.5e9 * unit:
                days[name] = values / unit / 86_400
        for per_month in (1, 100):
            if 190_000 * per_month < low < high < 210_000 * per_month:
                (year, month), day = np.divmod(values // per_month, 100), values % per_month
                if not ((month < 1) | (month > 12) | (day > 31)).any():
                    days[name] = (year - 1970 + (month - 1 + day / 32) / 12) * _YEAR
    return days


def _years_and_months(
    parsed: ParsedTable, names: list[str], numbers: dict[str, np.ndarray]
) -> Iterator[TimeColumn]:
    years = [name for name, values in numbers.items() if _lie_between(values, 1900, 2100)]
    # A table of one year has that as a constant.
    if not years and not any(_YEAR_NAME.search(name_words(name)) for name in names):
        return
    months = {
        name: values for name in names if (values := _months(parsed, name, numbers)) is not None
    }
    for month, values in months.items():
        rest = _MONTH_NAME.sub("", name_words(month)).split()
        for year in years:
            if (
                _YEAR_NAME.sub("", name_words(year)).split() == rest
                or len(years) == len(months) == 1
            ):
                yield TimeColumn((year, month), numbers[year] * 12 + values, "period")
        if not years and any(
            parsed.schema.kinds[n] == "constant" and _YEAR_NAME.search(name_words(n)) for n in names
        ):
            yield TimeColumn((month,), values, "period")


def _months(parsed: ParsedTable, name: str, numbers: dict[str, np.ndarray]) -> np.ndarray | None:
    if name in numbers:
        values = numbers[name]
        is_month = _lie_between(values, 1, 12) and (
            _MONTH_NAME.search(name_words(name)) or np.ptp(np.nan_to_num(values, nan=1)) == 11
        )
        return values if is_month else None
    if parsed.schema.kinds[name] != "category" or len((cells := parsed.cells(name)).texts) > 40:
        return None
    places = {month: place for place, month in enumerate(_MONTHS, 1)}
    places |= {f"{place:0{digits}}": place for place in range(1, 13) for digits in (1, 2)}
    months = np.array(
        [places.get(text[:3].lower(), np.nan if not text else 0) for text in cells.texts]
    )
    is_named = _MONTH_NAME.search(name_words(name)) or not any(map(str.isdigit, cells.texts))
    return months[cells.rows] if is_named and (months != 0).all() else None


def _lie_between(values: np.ndarray, low: int, high: int) -> bool:
    return all(
        low <= np.fmin.reduce(part) <= np.fmax.reduce(part) <= high
        for part in (values[:_SAMPLE], values)
    )


def _periods(numbers: dict[str, np.ndarray]) -> Iterator[TimeColumn]:
    """A count of years, months, weeks or days that goes on, and does not come round again."""
    cycles = {"month": 12, "week": 53, "day": 366}
    for name, values in numbers.items():
        words = name_words(name)
        highest = np.fmax.reduce(values)
        # Seconds since the start go on beyond a day, and unlike durations do not thin out.
        if (_is_clock(name) and highest > 90_000 and _is_even(values)) or (
            _TIME_NAME.fullmatch(words) and highest > cycles.get(words.split()[0], 0)
        ):
            yield TimeColumn((name,), values, "period")


def _is_clock(name: str) -> bool:
    return name_words(name) in ("time", "seconds", "time s", "time sec", "time ms")


def _is_even(values: np.ndarray) -> bool:
    stretches = np.diff(np.nanquantile(values, np.linspace(0, 1, 11)))
    return bool(stretches.max() < 3 * stretches.min())


def _serials(
    parsed: ParsedTable, names: list[str], numbers: dict[str, np.ndarray]
) -> Iterator[TimeColumn]:
    for name in names:
        is_identifier = parsed.schema.kinds[name] == "identifier"
        values = _identifier_numbers(parsed, name) if is_identifier else numbers.get(name)
        # A row number only repeats the file's order, which may be any.
        if values is None or named_like_row_number(name):
            continue
        is_varied = len(np.unique(head := values[:_SAMPLE])) >= len(head) / 4
        # An order's number may stand on each of its few lines.
        if is_varied and not is_identifier and named_like_id(name):
            distinct, lines = np.unique_counts(values[~np.isnan(values)])
            is_identifier = lines.mean() <= 5 and lines.max() <= 20 and _is_serial(distinct)
        if is_varied and (is_identifier or _is_serial(values)):
            yield TimeColumn((name,), values, "serial")


def _identifier_numbers(parsed: ParsedTable, name: str) -> np.ndarray | None:
    """Of ids such as 1042 or T-1042."""
    if parsed.frame[name].dtype.kind in NUMERIC:
        return parsed.frame[name].to_numpy(float, na_value=np.nan)
    cells = parsed.cells(name)
    parts = [_NUMBERED.fullmatch(text) for text in cells.texts[:_SAMPLE] if text]
    if not all(parts) or len({part[1] for part in parts if part}) != 1:
        return None
    digits = pd.Series(cells.texts).str.replace(r"^\D*", "", regex=True)
    return pd.to_numeric(digits, errors="coerce").to_numpy(float, na_value=np.nan)[cells.rows]


def _is_serial(values: np.ndarray) -> bool:
    """Whole numbers that fill their range evenly, and repeat far less than measurements would."""
    ordered = np.sort(values[~np.isnan(values)])
    steps = np.diff(ordered)
    if len(ordered) < 50 or (steps == 0).mean() > 0.02 or (ordered % 1).any():
        return False
    by_chance = len(ordered) ** 2 / (2 * np.ptp(ordered))
    # Random draws leave steps that vary as much as their mean.
    is_regular = steps.std() < 0.8 * steps.mean() or by_chance > 5 + 4 * (steps == 0).sum()
    return bool(_is_even(ordered) and (is_regular or ordered[0] > 10 * np.ptp(ordered)))
