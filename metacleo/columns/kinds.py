"""Deciding what a column that is not plainly numeric holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from metacleo.columns.categories import category_keys, key_counts
from metacleo.columns.identifiers import named_like_code, nearly_unique, numbers_identify
from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import find_column
from metacleo.sources.values.ambiguous_values import (
    FEW_VALUES,
    STYLES,
    Readings,
    find_readings,
    readings_of,
    spread,
)
from metacleo.sources.values.cells import Cells
from metacleo.sources.values.numerals import CODE

KINDS = ("number", "category", "date", "text", "identifier", "constant")
_WORD = re.compile(r"[^\W\d_]\S*")
_UNSPACED = re.compile("[\u3040-\u9fff]")  # Chinese and Japanese


@dataclass(frozen=True)
class Finding:
    """A column's kind, with the work that was done to find it."""

    kind: str
    cells: Cells
    readings: Readings | None = None  # of numbers and dates
    keys: list[str] | None = None  # of categories and text
    style: str | None = None  # the one that the user set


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


def as_given(cells: Cells, kind: str, style: str | None) -> Finding:
    if kind in STYLES:
        return Finding(kind, cells, readings_of(cells, kind, style), style=style)
    return Finding(kind, cells, keys=category_keys(cells))


def detect(cells: Cells, categorical: bool, typed: bool) -> Finding:
    """`categorical`: the column's dtype says so. `typed`: the table has numeric columns."""
    readings = None if categorical else find_readings(cells)
    if readings is None or _are_codes(readings, typed):
        return _detect_words(cells)
    values = readings.values[cells.rows, 0]
    if len(cells.texts) == 1:
        return Finding("constant", cells)
    if readings.kind == "number" and numbers_identify(cells.name, values):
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


def _detect_words(cells: Cells) -> Finding:
    keys = category_keys(cells)
    counts = key_counts(cells, keys)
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
    return Finding(kind, cells, keys=keys)


def _word_count(text: str) -> float:
    return len(_UNSPACED.findall(text)) / 2 + len(_WORD.findall(text))
