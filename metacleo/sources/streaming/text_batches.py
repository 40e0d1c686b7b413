"""Delimited text or JSON Lines of any length, in parts that are all read alike."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from metacleo.errors import MetaCLEOError
from metacleo.sources.files import content_of, unpacked
from metacleo.sources.formats.conversion import typed_table
from metacleo.sources.formats.delimited import find_separator, read_delimited, read_later_part
from metacleo.sources.formats.encodings import as_utf8, decoding, encoding_notes, encoding_of
from metacleo.sources.formats.grid import Grid, without_margins
from metacleo.sources.formats.json_tables import JSON_LINES_START, JSON_START, read_later_lines
from metacleo.sources.formats.statistical import ARFF_START
from metacleo.sources.frames import unique_names
from metacleo.sources.reader import Reader, is_binary
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batch import Batch

_HEAD_BYTES = 2**16
_WIDER = {"ascii": "utf-8", "iso-8859-1": "cp1252"}  # later parts may have other letters
_LONGEST_QUOTED_LINES = 1000


@dataclass
class FileInParts:
    """Any other format than those two is one part."""

    path: Path
    reader: Reader
    part_bytes: int
    _styles: dict[str, str] = field(default_factory=dict)  # that some part has shown
    _sought: set[str] = field(default_factory=set)  # kinds whose style was looked for everywhere

    def __iter__(self) -> Iterator[Batch]:
        is_split = False
        for grid in self._grids():
            is_split = True
            cells = pa.table(grid.columns, unique_names(grid.names))
            yield Batch(cells, partial(self._typed, grid._replace(columns=[])), grid.notes)
        if not is_split:
            table = self.reader.read(content_of(self.path))
            yield Batch(table, notes=table.notes)

    def _typed(self, like: Grid, cells: pa.Table) -> SourceTable:
        """01/02/2024 may be settled only by a 13/02/2024 far down the file."""
        grid = like._replace(names=cells.column_names, columns=cells.columns)
        table = self._learning_styles(grid)
        if wanted := table.in_doubt - self._sought:
            self._sought |= wanted
            any(wanted <= self._learning_styles(other).styles.keys() for other in self._grids())
            table = self._learning_styles(grid)
        return self.reader.read(table)

    def _learning_styles(self, grid: Grid) -> SourceTable:
        table = typed_table(grid, self.reader.styles, self._styles)
        self._styles = {**table.styles, **self._styles}
        return table

    def _grids(self) -> Iterator[Grid]:
        """None, unless the file can be cut between its lines."""
        grid, lines = None, 0
        for text, notes, is_last in self._texts():
            is_whole_lines = is_last or text.endswith(b"\n")
            if not grid:
                if not (is_whole_lines and (grid := self._first_grid(text))):
                    return
            elif not is_whole_lines:
                raise MetaCLEOError(f"Line {lines + text.count(b'\n') + 1} is too long.")
            elif grid.separator:
                grid = read_later_part(text, grid.separator, grid.names, lines)
            else:
                grid = read_later_lines(text, grid.names, lines)
            inner = without_margins(grid, starts=not lines, ends=is_last)
            yield inner._replace(notes=notes + inner.notes)
            lines += _count(text, b"\n")

    def _first_grid(self, text: bytes) -> Grid | None:
        if JSON_LINES_START.match(text):
            return read_later_lines(text, [], 0)
        if JSON_START.match(text) or ARFF_START.match(text):
            return None
        separator = self.reader.separator or find_separator(text)
        return read_delimited(text, separator, self.reader.header_row)

    def _texts(self) -> Iterator[tuple[bytes, tuple[str, ...], bool]]:
        """Each part as UTF-8, what was guessed about that, and whether it is the last."""
        with unpacked(self.path) as stream:
            if is_binary(head := stream.read(_HEAD_BYTES)) or not head:
                return
        encoding = self.reader.encoding
        wide = (encoding or encoding_of(head)) if b"\0" in head else None  # such as UTF-16
        with unpacked(self.path) as stream, decoding(wide) if wide else nullcontext():
            if wide:
                wrapped = pa.PythonFile(stream, "r")
                stream = BufferedReader(pa.transcoding_input_stream(wrapped, wide, "utf-8"))
                encoding = "utf-8"
            for part, is_last in _parts(stream, self.part_bytes):
                text, found = as_utf8(part, encoding)
                yield text, () if encoding else encoding_notes(found), is_last
                if found not in ("ascii", "utf-8") or not part.isascii():
                    encoding = _WIDER.get(found.lower(), found)


def _parts(stream: BinaryIO, size: int) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it is the last. That one is never short, so that its footer shows."""
    part = _whole_rows(stream, size)
    while len(following := _whole_rows(stream, size)) >= size // 2:
        yield part, False
        part = following
    yield part + following, True


def _whole_rows(stream: BinaryIO, size: int) -> bytes:
    pieces = [stream.read(size), stream.readline(size)]
    quotes = sum(_count(piece, b'"') for piece in pieces if b'"' in piece)
    while quotes % 2 and len(pieces) < _LONGEST_QUOTED_LINES:
        pieces.append(stream.readline(size))
        quotes += pieces[-1].count(b'"')
    return b"".join(pieces)


def _count(text: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))
