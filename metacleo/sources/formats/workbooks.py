"""A spreadsheet's sheet as a header and columns of text, just as if it had been saved as CSV."""

import io
import re
from functools import partial
from itertools import islice
from typing import Any
from zipfile import ZipFile, is_zipfile

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.sources.formats.delimited import text_table
from metacleo.sources.formats.header import HEAD_ROWS, extent, find_header
from metacleo.sources.limits import MAX_SHEET_CELLS, check_shape
from metacleo.sources.values.cells import cell_text

_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_sheet(
    content: bytes, sheet: str | int | None, header_row: int | None
) -> tuple[list[str], pa.Table]:
    try:
        _check_dimensions(content)
        grid = _grid(CalamineWorkbook.from_filelike(io.BytesIO(content)), sheet)
    except CalamineError as error:
        raise MetaCLEOError(f"The workbook cannot be read: {error}.") from error
    texts = (
        [cell if isinstance(cell, str) else cell_text(cell) for cell in row]
        for row in islice(grid, (header_row or 1) - 1, None)
    )
    rows = [row for row in texts if extent(row)]
    if not rows:
        raise MetaCLEOError("The sheet is empty.")
    place = 0 if header_row else find_header(rows[:HEAD_ROWS])
    check_shape(len(rows), len(rows[place]))
    return rows[place], text_table(rows[place + 1 :], len(rows[place]))


def _grid(book: CalamineWorkbook, sheet: str | int | None) -> list[list[Any]]:
    """The cells of the sheet with that name or number, or of the first that holds a table."""
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if sheet is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen = next((s for s in map(load, shown) if s.height > 1 and s.width > 1), None)
        return (chosen or load(book.sheet_names[0])).to_python(skip_empty_area=False)
    names = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    names |= {name.strip().casefold(): name for name in book.sheet_names}
    name = names.get(str(sheet).strip().casefold())
    if name is None:
        raise unknown_name("sheet", sheet, book.sheet_names)
    return load(name).to_python(skip_empty_area=False)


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
