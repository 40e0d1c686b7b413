"""Rows that a spreadsheet's author adds around the data: units on top and totals below."""

import math
import re

import pyarrow as pa

from metacleo.sources.values.cells import ANY_GAP
from metacleo.sources.values.numerals import read_number

_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].{1,12}[)\]]|[^\d\s]{1,5}[23]?")


def without_margins(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    if not columns or len(columns[0]) < 4:
        return columns
    if _starts_with_units(columns):
        columns = [column[1:] for column in columns]
    if _ends_with_totals(columns):
        columns = [column[:-1] for column in columns]
    return columns


def _number(text: str) -> float:
    return next((value for value in read_number(text) if value == value), math.nan)


def _starts_with_units(columns: list[pa.ChunkedArray]) -> bool:
    """Whether the first row has only short words, all of them above numbers."""
    units = 0
    for column in columns:
        first, *below = column[:20].to_pylist()
        if first.lower() in ANY_GAP:
            continue
        numbers = [_number(text) for text in below if text.lower() not in ANY_GAP]
        is_unit = _UNIT.fullmatch(first) and math.isnan(_number(first))
        if not is_unit or not numbers or any(map(math.isnan, numbers)):
            return False
        units += 1
    return units > 0 and len(columns) > 2


def _ends_with_totals(columns: list[pa.ChunkedArray]) -> bool:
    """Whether the last row says "Total" and otherwise holds numbers, one its column's sum."""
    filled = [(text, column) for column in columns if (text := column[-1].as_py())]
    if not filled or not _TOTAL.fullmatch(filled[0][0]):
        return False
    totals = [(_number(text), column) for text, column in filled[1:]]
    return not any(math.isnan(total) for total, _ in totals) and any(
        math.isclose(total, _sum(column[:-1]), rel_tol=1e-3) for total, column in totals
    )


def _sum(column: pa.ChunkedArray) -> float:
    return sum(number for number in map(_number, column.to_pylist()) if number == number)
