"""Reading a table from a file, however it was saved."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError, ReadingWarning
from metacleo.sources.databases import is_database
from metacleo.sources.fetching import is_named, named_table
from metacleo.sources.files import content_of
from metacleo.sources.formats import columnar, statistical
from metacleo.sources.formats.conversion import typed_table
from metacleo.sources.formats.delimited import find_separator, read_delimited
from metacleo.sources.formats.json_tables import JSON_START, read_json
from metacleo.sources.formats.workbooks import WORKBOOK_STARTS, read_sheet
from metacleo.sources.frames import as_frame, styles_of, with_styles
from metacleo.sources.joining import joined, joined_files
from metacleo.sources.locations import Data, Frame, Place, described, places_of
from metacleo.sources.places import readable
from metacleo.sources.source_table import SourceTable
from metacleo.sources.values.ambiguous_values import STYLE_KEYS, STYLES

_SELECTING = {"table", "query"}
_ALIASES = {".": "point", ",": "comma"}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_table(
    source: Data,
    *,
    table: str | None = None,
    query: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """The table in a file of delimited text, Excel, JSON, Parquet, Stata and the like.

    Every option is detected unless it is given. A column that is ambiguous stays text.

    Args:
        source: A file, a folder of Parquet files, `-` for standard input, `s3://BUCKET/KEY`,
            `openml:task/31`, `openml:data/31`, `sklearn:digits`, or a database's SQLAlchemy URL.
            A list of files, or a pattern such as `2024-*.csv`, is read as one table.
        table: The database's table or view, as `name` or `schema.name`.
        query: A SELECT to run on the database instead.
        sheet: A workbook's sheet, by name or by number from 1.
        encoding: The text's encoding, such as `cp1252`.
        separator: One character, `tab` or `space`.
        header_row: The line that holds the column names, counted from 1, or 0 if none does.
        decimal: `point` or `comma`, for numbers such as 1,234.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 01/02/2024.
    """
    read = read_source(
        source,
        table=table,
        query=query,
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header_row=header_row,
        decimal=decimal,
        date_order=date_order,
    )
    return with_styles(read.frame, read.styles)


def read_source(source: Data, **read_options: Any) -> SourceTable:
    """As `read_table`, with all that the source says of its table."""
    if isinstance(source, Frame):
        return table_parser(**read_options)(SourceTable(as_frame(source), styles_of(source)))
    tables = [(described(place), _read_place(place, read_options)) for place in places_of(source)]
    if len(tables) == 1:
        return tables[0][1]
    table = joined_files(dict(tables))
    for note in table.notes:
        warnings.warn(note, ReadingWarning, stacklevel=3)
    return table


def overridden(inherited: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A model's read options under those given now. A new table takes the place of a query."""
    replaced = _SELECTING if _SELECTING & set(given) else ()
    return {name: value for name, value in inherited.items() if name not in replaced} | dict(given)


def parts_in_database(source: Place, read_options: Mapping[str, Any]) -> Iterator[SourceTable]:
    from metacleo.sources.databases.reading import database_parts

    parse = table_parser(**read_options)
    with faults_of(source):
        selection = read_options.get("table"), read_options.get("query")
        yield from map(parse, database_parts(str(source), *selection))


def _read_place(source: Place, read_options: Mapping[str, Any]) -> SourceTable:
    if is_database(source):
        return joined(list(parts_in_database(source, read_options)))
    parse = table_parser(**read_options)
    with faults_of(source):
        if is_named(source):
            return parse(named_table(str(source)))
        with readable(source) as path:
            table = parse(content_of(path))
    warn_of_guesses(source, table)
    return table


@contextmanager
def faults_of(source: Place) -> Iterator[None]:
    name = described(source)
    try:
        yield
    except MetaCLEOError as error:
        raise MetaCLEOError(f"{name}: {error}") from error.__cause__


def warn_of_guesses(source: Data, table: SourceTable) -> None:
    for note in table.notes:
        warnings.warn(f"{described(source)}: {note}", ReadingWarning, stacklevel=5)


def table_parser(
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    table: str | None = None,
    query: str | None = None,
) -> Callable[[bytes | SourceTable], SourceTable]:
    """What `read_table` does with a source's content, which `table` or `query` has chosen."""
    styles = {"number": _style("number", decimal), "date": _style("date", date_order)}
    separator = separator and _SEPARATOR_NAMES.get(separator.lower(), separator)
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise MetaCLEOError(f"Option separator is {separator!r}: give one ASCII character or tab.")
    if header_row is not None and header_row < 0:
        raise MetaCLEOError(f"Option header_row is {header_row}: give a line from 1, or 0.")

    def parse(content: bytes | SourceTable) -> SourceTable:
        if isinstance(content, SourceTable):
            table = content
        elif content.startswith(columnar.PARQUET_START):
            table = columnar.read_parquet(content)
        elif content.startswith(columnar.FEATHER_STARTS):
            table = columnar.read_feather(content)
        elif program := statistical.PROGRAM_START.match(content):
            table = statistical.read_program_file(content, str(program.lastgroup), encoding)
        elif content.startswith(WORKBOOK_STARTS):
            table = typed_table(read_sheet(content, sheet, header_row), styles)
        else:
            content, guesses = _as_utf8(content, encoding)
            table = _read_text(content, separator, header_row, styles)
            table = replace(table, notes=guesses + table.notes)
        if not len(table.frame):
            raise MetaCLEOError("The table is empty: it has a header but no rows.")
        stated = {kind: style for kind, style in styles.items() if style}
        return replace(table, frame=as_frame(table.frame), styles={**table.styles, **stated})

    return parse


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text, and a note if its encoding is one that bytes cannot prove."""
    import chardet

    name = encoding or chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if not name:
        raise MetaCLEOError("This is not text, nor any other format that metacleo reads.")
    if not encoding and name in ("ascii", "utf-8"):
        return content, ()  # a copy would cost a tenth of the whole reading
    try:
        text = content.decode(name).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise MetaCLEOError(
            f"The text cannot be read as {name}: {error}. Set encoding (--encoding)."
        ) from error
    guess = f"The text is read as {name}. If its letters come out wrong, set encoding (--encoding)."
    return text, () if encoding or name.lower().startswith("utf") else (guess,)


def _read_text(
    content: bytes, separator: str | None, header_row: int | None, styles: dict[str, str | None]
) -> SourceTable:
    if statistical.ARFF_START.match(content):
        return statistical.read_arff(content)
    if JSON_START.match(content):
        return typed_table(read_json(content, header_row), styles)
    separator = separator or find_separator(content)
    return typed_table(read_delimited(content, separator, header_row), styles, separator)


def _style(kind: str, given: str | None) -> str | None:
    style = given and _ALIASES.get(given, given.lower())
    if style and style not in STYLES[kind]:
        raise MetaCLEOError(
            f"Option {STYLE_KEYS[kind]} is {given!r}: use one of {', '.join(STYLES[kind])}."
        )
    return style or None
