"""A table as named columns of text, without the empty parts, totals and footnotes around it."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metacleo.sources.formats.row_evidence import number_in

FOOTNOTE = re.compile(r"```$|[#*] |\(\d+ rows?\b|(?:source|note)s?:|(?:export|generat)ed ", re.I)
TOTAL = re.compile(r"(?:grand )?totals?:?|sum(?:me|a)?:?|gesamt|totale|итого|合计|合計", re.I)


class Grid(NamedTuple):
    names: list[str]
    columns: list[pa.ChunkedArray]  # the text as written, and null where there is none
    notes: tuple[str, ...] = ()  # what was guessed or left out
    dots_are_decimal: bool = False  # its 1.234 was a number in the file, and no text
    separator: str | None = None


def text_columns(rows: Sequence[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    """Of rows that are at least `width` long."""
    columns = ([row[place] or None for row in rows] for place in range(width))
    return [pa.chunked_array([pa.array(column, pa.string())]) for column in columns]


def without_margins(grid: Grid, *, starts: bool = True, ends: bool = True) -> Grid:
    """A part of a file is told whether it `starts` the file, and whether it `ends` it."""
    pairs = zip(grid.names, grid.columns, strict=True)
    kept = [(name, column) for name, column in pairs if name.strip() or not _blanks(column).all()]
    names, columns, notes = [name for name, _ in kept], [column for _, column in kept], grid.notes
    if not columns:
        return Grid([], [])
    empty = np.flatnonzero(_blanks(columns[0]))
    for column in columns[1:]:
        empty = empty[_blanks(column.take(empty))] if len(empty) else empty
    if len(empty):
        used = np.isin(np.arange(len(columns[0])), empty, invert=True)
        columns = [column.filter(used) for column in columns]
    while ends and len(columns) > 1 and len(columns[0]) > 3 and (start := _footer(columns, starts)):
        columns = [column[:-1] for column in columns]
        notes += (f"The row at the end that starts with {start[:40]!r} is left out.",)
    return grid._replace(names=names, columns=columns, notes=notes)


def _blanks(column: pa.ChunkedArray) -> np.ndarray:
    return pc.utf8_is_space(column).fill_null(True).to_numpy()


def _footer(columns: list[pa.ChunkedArray], has_all_rows: bool) -> str | None:
    """The first text of the last row, if that is a footnote or has a total that adds up."""
    last = [((column[-1].as_py() or "").strip(), column) for column in columns]
    start, its_column = next((text, column) for text, column in last if text)
    others = [(number_in(text), column) for text, column in last if text not in ("", start)]
    if not others:
        return start if FOOTNOTE.match(start) else None
    if not TOTAL.fullmatch(start) or any(total is None for total, _ in others):
        return None
    if not has_all_rows:  # then it is enough that no other row has the word
        return None if pc.any(pc.match_substring(its_column[:-1], start)).as_py() else start
    adds_up = (math.isclose(total or 0, _sum(c[:-1]), rel_tol=1e-3) for total, c in others)
    return start if any(adds_up) else None


def _sum(column: pa.ChunkedArray) -> float:
    return sum(number_in(text.strip()) or 0 for text in column.drop_null().to_pylist())
