"""Working through a large file part by part, wherever that gives the same as reading it whole."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.sources.databases import is_database
from metacleo.sources.fetching import is_named
from metacleo.sources.files import checked_stream, content_of
from metacleo.sources.formats.columnar import is_parquet, parquet_batches
from metacleo.sources.formats.grid import TOTAL
from metacleo.sources.frames import find_column
from metacleo.sources.joining import stacked
from metacleo.sources.locations import Data, Frame, Place, places_of
from metacleo.sources.places import readable
from metacleo.sources.reading import (
    faults_of,
    parts_in_database,
    read_source,
    table_parser,
    warn_of_guesses,
)
from metacleo.sources.source_table import SourceTable
from metacleo.sources.writing import numbers_if_unchanged

_HEAD_BYTES = 2**19
_PART_BYTES = 2**25
_LONGEST_QUOTED_LINES = 1000


def map_batches(
    work: Callable[[pd.DataFrame], pd.DataFrame],
    data: Data,
    read_options: Mapping[str, Any],
    as_text: Collection[str] = (),
    keep: Collection[str] = (),
) -> pd.DataFrame:
    """The `keep` columns as they came, beside what `work` makes of each part of the table.

    `work` must treat each row on its own. It gets the columns `as_text` as the file writes them.
    """

    def worked(table: SourceTable) -> SourceTable:
        kept = list(dict.fromkeys(find_column(name, table.frame.columns) for name in keep))
        result = work(table.as_written(as_text))
        if clashing := set(kept) & set(result.columns):
            raise MetaCLEOError(f"Cannot keep {min(clashing)!r}: the output has such a column.")
        # A view would keep the whole part alive.
        frame = pd.concat([table.as_written(kept)[kept].copy(), result], axis=1)
        written = {name: table.written[name] for name in kept if name in table.written}
        return SourceTable(frame, written=written, notes=table.notes)

    parts = [worked(read_source(data, **read_options))] if isinstance(data, Frame) else []
    for place in places_of(data):
        parts += _each_part(worked, place, read_options)
        warn_of_guesses(place, parts[-1])
    names = list(parts[0].frame)
    whole = pd.DataFrame(
        {name: stacked([p.frame.iloc[:, i] for p in parts]) for i, name in enumerate(names)}
    )
    for name in set(names).intersection(*(part.written for part in parts)):
        whole[name] = numbers_if_unchanged(whole[name])
    return whole


def _each_part(
    work: Callable[[SourceTable], SourceTable], source: Place, read_options: Mapping[str, Any]
) -> list[SourceTable]:
    if is_database(source):
        return list(map(work, parts_in_database(source, read_options)))
    parse = table_parser(**read_options)
    if is_named(source):
        return [work(read_source(source, **read_options))]
    with ExitStack() as stack:
        with faults_of(source):
            path = stack.enter_context(readable(source))
        # A fault is told by the whole reading, which knows its line and whether it is one.
        with suppress(MetaCLEOError):
            return list(map(work, _parts(path, parse)))
        with faults_of(source):
            table = parse(content_of(path))
    return [work(table)]


def _parts(
    path: Path, parse: Callable[[bytes | SourceTable], SourceTable]
) -> Iterator[SourceTable]:
    if is_parquet(path):
        yield from map(parse, parquet_batches(path, _PART_BYTES))
        return
    with checked_stream(path) as stream:
        head = _whole_rows(stream, _HEAD_BYTES)
        # Binary formats, and UTF-16, cannot be cut at any line.
        if b"\0" in head or not (part := _whole_rows(stream, _PART_BYTES)):
            yield parse(head + stream.read())
            return
        # Each part is read behind the head, so that all get the same header and separator.
        head_rows, first = len(parse(head).frame), None
        while part:
            table = parse(head + part)
            ends_in_totals = any(map(TOTAL.fullmatch, table.frame.iloc[-1].dropna()[:1].map(str)))
            if ends_in_totals or (first or _reading(table)) != _reading(table):
                raise MetaCLEOError("Only the whole file tells how to read this part.")
            yield table.without_first(head_rows) if first else table
            first, part = _reading(table), _whole_rows(stream, _PART_BYTES)


def _whole_rows(stream: BinaryIO, size: int) -> bytes:
    pieces = [stream.read(size), stream.readline(size)]
    quotes = sum(piece.count(b'"') for piece in pieces)
    while quotes % 2 and len(pieces) < _LONGEST_QUOTED_LINES:
        pieces.append(stream.readline(size))
        quotes += pieces[-1].count(b'"')
    content = b"".join(pieces)
    if not content.endswith(b"\n") and stream.read(1):
        raise MetaCLEOError("A line is longer than a part.")
    return content


def _reading(table: SourceTable) -> tuple[Any, ...]:
    """How a part was read: its columns, their types, its styles and what else was guessed."""
    kinds = [dtype.kind.replace("i", "f") for dtype in table.frame.dtypes]
    return list(table.frame), kinds, table.styles, table.notes
