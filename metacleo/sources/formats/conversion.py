"""Columns of text as numbers, booleans and dates, wherever that is certain and loses nothing."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metacleo.sources.formats.margins import without_margins
from metacleo.sources.frames import unique_names
from metacleo.sources.source_table import SourceTable
from metacleo.sources.values.ambiguous_values import (
    STYLE_KEYS,
    Readings,
    common_style,
    find_readings,
    spread,
)
from metacleo.sources.values.cells import ANY_GAP, GAPS, Cells
from metacleo.sources.values.dates import has_day_and_no_zone
from metacleo.sources.values.numerals import CODE


def _spellings(words: frozenset[str]) -> pa.Array:
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return pa.array(sorted({"NaN", "NaT", *(case(word) for case, word in product(cases, words))}))


_GAPS, _ANY_GAP = _spellings(GAPS), _spellings(ANY_GAP)
_GLANCE = 50
_TALL = 20_000
_MOST_THREADS = 8
# A mark that cannot be one of thousands, going by the digits after it or before it.
_ONLY_DECIMAL = r"[.,](\d{0,2}$|\d{4}|\d*[eE])|^[-+]?(0\d*|\d{4,})?[.,]"


@dataclass(frozen=True)
class _Column:
    values: Any  # the best that can be made of it without knowing the file's styles
    kind: str = ""
    shown_style: str | None = None
    readings: Readings | None = None


def typed_frame(
    header: list[str],
    body: pa.Table,
    stated: Mapping[str, str | None],
    separator: str | None = None,
) -> SourceTable:
    """`stated` holds the user's style for "number" and for "date". Empty rows are dropped."""
    texts = _each(pc.utf8_trim_whitespace, body.columns)
    used_rows, names, kept = np.zeros(body.num_rows, bool), [], []
    for name, column in zip(header, texts, strict=True):
        filled = pc.binary_length(column).to_numpy() > 0
        if name.strip() or filled.any():
            used_rows |= filled
            names.append(name)
            kept.append(column)
    if not used_rows.all():
        kept = [column.filter(used_rows) for column in kept]
    kept = without_margins(kept)
    # Where semicolons separate, commas may well be decimal, and then 1.234 is a thousand and more.
    doubt_points = bool(separator) and (
        stated["number"] == "comma" or (separator == ";" and not stated["number"])
    )
    columns = _each(partial(_examine, doubt_points=doubt_points), kept)
    styles = {
        kind: stated[kind] or common_style(c.shown_style for c in columns if c.kind == kind)
        for kind in STYLE_KEYS
    }
    values = [_settled(column, styles.get(column.kind)) for column in columns]
    frame = pd.DataFrame(dict(zip(unique_names(names), values, strict=True)), copy=False)
    return SourceTable(frame, {kind: style for kind, style in styles.items() if style})


def _each(work: Callable[[pa.ChunkedArray], Any], columns: list[pa.ChunkedArray]) -> list[Any]:
    """Arrow lets go of the interpreter, so tall columns gain from threads."""
    if not columns or len(columns[0]) < _TALL:
        return [work(column) for column in columns]
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
        return list(threads.map(work, columns))


def _examine(texts: pa.ChunkedArray, doubt_points: bool) -> _Column:
    filled = _without(texts, _ANY_GAP)
    if filled.null_count == len(filled):
        words = _without(texts, _GAPS).to_pandas()
        return _Column(words if words.notna().any() else np.full(len(words), np.nan))
    if plain := _plain_numbers(filled, doubt_points):
        return plain
    if (moments := _cast(filled, pa.timestamp("us"))) is not None:
        return _Column(moments.to_numpy())
    values = _without(texts, _GAPS).to_pandas()
    encoded = pc.dictionary_encode(filled.cast(pa.large_string()).combine_chunks(), "encode")
    distinct = [text or "" for text in encoded.dictionary.to_pylist()]
    rows = encoded.indices.to_numpy()
    if all(text.lower() in ("true", "false", "") for text in distinct):
        truth = np.array([text.lower() == "true" for text in distinct])[rows]
        gaps = filled.is_null().to_numpy()
        return _Column(pd.arrays.BooleanArray(truth, gaps) if gaps.any() else truth)
    readings = find_readings(Cells("", distinct, rows, np.ones(len(distinct), bool)))
    if readings is None or readings.strays.any():
        return _Column(values)
    if readings.kind == "number":
        lossless = not any(map(CODE.fullmatch, distinct))
    else:
        lossless = all(has_day_and_no_zone(text) for text in spread(distinct, _GLANCE) if text)
    return _Column(values, readings.kind, readings.shown_style, readings if lossless else None)


def _without(texts: pa.ChunkedArray, gaps: pa.Array) -> pa.ChunkedArray:
    marks = pc.is_in(texts, gaps)
    return pc.if_else(marks, None, texts) if pc.any(marks).as_py() else texts


def _plain_numbers(texts: pa.ChunkedArray, doubt_points: bool) -> _Column | None:
    """The common case, at Arrow's speed: digits, perhaps with one decimal mark."""
    commas = _any(texts, ",")
    parsed = _cast(pc.replace_substring(texts, ",", ".") if commas else texts, pa.float64())
    if parsed is None:
        return None
    numbers = parsed.to_numpy()
    points = _any(texts, ".")
    if commas or points:
        proven = _any(texts, _ONLY_DECIMAL)
        if (commas and points) or not (proven or (points and not doubt_points)):
            return None
        return _Column(numbers, "number", ("comma" if commas else "point") if proven else None)
    if _any(texts, f"^(?:{CODE.pattern})$"):
        return None
    whole = _cast(pc.ascii_ltrim(texts, "+"), pa.int64())
    if whole is None:
        return _Column(numbers)
    if whole.null_count:
        return _Column(whole.to_pandas(types_mapper=lambda _: pd.Int64Dtype()))
    return _Column(whole.to_numpy())


def _cast(texts: pa.ChunkedArray, dtype: pa.DataType) -> pa.ChunkedArray | None:
    try:
        texts[:_GLANCE].cast(dtype)  # failing on a whole column takes longer than succeeding
        return texts.cast(dtype)
    except pa.ArrowInvalid:
        return None


def _any(texts: pa.ChunkedArray, pattern: str) -> bool:
    """Whether any text has the character, or matches the regular expression, `pattern`."""
    match = pc.match_substring if len(pattern) == 1 else pc.match_substring_regex
    return any(pc.any(match(part, pattern)).as_py() for part in (texts[:_GLANCE], texts))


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
