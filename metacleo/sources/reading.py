"""Reading a whole table from a file, however it was saved."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError, ReadingWarning
from metacleo.sources.databases import is_database
from metacleo.sources.fetching import is_named, named_table
from metacleo.sources.files import content_of
from metacleo.sources.frames import as_frame, styles_of, with_styles
from metacleo.sources.joining import joined, joined_files
from metacleo.sources.limits import check_shape
from metacleo.sources.locations import Data, Frame, Place, described, places_of
from metacleo.sources.places import readable
from metacleo.sources.reader import Reader
from metacleo.sources.source_table import SourceTable

_SELECTING = {"table", "query"}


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
    reader = Reader.of(**read_options)
    if isinstance(source, Frame):
        return reader.read(SourceTable(as_frame(source), styles_of(source)))
    table = joined_files({described(at): _read_place(at, reader) for at in places_of(source)})
    warn_of_guesses(table.notes)
    return table


def overridden(inherited: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A model's read options under those given now. A new table takes the place of a query."""
    replaced = _SELECTING if _SELECTING & set(given) else ()
    return {name: value for name, value in inherited.items() if name not in replaced} | dict(given)


def parts_in_database(place: Place, reader: Reader) -> Iterator[SourceTable]:
    from metacleo.sources.databases.reading import database_parts

    return map(reader.read, database_parts(str(place), reader.table, reader.query))


def _read_place(place: Place, reader: Reader) -> SourceTable:
    with faults_of(place):
        if is_database(place):
            return joined(list(_within_limits(parts_in_database(place, reader))))
        if is_named(place):
            return reader.read(named_table(str(place)))
        with readable(place) as path:
            return reader.read(content_of(path))


def _within_limits(parts: Iterable[SourceTable]) -> Iterator[SourceTable]:
    rows = 0
    for part in parts:
        check_shape(rows := rows + len(part.frame), part.frame.shape[1])
        yield part


@contextmanager
def faults_of(place: Place) -> Iterator[None]:
    name = described(place)
    try:
        yield
    except MetaCLEOError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__


def warn_of_guesses(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, ReadingWarning, stacklevel=4)
