"""Reading a table from a file, however it was saved."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.sources.fetching import fetch
from metacleo.sources.files import PARQUET_START, WORKBOOK_STARTS
from metacleo.sources.formats import typed
from metacleo.sources.formats.conversion import typed_frame
from metacleo.sources.formats.delimited import as_utf8, find_separator, read_delimited
from metacleo.sources.formats.workbooks import read_sheet
from metacleo.sources.frames import as_frame, with_styles
from metacleo.sources.places import Place
from metacleo.sources.source_table import SourceTable
from metacleo.sources.values.ambiguous_values import STYLE_KEYS, STYLES

_ALIASES = {".": "point", ",": "comma"}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_table(
    source: Place,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """The table in a file of delimited text, Excel, Parquet, ARFF or JSON Lines.

    Every option is detected unless it is given. A column that is ambiguous stays text.

    Args:
        source: A path, `s3://BUCKET/KEY`, `openml:task/31`, `openml:data/31` or `sklearn:digits`.
        sheet: A workbook's sheet, by name or by number from 1.
        encoding: The text's encoding, such as `cp1252`.
        separator: One character, `tab` or `space`.
        header_row: The line that holds the column names, counted from 1.
        decimal: `point` or `comma`, for numbers such as 1,234.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 01/02/2024.
    """
    table = read_source(
        source,
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header_row=header_row,
        decimal=decimal,
        date_order=date_order,
    )
    return with_styles(table.frame, table.styles)


def read_source(source: Place, **read_options: Any) -> SourceTable:
    """As `read_table`, with all that the source says of its table."""
    parse = table_parser(**read_options)
    try:
        return parse(fetch(source))
    except MetaCLEOError as error:
        raise MetaCLEOError(f"{source}: {error}") from error.__cause__


def table_parser(
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Callable[[bytes | SourceTable], SourceTable]:
    """What `read_table` does with a source's content."""
    styles = {"number": _style("number", decimal), "date": _style("date", date_order)}
    separator = separator and _SEPARATOR_NAMES.get(separator.lower(), separator)
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise MetaCLEOError(f"Option separator is {separator!r}: give one ASCII character or tab.")
    if header_row is not None and header_row < 1:
        raise MetaCLEOError(f"Option header_row is {header_row}: lines are counted from 1.")

    def parse(content: bytes | SourceTable) -> SourceTable:
        if isinstance(content, SourceTable):
            table = content
        elif content.startswith(PARQUET_START):
            table = typed.read_parquet(content)
        elif content.startswith(WORKBOOK_STARTS):
            table = typed_frame(*read_sheet(content, sheet, header_row), styles)
        else:
            content = as_utf8(content, encoding)
            table = _read_text(content, separator, header_row, styles)
        if not len(table.frame):
            raise MetaCLEOError("The table is empty: it has a header but no rows.")
        stated = {kind: style for kind, style in styles.items() if style}
        return replace(table, frame=as_frame(table.frame), styles={**table.styles, **stated})

    return parse


def _read_text(
    content: bytes, separator: str | None, header_row: int | None, styles: dict[str, str | None]
) -> SourceTable:
    if typed.is_arff(content):
        return SourceTable(typed.read_arff(content))
    if typed.is_json(content):
        return typed_frame(*typed.read_json(content), styles)
    separator = separator or find_separator(content)
    return typed_frame(*read_delimited(content, separator, header_row), styles, separator)


def _style(kind: str, given: str | None) -> str | None:
    style = given and _ALIASES.get(given, given.lower())
    if style and style not in STYLES[kind]:
        raise MetaCLEOError(
            f"Option {STYLE_KEYS[kind]} is {given!r}: use one of {', '.join(STYLES[kind])}."
        )
    return style or None
