"""What a column of dates shows of its language, its century and its time zone."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from metacleo.columns.detection.identifiers import named_like_birth
from metacleo.sources.values.ambiguous_values import Readings, readings_of, spread
from metacleo.sources.values.calendars import MONTH_AND_YEAR, SERIALS, WORD, Calendar, unaccented
from metacleo.sources.values.cells import Cells, fold
from metacleo.sources.values.dates import has_short_year, read_date, zone_offset

_LANGUAGES = (
    "de de_AT fr es it pt nl sv da nb fi is pl cs sk hu ro hr sl sr sr_Latn bg ru uk el tr lt lv "
    "et ca gl id ms fil sw af hi bn he ar"
)
_SKIPPED = "de del di den der am le el um a as alle uhr kl klo r g er o m d \u0433 \u0440 года року"
_WITH_MONTH = re.compile(r"\D{0,20}(?:\d{1,4}\D{3,22}|\D{3})\d{1,4}(?:\D.{0,20})?")
_OLDEST = 120  # years


def first_calendar(cells: Cells, has_serials: bool) -> Calendar:
    """Enough to tell whether the column holds dates."""
    calendar = Calendar(_month_words(cells), months_alone=_are_months(cells))
    return replace(calendar, first_serial=SERIALS.start) if has_serials else calendar


def with_century_and_zone(readings: Readings, style: str | None) -> Readings:
    cells, first = readings.cells, readings.notation
    assert isinstance(first, Calendar)
    seconds = readings.settle(style or readings.shown_style)[0]
    years = _short_years(cells, seconds, style)
    calendar = replace(_with_century(first, cells.name, years), zone=_zone(cells, seconds))
    if calendar.zone or (len(years) and calendar != first):
        return readings_of(cells, "date", style, calendar)
    return replace(readings, notation=calendar)


def _are_months(cells: Cells) -> bool:
    """Over several months, days would reach from near 1 to near 31, and no further."""
    found = [
        match for text in spread(cells.texts, 200) if (match := MONTH_AND_YEAR.fullmatch(text))
    ]
    if len({match[1] for match in found}) < 4:
        return False
    numbers = [int(match[2]) for match in found]
    return max(numbers) > 31 or max(numbers) - min(numbers) < 20


def _month_words(cells: Cells) -> dict[str, int]:
    """Those of each language that the column may be in."""
    glance = [text for text in spread(cells.texts, 200) if text]
    shaped = [text for text in glance if _WITH_MONTH.fullmatch(text)]
    if cells.seconds is not None or 2 * len(shaped) < len(glance):
        return {}
    foreign = [text for text in shaped if np.isnan(read_date(text)).all()]
    seen = {word for text in shaped for word in WORD.findall(unaccented(fold(text)))}
    if not foreign or not 0 < len(seen) < 100 or (len(seen) == 1 and _are_numbered(shaped)):
        return {}
    words: dict[str, int] = {}
    languages = sorted(_languages(), key=lambda language: -len(seen & language.keys()))
    for language in languages:
        months = {word for word in seen if language.get(word)}
        is_best = len(seen & language.keys()) == len(seen & languages[0].keys())
        if months and (is_best or months - words.keys()):
            words = language | words
    return dict.fromkeys(_SKIPPED.split(), 0) | words if words else {}


def _are_numbered(texts: list[str]) -> bool:
    """As "shop 7" and "shop 12" are. They are common, and the languages are slow to load."""
    numbers = [re.findall(r"\d+", text) for text in texts]
    return set(map(len, numbers)) == {1} and len({len(found[0]) for found in numbers}) > 1


@cache
def _languages() -> list[dict[str, int]]:
    from babel import Locale

    def names(contexts: Mapping) -> dict[str, int]:
        return {
            word: number
            for widths in contexts.values()
            for width in ("wide", "abbreviated")
            for number, name in widths[width].items()
            for word in WORD.findall(unaccented(fold(name)))
            if word not in ("de", "d'")
        }

    languages = []
    for locale in map(Locale.parse, _LANGUAGES.split()):
        months = names(locale.months)
        starts = Counter(start for start, _ in {(w[:3], number) for w, number in months.items()})
        short = {word[:3]: number for word, number in months.items() if starts[word[:3]] == 1}
        languages.append(dict.fromkeys(names(locale.days), 0) | short | months)
    return [languages[0] | {"mrz": 3}, *languages[1:]]  # as Excel writes it in German


def _with_century(calendar: Calendar, name: str, years: np.ndarray) -> Calendar:
    """A column's two-digit years keep together, and no birth is in the future."""

    def unused(last: int) -> int:
        """The years in a row without a date, around the end of the century up to `last`."""
        return 99 - int(np.ptp((last - years) % 100)) if len(years) else 0

    this_year = date.today().year
    calendar = replace(calendar, is_past=named_like_birth(name))
    usual = calendar.latest[0]
    best = max(range(usual, this_year + 99 - _OLDEST, -1), key=unused, default=usual)
    if unused(best) <= 2 * unused(usual) + 1:
        return calendar
    return replace(calendar, last_day=(best - unused(best) // 2, 12, 31))


def _short_years(cells: Cells, seconds: np.ndarray, style: str | None) -> np.ndarray:
    if cells.seconds is not None:
        return np.empty(0, int)
    is_short = ["%y" in (style or "") or has_short_year(text) for text in cells.texts]
    short = seconds[np.array(is_short) & np.isfinite(seconds)].astype("datetime64[s]")
    return np.unique(short.astype("datetime64[Y]").astype(int)) + 1970


def _zone(cells: Cells, seconds: np.ndarray) -> str | None:
    """The dtype's, or one that has all the column's offsets, or else the commonest offset."""
    if name := getattr(cells.zone, "key", None):
        return None if name == "UTC" else str(name)
    if cells.seconds is not None and not cells.zone:
        return None
    known = np.flatnonzero(np.abs(seconds) < 2**32)
    known = known[np.argsort(seconds[known])][:: len(known) // 500 or 1].tolist()
    moments = [datetime.fromtimestamp(seconds[place], UTC) for place in known]
    if cells.zone:
        offsets = [moment.astimezone(cells.zone).utcoffset() for moment in moments]
    else:
        written = (zone_offset(cells.texts[place]) for place in known)
        offsets = [None if ahead is None else timedelta(seconds=ahead) for ahead in written]
    pairs = [pair for pair in zip(moments, offsets, strict=True) if pair[1] is not None]
    counts = Counter(offset for _, offset in pairs)
    if 2 * len(pairs) <= len(known):
        return None
    for name in sorted(available_timezones(), reverse=True) if len(counts) > 1 else ():
        zone = ZoneInfo(name)
        if "/" in name and all(at.astimezone(zone).utcoffset() == offset for at, offset in pairs):
            return name
    offset = counts.most_common(1)[0][0]
    if not offset or abs(offset) >= timedelta(days=1):
        return None
    return datetime.now(timezone(offset)).strftime("%z")
