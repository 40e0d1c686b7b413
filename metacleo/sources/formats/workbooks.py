"""A spreadsheet's sheet as named columns of text, just as if it had been saved as CSV."""

import io
import re
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.sources.formats.grid import Grid, text_columns
from metacleo.sources.formats.header import extent, find_header
from metacleo.sources.limits import MAX_SHEET_CELLS, check_shape
from metacleo.sources.values.cells import cell_text

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell


def read_sheet(content: bytes, sheet: str | int | None, header_row: int | None) -> Grid:
    try:
        _check_dimensions(content)
        ods = _ods_content(content)
        chosen = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(content)), sheet, not ods)
        merges = list(_ods_merges(ods, chosen.name)) if ods else chosen.merged_cell_ranges
    except (CalamineError, ElementTree.ParseError) as error:
        raise MetaCLEOError(f"The workbook cannot be read: {error}.") from error
    cells = chosen.to_python(skip_empty_area=False)
    rows = [[cell if isinstance(cell, str) else cell_text(cell) for cell in row] for row in cells]
    has_fractions = any(isinstance(cell, float) and cell % 1 for row in cells for cell in row)
    first = (header_row or 1) - 1
    if not any(map(extent, rows[first:])):
        raise MetaCLEOError("The sheet is empty.")
    names, end, notes = find_header(rows[first:], header_row)
    check_shape(len(rows), len(names))
    for (top, left), (bottom, right) in merges:
        if first + end <= top < len(rows) and left < len(names):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return Grid(names, text_columns(rows[first + end :], len(names)), notes, has_fractions)


def _sheet(book: CalamineWorkbook, sheet: str | int | None, with_merges: bool) -> CalamineSheet:
    """The sheet with that name or number, or the first that holds a table."""
    load = partial(book.get_sheet_by_name, load_merged_cells=with_merges)
    if sheet is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen = next((s for s in map(load, shown) if s.height > 1 and s.width > 1), None)
        return chosen or load(book.sheet_names[0])
    names = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    names |= {name.strip().casefold(): name for name in book.sheet_names}
    name = names.get(str(sheet).strip().casefold())
    if name is None:
        raise unknown_name("sheet", sheet, book.sheet_names)
    return load(name)


def _ods_content(content: bytes) -> bytes | None:
    if not content.startswith(b"PK"):
        return None
    with ZipFile(io.BytesIO(content)) as archive:
        return archive.read("content.xml") if "content.xml" in archive.namelist() else None


def _ods_merges(xml: bytes, sheet: str) -> Iterator[Merge]:
    """Calamine reads merged ranges from Excel's formats only."""
    if b"-spanned" not in xml:
        return
    tables, top = ElementTree.fromstring(xml).iter(f"{_ODS}table"), 0
    for row in next(t for t in tables if t.get(f"{_ODS}name") == sheet).iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            down, across = (
                int(cell.get(f"{_ODS}number-{n}-spanned", 1)) for n in ("rows", "columns")
            )
            if down * across > 1:
                yield (top, left), (top + down - 1, left + across - 1)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _check_dimensions(content: bytes) -> None:
    """A sheet is loaded as a full grid, so one far-off cell could take all the memory."""
    if not is_zipfile(io.BytesIO(content)):
        return
    with ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = _DIMENSION.search(part.read(4096))
            if corner:
                columns = sum((code - 64) * 26**i for i, code in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > MAX_SHEET_CELLS:
                    raise MetaCLEOError(
                        f"A sheet reaches cell {corner[1].decode()}{int(corner[2])}, past the "
                        f"limit of {MAX_SHEET_CELLS:,} cells. Save the table as CSV."
                    )
