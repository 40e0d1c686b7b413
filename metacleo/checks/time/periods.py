"""Columns that count time in years, months, weeks, days or seconds."""

import re
from collections.abc import Iterator

import numpy as np

from metacleo.checks.time.serial_numbers import is_uniform, spread_rows
from metacleo.columns.detection.identifiers import name_words
from metacleo.columns.parsed_table import ParsedTable

type Period = tuple[tuple[str, ...], np.ndarray]  # its columns, and each row's value

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_NAME = re.compile(r"\b(year|yr|yyyy|jahr|ann.?e|a.?o)\b")
_MONTH_NAME = re.compile(r"\b(month|mo|mon|mnth|mm|monat|mois|mes)\b")
_TIME_NAME = re.compile(
    r"(.* )?(time ?stamp|epoch)|(year|month|week|day|period|step)( (no|number|index|id))?"
)


def years_and_months(
    parsed: ParsedTable, names: list[str], numbers: dict[str, np.ndarray]
) -> Iterator[Period]:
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
                yield (year, month), numbers[year] * 12 + values
        if not years and any(
            parsed.schema.kinds[n] == "constant" and _YEAR_NAME.search(name_words(n)) for n in names
        ):
            yield (month,), values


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
        for part in (spread_rows(values), values)
    )


def running_counts(numbers: dict[str, np.ndarray]) -> Iterator[Period]:
    """Counts of years, months, weeks or days that keep rising, unlike the month of a year."""
    cycles = {"month": 12, "week": 53, "day": 366}
    for name, values in numbers.items():
        words = name_words(name)
        highest = np.fmax.reduce(values)
        # Seconds since the start go on beyond a day, and unlike durations have no long tail.
        if (named_like_clock(name) and highest > 90_000 and is_uniform(values)) or (
            _TIME_NAME.fullmatch(words) and highest > cycles.get(words.split()[0], 0)
        ):
            yield (name,), values


def named_like_clock(name: str) -> bool:
    return name_words(name) in ("time", "seconds", "time s", "time sec", "time ms")
