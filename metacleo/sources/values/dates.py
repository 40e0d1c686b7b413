"""Dates and times as people write them, read as seconds since 1970 in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache, partial
from math import nan

ORDERS = ("dmy", "mdy", "ymd")  # in the order of `read_date`'s answers
DAY = 86_400
LAST_DAY = (2068, 12, 31)  # that a two-digit year means to `strptime`

Day = tuple[int, int, int]  # its year, month and day

_NO_DATE = (nan, nan, nan)
_EPOCH = date(1970, 1, 1).toordinal()
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTHS = {"sept": 9} | {
    spelling: number for number, name in enumerate(MONTH_NAMES, 1) for spelling in (name, name[:3])
}
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4}
_ZONE_HOURS |= {"cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = re.compile(
    r"(?:^|,? |t)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    rf" ?({'|'.join(_ZONE_HOURS)})? ?(?:([-+])(\d\d?):?(\d\d)?)?$"
)
_FOUR_DIGITS = re.compile(r"\d{4}")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)")
_THREE_NUMBERS = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)")
_NAMED = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_ONE_READING = [
    re.compile(pattern)
    for pattern in (
        rf"{_DAY}[-/ ]?{_NAMED},?[-/ ]?(?P<year>\d{{4}}|\d\d)",
        rf"{_NAMED}[-/ ]{_DAY},?[-/ ](?P<year>\d{{4}}|\d\d)",
        rf"(?P<year>\d{{4}})[-/ ]{_NAMED}[-/ ]{_DAY}",
        rf"{_NAMED}[-/ ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d)/(?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    )
]


def read_date(text: str, last_day: Day = LAST_DAY) -> tuple[float, ...]:
    """What `text` is with the day, the month or the year first; NaN where it is no date."""
    if _ISO.match(text):
        try:
            return (_seconds(datetime.fromisoformat(text)),) * 3
        except ValueError:
            pass  # it may yet end in "PM" or a zone's name
    if len(text) > 60:
        return _NO_DATE
    text = " ".join(text.lower().split())
    clock = _CLOCK.search(text)
    if not clock:
        return _midnights(text, last_day)
    seconds = _since_midnight(clock)
    midnights = _midnights(text[: clock.start()], last_day) if clock.start() else (0.0, 0.0, 0.0)
    return tuple(midnight + seconds for midnight in midnights)


def read_formatted(text: str, pattern: str, last_day: Day = LAST_DAY) -> tuple[float, ...]:
    """`text` read with a `strptime` pattern, or else as any other date."""
    try:
        moment = datetime.strptime(text, pattern)
        if "%y" in pattern:
            moment = moment.replace(_year(moment.year % 100, moment.month, moment.day, last_day))
        return (_seconds(moment),) * 3
    except ValueError:
        return read_date(text, last_day)


def zone_offset(text: str) -> int | None:
    """The seconds by which `text` says that it is ahead of UTC."""
    if _ISO.match(text):
        with suppress(ValueError):  # much quicker
            offset = datetime.fromisoformat(text).utcoffset()
            return None if offset is None else int(offset.total_seconds())
    clock = _CLOCK.search(" ".join(text.lower().split()))
    return 60 * _minutes_ahead(clock) if clock and (clock[5] or clock[6]) else None


def has_short_year(text: str) -> bool:
    """Whether a date's year, if it has one, leaves out the century."""
    return bool(text) and not _FOUR_DIGITS.search(text.partition(":")[0])


def has_day_and_no_zone(text: str) -> bool:
    """Whether a plain timestamp can hold all that `text` says, and no more."""
    clock = _CLOCK.search(text.lower())
    day = text[: clock.start()] if clock else text
    return len(re.findall(r"\d+|[^\W\d]+", day)) >= 3 and not (clock and (clock[5] or clock[6]))


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _since_midnight(clock: re.Match[str]) -> float:
    hour, minute, second, half = clock.groups()[:4]
    if int(hour) > 24:
        return nan
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    minutes = 60 * hours + int(minute) - _minutes_ahead(clock)
    return 60 * minutes + float((second or "0").replace(",", "."))


def _minutes_ahead(clock: re.Match[str]) -> int:
    zone, sign, hours, minutes = clock.groups()[4:]
    offset = int(f"{sign}1") * (60 * int(hours) + int(minutes or 0)) if sign else 0
    return 60 * _ZONE_HOURS.get(zone, 0) + offset


@lru_cache(maxsize=2**14)  # many timestamps share a day
def _midnights(text: str, last_day: Day) -> tuple[float, ...]:
    text, midnight = _WEEKDAY.sub("", text), partial(_midnight, last_day)
    if found := _THREE_NUMBERS.fullmatch(text):
        first, mark, second, third = found.groups()
        if len(first) == 4:
            return (midnight(first, second, third),) * 3
        if mark == "." and len(text) < 8:  # 1.2.10 is a version
            return _NO_DATE
        dmy, mdy = midnight(third, second, first), midnight(third, first, second)
        if mark == "." and dmy == dmy:  # where dots are used, the day comes first
            mdy = nan
        return dmy, mdy, midnight(first, second, third)
    for pattern in _ONE_READING:
        if found := pattern.fullmatch(text):
            return (midnight(**found.groupdict()),) * 3
    return _NO_DATE


def _midnight(last_day: Day, year: str, month: str, day: str = "1") -> float:
    if len(year) == 1:
        return nan
    try:
        rest = int(_MONTHS.get(month, month)), int(day)
        whole = int(year) if len(year) == 4 else _year(int(year), *rest, last_day)
        return float((date(whole, *rest).toordinal() - _EPOCH) * DAY)
    except ValueError:
        return nan


def _year(digits: int, month: int, day: int, last_day: Day) -> int:
    year = last_day[0] // 100 * 100 + digits
    return year - 100 * ((year, month, day) > last_day)
