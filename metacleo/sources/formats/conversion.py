"""Columns of text as numbers, booleans and dates, wherever that is certain and loses nothing."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress, product, repeat
from time import time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metacleo.sources.formats.grid import Grid
from metacleo.sources.formats.row_evidence import is_quantity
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
from metacleo.sources.values.dates import has_day_and_no_zone, has_short_year
from metacleo.sources.values.numerals import CODE, MOST_VERSIONS, are_versions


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


def typed_table(
    grid: Grid, stated: Mapping[str, str | None], elsewhere: Mapping[str, str] = {}
) -> SourceTable:
    """`stated` holds the user's style for "number" and for "date".

    `elsewhere` holds the styles that other parts of the same file show.
    """
    texts, separator = grid.columns, grid.separator
    written = dict(zip(unique_names(grid.names), texts, strict=True))
    # Where commas may well be decimal, 1.234 may be a thousand and more.
    may_doubt = not grid.dots_are_decimal and stated["number"] != "point"
    doubt_points = may_doubt and (stated["number"] == "comma" or separator == ";")
    columns = _examined(written, doubt_points)
    has_commas = "comma" in {elsewhere.get("number"), *(c.shown_style for c in columns.values())}
    if may_doubt and has_commas and not doubt_points and separator != ",":
        doubt_points = True
        columns = _examined(written, doubt_points)
    styles = {
        kind: stated[kind]
        or common_style(c.shown_style for c in columns.values() if c.kind == kind)
        or elsewhere.get(kind)
        for kind in STYLE_KEYS
    }
    if doubt_points and styles["number"] == "point":
        columns = _with_dots_in_doubt(columns, texts)
    values = {name: _settled(column, styles.get(column.kind)) for name, column in columns.items()}
    known = {kind: style for kind, style in styles.items() if style}
    unstyled = [c.readings for c in columns.values() if c.readings and c.kind not in known]
    in_doubt = frozenset(readings.kind for readings in unstyled if readings.settle(None)[1].any())
    frame = pd.DataFrame(values, copy=False)
    return SourceTable(frame, known, written=written, notes=grid.notes, in_doubt=in_doubt)


def _with_dots_in_doubt(
    columns: dict[str, _Column], texts: list[pa.ChunkedArray]
) -> dict[str, _Column]:
    """0.5 in one column does not settle 1.234 in all of another's rows, though 0.500 does."""
    pairs = zip(columns.values(), texts, strict=True)
    if not all(
        _any(t[:_GLANCE], r"\.(\d{1,2}|\d{4,})$") for c, t in pairs if c.shown_style == "point"
    ):
        return columns

    def is_in_doubt(readings: Readings | None) -> bool:
        if readings is None or readings.kind != "number":
            return False
        doubtful = compress(readings.cells.texts, readings.settle(None)[1])
        return sum("." in text for text in doubtful) > 2  # fewer have three digits by chance

    return {
        n: replace(c, readings=None) if is_in_doubt(c.readings) else c for n, c in columns.items()
    }


def _examined(texts: dict[str, pa.ChunkedArray], doubt_points: bool) -> dict[str, _Column]:
    """Arrow releases the GIL, so tall columns gain from threads."""
    is_tall = any(len(column) > _TALL for column in texts.values())
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
        each = threads.map if is_tall else map
        return dict(zip(texts, each(_examine, texts.values(), repeat(doubt_points)), strict=True))


def _examine(written: pa.ChunkedArray, doubt_points: bool) -> _Column:
    if plain := _plain(written, doubt_points):
        return plain
    texts = pc.utf8_trim_whitespace(written)
    words = _without(texts, _GAPS)
    first = [
        text for text in words[:_GLANCE].drop_null().to_pylist() if text.lower() not in ANY_GAP
    ]
    if not all(is_quantity(text.removesuffix("-")) for text in first):
        return _Column(words.to_pandas())
    filled = _without(texts, _ANY_GAP)
    if words.null_count == len(words):
        return _Column(np.full(len(words), np.nan))
    if filled.null_count == len(filled):
        return _Column(words.to_pandas())
    if _any(filled, r"[.,]\d+-$"):  # as ledgers write a loss; "2-" alone may be a grade
        filled = pc.replace_substring_regex(filled, r"^(\d[\d.,]*)-$", r"-\1")
    return _plain(filled, doubt_points) or _by_distinct_values(filled, words.to_pandas())


def _without(texts: pa.ChunkedArray, gaps: pa.Array) -> pa.ChunkedArray:
    marks = pc.is_in(texts, gaps)
    return pc.if_else(marks, None, texts) if pc.any(marks).as_py() else texts


def _plain(texts: pa.ChunkedArray, doubt_points: bool) -> _Column | None:
    """The common cases, at Arrow's speed: ISO dates, and digits with at most a decimal mark."""
    if texts.null_count == len(texts):
        return None
    if (whole := _cast(texts, pa.int64())) is not None:
        is_long = pc.max(pc.binary_length(texts)).as_py() > 18
        suspects = texts if is_long else texts.filter(pc.starts_with(texts, "0")).unique()
        if _any(suspects, f"^(?:{CODE.pattern}|0[xX].*)$"):
            return _Column(texts.to_pandas())
        gapped = pd.Int64Dtype() if whole.null_count else None
        return _Column(whole.to_pandas(types_mapper=lambda _: gapped))
    if (moments := _cast(texts, pa.timestamp("us"))) is not None:
        return _Column(moments.to_numpy())
    return _fractions(texts, doubt_points)


def _fractions(texts: pa.ChunkedArray, doubt_points: bool) -> _Column | None:
    commas = _any(texts[: 20 * _GLANCE], ",")
    parsed = _cast(pc.replace_substring(texts, ",", ".") if commas else texts, pa.float64())
    if parsed is None or np.isnan(numbers := parsed.to_numpy()).sum() > parsed.null_count:
        return None  # NaN is a gap, which may stand among whole numbers
    is_large = max(np.nanmax(numbers), -np.nanmin(numbers)) >= 2**53
    if (is_large and _any(texts, r"^[-+]?\d{16,}$")) or _are_versions(texts):
        return _Column(texts.to_pandas())
    points = _any(texts, r"\.")
    proven = _any(texts, _ONLY_DECIMAL)
    if commas == points or not (proven or (points and not doubt_points)):
        return None
    return _Column(numbers, "number", ("comma" if commas else "point") if proven else None)


def _are_versions(texts: pa.ChunkedArray) -> bool:
    if len(texts[: 5 * MOST_VERSIONS].unique()) > MOST_VERSIONS:
        return False
    distinct, counts = pc.value_counts(texts.drop_null()).flatten()
    return are_versions(distinct[: MOST_VERSIONS + 1].to_pylist(), counts.to_numpy())


def _cast(texts: pa.ChunkedArray, dtype: pa.DataType) -> pa.ChunkedArray | None:
    try:
        texts[:_GLANCE].cast(dtype)  # failing on a whole column takes longer than succeeding
        return texts.cast(dtype)
    except pa.ArrowInvalid:
        return None


def _any(texts: pa.ChunkedArray, pattern: str) -> bool:
    parts = (texts[: 20 * _GLANCE], texts)
    return any(pc.any(pc.match_substring_regex(part, pattern)).as_py() for part in parts)


def _by_distinct_values(filled: pa.ChunkedArray, words: pd.Series) -> _Column:
    encoded = pc.dictionary_encode(filled.cast(pa.large_string()).combine_chunks(), "encode")
    distinct = [text or "" for text in encoded.dictionary.to_pylist()]
    rows = encoded.indices.to_numpy()
    if all(text.lower() in ("true", "false", "") for text in distinct):
        truth = np.array([text.lower() == "true" for text in distinct])[rows]
        gaps = filled.is_null().to_numpy()
        return _Column(pd.arrays.BooleanArray(truth, gaps) if gaps.any() else truth)
    readings = find_readings(Cells("", distinct, rows, np.ones(len(distinct), bool)))
    if readings is None or readings.strays.any():
        return _Column(words)
    if readings.kind == "number":
        large = np.flatnonzero((abs(readings.values) >= 2**53).any(axis=1))
        lossless = not any(map(CODE.fullmatch, distinct)) and not any(
            sum(map(str.isdigit, distinct[place])) > 15 and "e" not in distinct[place].lower()
            for place in large
        )
    else:
        lossless = all(has_day_and_no_zone(text) for text in spread(distinct, _GLANCE) if text)
    return _Column(words, readings.kind, readings.shown_style, readings if lossless else None)


def _settled(column: _Column, file_style: str | None) -> Any:
    if column.readings is None:
        return column.values
    values, doubtful = column.readings.settle(file_style)
    if doubtful.any():
        return column.values
    cells = column.readings.cells
    if column.kind == "date":
        moments = pd.to_datetime((values * 1e6).round(), unit="us").as_unit("us")
        if not any(map(has_short_year, compress(cells.texts, values > time()))):
            return moments[cells.rows].array
        # The fit chooses the century. Only the order of day and month is settled here.
        if column.readings.settle(None)[1].any():
            return moments.strftime("%d %b %y %H:%M:%S")[cells.rows].array
        return column.values
    known = values[~np.isnan(values)]
    if (abs(known) < 2**53).all() and (known % 1 == 0).all():
        whole = pd.array(values, "Int64")[cells.rows]
        return whole if len(known) < len(values) else whole.to_numpy(np.int64)
    return values[cells.rows]
