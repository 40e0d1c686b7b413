"""Deciding what a column that is not plainly numeric holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metacleo.columns.categories import key_counts
from metacleo.columns.detection.fit_calendar import first_calendar, with_century_and_zone
from metacleo.columns.detection.fit_lists import list_kind
from metacleo.columns.detection.fit_units import durations, fit_units
from metacleo.columns.detection.identifiers import (
    named_like_birth,
    named_like_code,
    named_like_date,
    nearly_unique,
    numbers_identify,
)
from metacleo.columns.spellings import Spellings
from metacleo.columns.text.tokens import UNSPACED
from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import EXACT_FLOATS, find_column
from metacleo.sources.values.ambiguous_values import (
    FEW_VALUES,
    STYLES,
    Readings,
    find_readings,
    readings_of,
    spread,
)
from metacleo.sources.values.calendars import LATE_SERIALS, SERIALS
from metacleo.sources.values.cells import Cells, cell_text, cells_of
from metacleo.sources.values.numerals import CODE, are_versions
from metacleo.sources.values.units import Units

KINDS = ("number", "category", "date", "text", "tags", "vector", "identifier", "constant")
_MANY_TEXTS = 20_000
_WHOLE = re.compile(r"-?[0-9]+")
_WORD = re.compile(r"[^\W\d_]\S*")
_IDEOGRAPH = re.compile("[\u3040-\u9fff]")  # Chinese and Japanese


@dataclass(frozen=True)
class Finding:
    """A column's kind, with the work that was done to find it."""

    kind: str
    cells: Cells
    readings: Readings | None = None  # of numbers and dates
    spellings: Spellings | None = None  # of categories and text
    style: str | None = None  # the one that the user set
    levels: list[str] | None = None  # of an ordered category


def given_kinds(
    column_kinds: Mapping[str, str] | None, columns: list[str]
) -> dict[str, tuple[str, str | None]]:
    """The user's `column_kinds`, checked: the kind and style of each column that it names."""
    given, known = {}, set(columns)
    for name, value in (column_kinds or {}).items():
        kind, _, style = (part.strip() for part in str(value).partition(":"))
        kind, style = kind.lower(), style if "%" in style else style.lower()
        styled = style in STYLES.get(kind, ()) or (kind == "date" and "%" in style)
        if kind not in KINDS or (style and not styled):
            styles = [f"{kind}:{style}" for kind in STYLES for style in STYLES[kind]]
            raise MetaCLEOError(
                f"column_kinds gives column {name!r} the unknown kind {value!r}. Use one of "
                f"{', '.join([*KINDS, *styles])}, or a pattern such as date:%d%m%Y."
            )
        given[name if name in known else find_column(name, columns)] = (kind, style or None)
    return given


def find_kind(column: pd.Series, given: tuple[str, str | None] | None, typed: bool) -> Finding:
    """`given` is the user's kind and style. `typed`: the table has numeric columns."""
    cells, dtype = cells_of(str(column.name), column), column.dtype
    if given:
        finding = as_given(cells, *given)
    elif isinstance(dtype, pd.CategoricalDtype):
        finding = _among_words(cells, Spellings.of(cells, as_written=dtype.ordered))
    else:
        return _detect(cells, typed, durations() if dtype.kind == "m" else fit_units(cells))
    if not (isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and len(dtype.categories) > 2):
        return finding
    kind = finding.kind if given or finding.kind == "constant" else "category"
    return replace(finding, kind=kind, levels=[cell_text(level) for level in dtype.categories])


def as_given(cells: Cells, kind: str, style: str | None) -> Finding:
    if kind == "number":
        readings = readings_of(cells, kind, style, fit_units(cells, is_number=True))
    elif kind == "date":
        readings = readings_of(cells, kind, style, first_calendar(cells, has_serials=True))
        readings = with_century_and_zone(readings, style)
    else:
        return Finding(kind, cells, spellings=Spellings.of(cells, as_written=kind == "category"))
    return Finding(kind, cells, readings, style=style)


def quantities(cells: Cells, units: Units | None) -> Readings | None:
    """The column as numbers or as dates, if it is either."""
    readings = find_readings(cells, {"number": units, "date": first_calendar(cells, False)})
    if readings and readings.kind == "date":
        return with_century_and_zone(readings, None)
    if readings and not units and are_serials(cells.name, readings.values[cells.rows, 0]):
        return as_given(cells, "date", None).readings
    return readings


def are_serials(name: str, values: np.ndarray) -> bool:
    """Whether these numbers are the days that a spreadsheet keeps behind its dates."""
    if not named_like_date(name) or not len(known := values[~np.isnan(values)]):
        return False
    typical = 10_000 if named_like_birth(name) else LATE_SERIALS.start
    return (
        SERIALS.start <= known.min() and known.max() < SERIALS.stop and np.median(known) >= typical
    )


def _are_long_codes(cells: Cells) -> bool:
    """Whether these are whole numbers that floats would round, and that name things."""
    texts = [text for text in cells.texts if text]
    if all(len(text) < 16 for text in texts) or not all(map(_WHOLE.fullmatch, texts)):
        return False
    floats = set(map(float, texts))
    if max(map(abs, floats)) < EXACT_FLOATS:
        return False
    if named_like_code(cells.name) or len(floats) < len(set(texts)):
        return True
    filled = int(cells.counts[list(map(bool, cells.texts))].sum())
    are_round = all(text.endswith("000") for text in texts)  # such as times in nanoseconds
    return not (are_round or nearly_unique(len(floats), filled))


def _detect(cells: Cells, typed: bool, units: Units | None) -> Finding:
    readings = quantities(cells, units)
    is_number = readings is not None and readings.kind == "number"
    if is_number and (_are_long_codes(cells) or are_versions(cells.texts, cells.counts)):
        readings = None
    elif readings is None and (kind := list_kind(cells)):
        return Finding(kind, cells, spellings=Spellings.of(cells) if kind == "text" else None)
    if finding := _among_quantities(readings, typed):
        return finding
    if _are_many_identifiers(cells):
        return Finding("identifier", cells)
    return _among_words(cells, Spellings.of(cells))


def _are_many_identifiers(cells: Cells) -> bool:
    """Going by a sample, since comparing the spellings of a million ids takes seconds."""
    if len(cells.texts) < _MANY_TEXTS or not nearly_unique(len(cells.texts), len(cells.rows)):
        return False
    return bool(np.mean([_word_count(text) for text in spread(cells.texts, 200)]) < 1.5)


def _among_quantities(readings: Readings | None, typed: bool) -> Finding | None:
    if readings is None or _are_codes(readings, typed):
        return None
    cells = readings.cells
    if len(cells.texts) == 1:
        return Finding("constant", cells)
    if readings.kind == "number" and numbers_identify(cells.name, readings.values[cells.rows, 0]):
        return Finding("identifier", cells)
    return Finding(readings.kind, cells, readings)


def _are_codes(readings: Readings, typed: bool) -> bool:
    """Whether digits that came as text are names, such as 007 or a postcode, and not amounts."""
    cells = readings.cells
    if readings.kind == "date" or not cells.spelled[readings.readable].all():
        return False
    digits = [cells.texts[place] for place in np.flatnonzero(readings.readable)]
    if any(map(CODE.fullmatch, digits)):
        return True
    if not all(text.removeprefix("-").isdigit() for text in digits):
        return False
    if named_like_code(cells.name):
        return True
    if any(cells.texts[place] for place in np.flatnonzero(~readings.readable)):
        return False  # a word among the numbers is why they came as text
    # Beside numeric columns, someone chose to make this one text.
    return len(digits) <= max(FEW_VALUES, typed * len(cells.rows) / 2)


def _among_words(cells: Cells, spellings: Spellings) -> Finding:
    counts = key_counts(cells, spellings.keys)
    distinct, filled = len(counts), counts.total()
    if not distinct or (distinct == 1 and filled == len(cells.rows)):
        return Finding("constant", cells)
    kind = "category"
    if distinct >= FEW_VALUES:
        glance = spread(sorted(counts), 200)
        words = np.mean([_word_count(key) for key in glance])
        if words >= 4 or (words >= 1.5 and distinct > min(300, 0.3 * filled)):
            kind = "text"
        elif nearly_unique(distinct, filled):
            kind = "identifier"
    return Finding(kind, cells, spellings=spellings)


def _word_count(text: str) -> float:
    unspaced = len(_IDEOGRAPH.findall(text)) / 2 + sum(map(len, UNSPACED.findall(text))) / 6
    return unspaced + len(_WORD.findall(text))
