"""Columns of text as numbers, booleans and dates, wherever that is certain and loses nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metacleo.tables.cells import ANY_GAP, GAPS, Cells
from metacleo.tables.dates import has_day_and_no_zone
from metacleo.tables.frames import unique_names
from metacleo.tables.kinds import find_readings
from metacleo.tables.numerals import CODE
from metacleo.tables.readings import STYLE_KEYS, Readings, common_style


def _spellings(words: frozenset[str]) -> pa.Array:
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return pa.array(sorted({"NaN", "NaT", *(case(word) for case, word in product(cases, words))}))


_GAPS, _ANY_GAP = _spellings(GAPS), _spellings(ANY_GAP)
_GLANCE = 50


@dataclass(frozen=True)
class _Column:
    values: Any  # the best that can be made of it without knowing the file's styles
    kind: str = ""
    shown_style: str | None = None
    readings: Readings | None = None


def typed_frame(
    header: list[str], body: pa.Table, stated: Mapping[str, str | None], separator: str = ","
) -> pd.DataFrame:
    """`stated` holds the user's style for "number" and for "date". Empty rows are dropped."""
    texts = [pc.utf8_trim_whitespace(column) for column in body.columns]
    used_rows, names, kept = np.zeros(body.num_rows, bool), [], []
    for name, column in zip(header, texts, strict=True):
        filled = pc.binary_length(column).to_numpy() > 0
        if name.strip() or filled.any():
            used_rows |= filled
            names.append(name)
            kept.append(column)
    if not used_rows.all():
        kept = [column.filter(used_rows) for column in kept]
    # Where semicolons separate, commas may well be decimal, and then 1.234 is a thousand and more.
    doubt_points = stated["number"] == "comma" or (separator == ";" and not stated["number"])
    columns = [_examine(column, doubt_points) for column in kept]
    styles = {
        kind: stated[kind] or common_style(c.shown_style for c in columns if c.kind == kind)
        for kind in STYLE_KEYS
    }
    values = [_settled(column, styles.get(column.kind)) for column in columns]
    frame = pd.DataFrame(dict(zip(unique_names(names), values, strict=True)), copy=False)
    frame.attrs = {STYLE_KEYS[kind]: style for kind, style in styles.items() if style}
    return frame


def _examine(texts: pa.ChunkedArray, doubt_points: bool) -> _Column:
    filled = _without(texts, _ANY_GAP)
    if plain := _plain_numbers(filled, doubt_points):
        return plain
    words = _without(texts, _GAPS)
    values = words.to_pandas()
    encoded = pc.dictionary_encode(filled.cast(pa.large_string()).combine_chunks(), "encode")
    distinct = [text or "" for text in encoded.dictionary.to_pylist()]
    rows = encoded.indices.to_numpy()
    if any(distinct) and all(text.lower() in ("true", "false", "") for text in distinct):
        truth = np.array([text.lower() == "true" for text in distinct])[rows]
        gaps = filled.is_null().to_numpy()
        return _Column(pd.arrays.BooleanArray(truth, gaps) if gaps.any() else truth)
    if not any(distinct):
        return _Column(values if values.notna().any() else np.full(len(values), np.nan))
    readings = find_readings(Cells("", distinct, rows, np.ones(len(distinct), bool)))
    if readings is None or readings.strays.any():
        return _Column(values)
    if readings.kind == "number":
        lossless = not any(map(CODE.fullmatch, distinct))
    else:
        lossless = all(has_day_and_no_zone(text) for text in distinct if text)
    return _Column(values, readings.kind, readings.shown_style, readings if lossless else None)


def _without(texts: pa.ChunkedArray, gaps: pa.Array) -> pa.ChunkedArray:
    marks = pc.is_in(texts, gaps)
    return pc.if_else(marks, None, texts) if pc.any(marks).as_py() else texts


def _plain_numbers(texts: pa.ChunkedArray, doubt_points: bool) -> _Column | None:
    """The common case, at Arrow's speed: digits, perhaps with one decimal mark."""
    if texts.null_count == len(texts):
        return None
    commas = _any(texts, ",")
    pointed = pc.replace_substring(texts, ",", ".") if commas else texts
    try:
        numbers = pointed.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    points = _any(texts, ".")
    if commas or points:
        marked = texts.filter(pc.match_substring(texts, "," if commas else "."))
        proven = not all(
            pc.all(pc.match_substring_regex(part, r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")).as_py()
            for part in (marked[:_GLANCE], marked)
        )
        if (commas and points) or not (proven or (points and not doubt_points)):
            return None
        return _Column(numbers, "number", ("comma" if commas else "point") if proven else None)
    if pc.any(pc.match_substring_regex(texts, f"^(?:{CODE.pattern})$")).as_py():
        return None
    try:
        whole = pc.ascii_ltrim(texts, "+").cast(pa.int64())
    except pa.ArrowInvalid:
        return _Column(numbers)
    return _Column(pd.array(whole, "Int64") if whole.null_count else whole.to_numpy())


def _any(texts: pa.ChunkedArray, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(texts, mark)).as_py())


def _settled(column: _Column, file_style: str | None) -> Any:
    if column.readings is None:
        return column.values
    values, doubtful = column.readings.settle(file_style)
    if doubtful.any():
        return column.values
    cells = column.readings.cells
    if column.kind == "date":
        return pd.to_datetime((values * 1e6).round(), unit="us").as_unit("us")[cells.rows].array
    known = values[~np.isnan(values)]
    if (abs(known) < 2**53).all() and (known % 1 == 0).all():
        whole = pd.array(values, "Int64")[cells.rows]
        return whole if len(known) < len(values) else whole.to_numpy(np.int64)
    return values[cells.rows]
