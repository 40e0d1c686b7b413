"""Dates and times as people write them, read as seconds since 1970 in UTC."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache
from math import nan

ORDERS = ("dmy", "mdy", "ymd")  # in the order of `read_date`'s answers
DAY = 86_400

_NO_DATE = (nan, nan, nan)
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4}
_ZONE_HOURS |= {"cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = re.compile(
    r"(?:^|,? |t)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    rf" ?({'|'.join(_ZONE_HOURS)})? ?(?:([-+])(\d\d?):?(\d\d)?)?$"
)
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


def read_date(text: str) -> tuple[float, ...]:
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
        return _midnights(text)
    seconds = _since_midnight(clock)
    midnights = _midnights(text[: clock.start()]) if clock.start() else (0.0, 0.0, 0.0)
    return tuple(midnight + seconds for midnight in midnights)


def read_formatted(text: str, pattern: str) -> tuple[float, ...]:
    """`text` read with a `strptime` pattern, or else as any other date."""
    try:
        return (_seconds(datetime.strptime(text, pattern)),) * 3
    except ValueError:
        return read_date(text)


def has_day_and_no_zone(text: str) -> bool:
    """Whether a plain timestamp can hold all that `text` says, and no more."""
    clock = _CLOCK.search(text.lower())
    day = text[: clock.start()] if clock else text
    return len(re.findall(r"\d+|[^\W\d]+", day)) >= 3 and not (clock and (clock[5] or clock[6]))


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _since_midnight(clock: re.Match[str]) -> float:
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = clock.groups()
    if int(hour) > 24:
        return nan
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    ahead = 60 * _ZONE_HOURS.get(zone, 0)
    if sign:
        ahead += int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0))
    return 60 * (60 * hours + int(minute) - ahead) + float((second or "0").replace(",", "."))


@lru_cache(maxsize=2**14)  # many timestamps share a day
def _midnights(text: str) -> tuple[float, ...]:
    text = _WEEKDAY.sub("", text)
    if found := _THREE_NUMBERS.fullmatch(text):
        first, mark, second, third = found.groups()
        if len(first) == 4:
            return (_midnight(first, second, third),) * 3
        if mark == "." and len(text) < 8:  # 1.2.10 is a version
            return _NO_DATE
        dmy, mdy = _midnight(third, second, first), _midnight(third, first, second)
        if mark == "." and dmy == dmy:  # where dots are used, the day comes first
            mdy = nan
        return dmy, mdy, _midnight(first, second, third)
    for pattern in _ONE_READING:
        if found := pattern.fullmatch(text):
            return (_midnight(**found.groupdict()),) * 3
    return _NO_DATE


def _midnight(year: str, month: str, day: str = "1") -> float:
    if len(year) == 1:
        return nan
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as strptime does
    try:
        day_number = date(century + int(year), int(_MONTHS.get(month, month)), int(day)).toordinal()
    except ValueError:
        return nan
    return float((day_number - _EPOCH) * DAY)
