"""Delimited text as named columns of text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from metacleo.errors import MetaCLEOError
from metacleo.sources import limits
from metacleo.sources.formats.grid import FOOTNOTE, Grid, text_columns
from metacleo.sources.formats.header import HEAD_ROWS, extent, find_header

_SEPARATORS = [",", ";", "\t", "|"]
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)  # Excel's hint
_END = "\uffff"  # added as a last line: if it ends up inside a cell, a quote was left open
_BATCH_CELLS = 500_000

Row = tuple[int, list[str]]  # its first line and its cells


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


def read_delimited(content: bytes, separator: str, header_row: int | None) -> Grid:
    """`content` is UTF-8. Arrow reads regular files; others are read row by row."""
    if stated := _SEPARATOR_LINE.match(content):
        content = content[stated.end() :]
    rows, first = _rows(content, separator), header_row or 1
    head = dict(islice((row for row in rows if row[0] >= first), HEAD_ROWS))
    if not head:
        raise MetaCLEOError("The table is empty.")
    spaced = [head.get(line, []) for line in range(first, max(head) + 1)]
    names, end, notes = find_header(spaced, header_row)
    body = [(line, cells) for line, cells in head.items() if line >= first + end]
    # A cell takes at least a byte, so few files need their lines counted.
    limits.check_shape(content.count(b"\n") if len(content) > limits.MAX_CELLS else 0, len(names))
    columns = _read_regular(content, separator, body[0][0] - 1, len(names)) if body else None
    if all(len(name) > 1 and name[0] == name[-1] == "'" for name in names):
        names = [name[1:-1] for name in names]
    columns = columns or _read_by_row(chain(body, rows), names)
    return Grid(names, columns, notes, separator=separator)


def read_later_part(content: bytes, separator: str, names: list[str], lines_before: int) -> Grid:
    """Rows without a header, from further down a file."""
    columns = _read_regular(content, separator, 0, len(names))
    columns = columns or _read_by_row(_rows(content, separator, lines_before), names)
    return Grid(names, columns, separator=separator)


def _rows(content: bytes, separator: str, lines_before: int = 0) -> Iterator[Row]:
    """The rows that are not empty."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    start = lines_before + 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise MetaCLEOError(f"A quote that opens on line {start} is never closed.")
            elif extent(cells):
                yield start, cells
            start = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise MetaCLEOError(f"Line {start} has a quote left open, or a huge value.") from error


def _read_regular(
    content: bytes, separator: str, skipped: int, width: int
) -> list[pa.ChunkedArray] | None:
    quoted = b'"' in content
    is_odd = quoted and (f'{separator} "'.encode() in content or content.count(b'"') % 2)
    if separator == " " or is_odd:
        return None
    names = [str(place) for place in range(width)]
    block = 2**13 * max(32, width)  # small blocks stay in the processor's cache
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped, block_size=block),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return None


def _read_by_row(rows: Iterator[Row], names: list[str]) -> list[pa.ChunkedArray]:
    width, named, count = len(names), extent(names), 0
    parts = [text_columns([], width)]
    while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
        limits.check_shape(count := count + len(batch), width)
        for line, cells in batch:
            is_short = len(cells) < named and not (len(cells) == 1 and FOOTNOTE.match(cells[0]))
            if is_short or extent(cells) > width:
                raise MetaCLEOError(
                    f"Line {line} has {len(cells)} values, but the table has {width} columns. "
                    "Correct that line, or set separator (--separator) or header_row "
                    "(--header-row) if the header was misread."
                )
        parts.append(
            text_columns([cells + [""] * (width - len(cells)) for _, cells in batch], width)
        )
    return [pa.chunked_array([part[i].chunk(0) for part in parts]) for i in range(width)]
