"""Delimited text as a header and columns of text."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from metacleo.errors import MetaCLEOError
from metacleo.sources.formats.header import HEAD_ROWS, extent, find_header
from metacleo.sources.limits import check_shape

# With more to choose from, a few accents in cp1252 are taken for Cyrillic or Thai.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)  # Excel's hint
_END = "\uffff"  # a last line of our own, which a quote left open swallows
_BATCH_CELLS = 500_000

Row = tuple[int, int, list[str]]  # its first line, its last line and its cells


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    import chardet

    detect = partial(chardet.detect, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    guess = encoding or detect(content)["encoding"]
    if not guess:
        raise MetaCLEOError("This is not text, Excel, Parquet, ARFF or JSON.")
    try:
        return content.decode(guess).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise MetaCLEOError(
            f"The text cannot be read as {guess}: {error}. Set encoding (--encoding)."
        ) from error


def find_separator(content: bytes) -> str:
    if stated := _SEPARATOR_LINE.match(content):
        return stated[1].decode()
    from clevercsv import Detector

    lines = [
        line for line in content[:200_000].decode(errors="ignore").splitlines() if line.strip()
    ]
    sample = "\n".join(line[:1000] for line in lines[:40]).replace("\0", "")
    spaced = all(" " in line for line in lines[:40])  # else spaces are inside values
    dialect = Detector().detect(sample, delimiters=_SEPARATORS + [" "] * spaced) if sample else None
    return (dialect and dialect.delimiter) or "\x1f"  # one column: a separator that never occurs


def read_delimited(
    content: bytes, separator: str, header_row: int | None
) -> tuple[list[str], pa.Table]:
    """`content` is UTF-8. Arrow reads regular files; any other is read, or faulted, row by row."""
    if stated := _SEPARATOR_LINE.match(content):
        content = content[stated.end() :]
    rows = _rows(content, separator)
    head = list(islice((row for row in rows if row[0] >= (header_row or 1)), HEAD_ROWS))
    if not head:
        raise MetaCLEOError("The table is empty.")
    place = 0 if header_row else find_header([cells for _, _, cells in head])
    _, header_end, header = head[place]
    check_shape(content.count(b"\n") - header_end, len(header))
    body = _read_regular(content, separator, header_end, len(header))
    if body is None:
        body = _read_by_row(chain(head[place + 1 :], rows), head[place])
    if all(len(name) > 1 and name[0] == name[-1] == "'" for name in header):
        header = [name[1:-1] for name in header]
    return header, body


def _rows(content: bytes, separator: str) -> Iterator[Row]:
    """The rows that are not empty."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise MetaCLEOError(f"A quote that opens on line {start} is never closed.")
            elif extent(cells):
                yield start, reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise MetaCLEOError(f"Line {start} has a quote left open, or a huge value.") from error


def _read_regular(content: bytes, separator: str, skipped: int, width: int) -> pa.Table | None:
    if separator == " " or f'{separator} "'.encode() in content or content.count(b'"') % 2:
        return None
    names = [str(place) for place in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped, block_size=2**23),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _read_by_row(rows: Iterator[Row], header: Row) -> pa.Table:
    header_line, _, names = header
    width, named = len(names), extent(names)
    parts = [text_table([], width)]
    while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
        for line, _, cells in batch:
            if len(cells) < named or extent(cells) > width:
                raise MetaCLEOError(
                    f"Line {line} has {len(cells)} values, but the header on line {header_line} "
                    f"has {width}. Correct that line, or set separator (--separator) or "
                    "header_row (--header-row) if the header was misread."
                )
        parts.append(text_table([(cells + [""] * width)[:width] for _, _, cells in batch], width))
    return pa.concat_tables(parts)


def text_table(rows: list[list[str]], width: int) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pa.table({str(i): pa.array(column, pa.string()) for i, column in enumerate(columns)})
