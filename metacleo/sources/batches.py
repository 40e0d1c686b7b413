"""Working through a large file part by part, wherever that gives the same as reading it whole."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.sources.fetching import is_named
from metacleo.sources.files import PARQUET_START, checked_stream
from metacleo.sources.formats.typed import parquet_batches
from metacleo.sources.places import Place, readable
from metacleo.sources.reading import read_source, table_parser
from metacleo.sources.source_table import SourceTable

_HEAD_BYTES = 2**19
_PART_BYTES = 2**25
_LONGEST_QUOTED_LINES = 1000
_TOTALS = re.compile(rb"[\s,;|\"]*(grand|total|sum)", re.IGNORECASE)


def map_batches(
    work: Callable[[pd.DataFrame], pd.DataFrame], source: Place, read_options: Mapping[str, Any]
) -> pd.DataFrame:
    """`work` on each part of the table, joined. It must treat each row on its own."""
    # A fault is told by the whole reading, which knows its line and whether it is one.
    with suppress(MetaCLEOError):
        if not is_named(source):
            with readable(source) as path:
                if path.is_file():
                    return pd.concat(map(work, _batches(path, read_options)), ignore_index=True)
    return work(read_source(source, **read_options).frame).reset_index(drop=True)


def _batches(path: Path, read_options: Mapping[str, Any]) -> Iterator[pd.DataFrame]:
    parse = table_parser(**read_options)
    with checked_stream(path) as stream:
        head = _whole_rows(stream, _HEAD_BYTES)
        if head.startswith(PARQUET_START):
            yield from (parse(batch).frame for batch in parquet_batches(path, _PART_BYTES))
            return
        if b"\0" in head:  # a workbook, or UTF-16, cannot be cut at any line
            yield parse(head + stream.read()).frame
            return
        # Each part is read behind the head, so that all get the same header and separator.
        part, first = _whole_rows(stream, _PART_BYTES), None
        if not part:
            yield parse(head).frame
            return
        head_rows = len(parse(head).frame)
        while part:
            table = parse(head + part)
            ends_in_totals = _TOTALS.match(part.rstrip(b"\r\n,;\t ").rpartition(b"\n")[2])
            if ends_in_totals or (first or _reading(table)) != _reading(table):
                raise MetaCLEOError("Only the whole file tells how to read this part.")
            yield table.frame[head_rows:] if first else table.frame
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
    """How a part was read: its columns, their types, and its decimal mark and order of dates."""
    kinds = [dtype.kind.replace("i", "f") for dtype in table.frame.dtypes]
    return list(table.frame), kinds, table.styles
