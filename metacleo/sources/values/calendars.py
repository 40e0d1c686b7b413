"""What the dates of one column need beyond `read_date`: a language, a century, a time zone."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from functools import cached_property
from math import isnan
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from metacleo.sources.values.cells import fold
from metacleo.sources.values.dates import (
    DAY,
    LAST_DAY,
    MONTH_NAMES,
    Day,
    read_date,
    read_formatted,
    zone_offset,
)

WORD = re.compile(r"[^\d\s.,/:+-]+")
SERIALS = range(3_000, 73_051)  # a spreadsheet's days from 1908 to 2099; fewer may be a year
LATE_SERIALS = range(30_000, SERIALS.stop)  # from 1982: more than any count of days since 1960
RECENT_SERIALS = range(36_526, 49_310)  # from 2000 to 2034
_SERIAL_OF_1970 = 25_569
_SERIAL = re.compile(r"(\d{4,5})([.,]\d+)?")
_MONTHS_IN = {"q": 3, "h": 6, "s": 6, "m": 1}  # a quarter, a half, a semester, a month
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PERIODS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:fy ?)?{_YEAR}[-/ ]?(?P<length>[qhsmw])(?P<number>\d\d?)",
        rf"(?P<length>[qhw])(?P<number>\d\d?)[-/ ]{_YEAR}",
        rf"(?P<number>\d)(?P<length>[qh])[-/ ]?{_YEAR}",
        r"(?P<length>q)(?P<number>[1-4])(?:[-/']| '?)(?P<year>\d\d)",
    )
]
_MONTH_NAMES = dict(enumerate(MONTH_NAMES, 1))
_WEEKDAY = "[日月火水木金土]曜日|星期.|.요일|[(].[)]"
MONTH_AND_YEAR = re.compile(r"([^\d\s.'/-]{3,})\.?[-/ ]'?(\d\d)")  # Mar-19, as Excel writes it
_SPAN = re.compile(r"(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d")  # as pandas writes a week
_EAST_ASIAN = re.compile(
    rf"(\d{{4}}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])? ?(?:{_WEEKDAY})?"
)


@dataclass(frozen=True)
class Calendar:
    words: dict[str, int] = field(default_factory=dict)  # each one's month; 0 for one to skip
    last_day: Day = LAST_DAY  # that a two-digit year can mean
    is_past: bool = False  # whether it never means a day after today either, as of a birth
    zone: str | None = None  # a name or an offset, on whose clocks times are read; or else UTC
    first_serial: int = LATE_SERIALS.start
    months_alone: bool = False  # whether Mar-19 is a month of 2019, rather than a day

    @property
    def latest(self) -> Day:
        return min(self.last_day, date.today().timetuple()[:3]) if self.is_past else self.last_day

    def read(self, text: str, pattern: str | None = None) -> tuple[float, ...]:
        """As `read_date`."""
        last = self.latest
        moments = read_formatted(text, pattern, last) if pattern else read_date(text, last)
        if text and all(map(isnan, moments)):
            serial = _SERIAL.fullmatch(text)
            if serial and self.first_serial <= int(serial[1]) < SERIALS.stop:
                return (round((float(text.replace(",", ".")) - _SERIAL_OF_1970) * DAY, 0),) * 3
            moments = read_date(text := self._in_english(text[:80]), last)
        if self.zone and zone_offset(text) is not None:
            local = {moment: self.on_the_clock(moment) for moment in set(moments)}
            return tuple(map(local.__getitem__, moments))
        return moments

    def on_the_clock(self, instant: float) -> float:
        with suppress(ValueError, OverflowError, OSError):  # a gap, or the year 1 or 9999
            if offset := datetime.fromtimestamp(instant, self._zone).utcoffset():
                return instant + offset.total_seconds()
        return instant

    def all_on_the_clock(self, instants: np.ndarray) -> np.ndarray:
        moments = pd.to_datetime(np.floor(instants), unit="s", utc=True)
        ahead = moments.tz_convert(self._zone).tz_localize(None) - moments.tz_localize(None)
        return instants + ahead.total_seconds().to_numpy()

    @cached_property
    def _zone(self) -> tzinfo | None:
        if self.zone and self.zone[0] in "+-":
            return datetime.strptime(self.zone, "%z").tzinfo
        return ZoneInfo(self.zone) if self.zone else None

    def _in_english(self, text: str) -> str:
        text = fold(text)
        if span := _SPAN.fullmatch(text):
            return span[1]
        for pattern in _PERIODS:
            if found := pattern.fullmatch(text):
                return _first_day(**found.groupdict())
        if found := _EAST_ASIAN.match(text):
            return f"{found[1]}/{found[2]}/{found[3] or 1} {text[found.end() :]}"
        if self.months_alone and (found := MONTH_AND_YEAR.fullmatch(text)):
            text = f"1 {found[1]} {found[2]}"
        parts = re.split(f"({WORD.pattern})", unaccented(text))
        months = [(place, n) for place, part in enumerate(parts) if (n := self.words.get(part))]
        if not months:
            return text
        place, month = months[-1]  # the last, since "mar" is a weekday too
        parts = [" " if part in self.words else part for part in parts]
        parts[place] = f" {_MONTH_NAMES[month]} "
        return re.sub(r"(?<!\d)[-/.,](?!\d\d:)|[-/.,](?!\d)", " ", "".join(parts))


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def _first_day(year: str, length: str, number: str) -> str:
    try:
        if length == "w":
            return date.fromisocalendar(int(year), int(number), 1).isoformat()
        return f"1 {_MONTH_NAMES[(int(number) - 1) * _MONTHS_IN[length] + 1]} {year}"
    except KeyError, ValueError:
        return ""
