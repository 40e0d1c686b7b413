"""The options of reading, and a file's content as a table, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from metacleo.errors import MetaCLEOError
from metacleo.sources.formats import columnar, statistical
from metacleo.sources.formats.conversion import typed_table
from metacleo.sources.formats.delimited import find_separator, read_delimited
from metacleo.sources.formats.encodings import as_utf8, encoding_notes
from metacleo.sources.formats.grid import without_margins
from metacleo.sources.formats.json_tables import JSON_START, read_json
from metacleo.sources.formats.workbooks import WORKBOOK_STARTS, read_sheet
from metacleo.sources.frames import as_frame
from metacleo.sources.source_table import SourceTable
from metacleo.sources.values.ambiguous_values import STYLE_KEYS, STYLES

_ALIASES = {".": "point", ",": "comma"}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_BINARY_STARTS = (columnar.PARQUET_START, *columnar.FEATHER_STARTS, *WORKBOOK_STARTS)


@dataclass(frozen=True)
class Reader:
    """The options of `read_table`, checked. Those that are None are detected."""

    sheet: str | int | None
    encoding: str | None
    separator: str | None
    header_row: int | None
    styles: Mapping[str, str | None]  # for "number" and for "date"
    table: str | None
    query: str | None

    @classmethod
    def of(
        cls,
        sheet: str | int | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        header_row: int | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        table: str | None = None,
        query: str | None = None,
    ) -> Self:
        styles = {"number": _style("number", decimal), "date": _style("date", date_order)}
        separator = separator and _SEPARATOR_NAMES.get(separator.lower(), separator)
        if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise MetaCLEOError(
                f"Option separator is {separator!r}: give one ASCII character or tab."
            )
        if header_row is not None and header_row < 0:
            raise MetaCLEOError(f"Option header_row is {header_row}: give a line from 1, or 0.")
        return cls(sheet, encoding, separator, header_row, styles, table, query)

    def read(self, content: bytes | SourceTable) -> SourceTable:
        """A table that is read already is only checked, and given the stated styles."""
        table = content if isinstance(content, SourceTable) else self._of_bytes(content)
        if not len(table.frame):
            raise no_rows()
        stated = {kind: style for kind, style in self.styles.items() if style}
        return replace(table, frame=as_frame(table.frame), styles={**table.styles, **stated})

    def _of_bytes(self, content: bytes) -> SourceTable:
        if content.startswith(columnar.PARQUET_START):
            return columnar.read_parquet(content)
        if content.startswith(columnar.FEATHER_STARTS):
            return columnar.read_feather(content)
        if program := statistical.PROGRAM_START.match(content):
            return statistical.read_program_file(content, str(program.lastgroup), self.encoding)
        if content.startswith(WORKBOOK_STARTS):
            grid = read_sheet(content, self.sheet, self.header_row)
            return typed_table(without_margins(grid), self.styles)
        text, encoding = as_utf8(content, self.encoding)
        table = self._of_text(text)
        notes = () if self.encoding else encoding_notes(encoding)
        return replace(table, notes=notes + table.notes)

    def _of_text(self, text: bytes) -> SourceTable:
        if statistical.ARFF_START.match(text):
            return statistical.read_arff(text)
        if JSON_START.match(text):
            grid = read_json(text, self.header_row)
        else:
            grid = read_delimited(text, self.separator or find_separator(text), self.header_row)
        return typed_table(without_margins(grid), self.styles)


def is_binary(start: bytes) -> bool:
    """Whether a file that starts so has one of the formats that are no text."""
    return start.startswith(_BINARY_STARTS) or bool(statistical.PROGRAM_START.match(start))


def no_rows() -> MetaCLEOError:
    return MetaCLEOError("The table is empty: it has a header but no rows.")


def _style(kind: str, given: str | None) -> str | None:
    style = given and _ALIASES.get(given, given.lower())
    if style and style not in STYLES[kind]:
        raise MetaCLEOError(
            f"Option {STYLE_KEYS[kind]} is {given!r}: use one of {', '.join(STYLES[kind])}."
        )
    return style or None
