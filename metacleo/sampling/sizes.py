"""Which tables are read whole, and how many rows a sample of another has."""

from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd

from metacleo.sources import limits
from metacleo.sources.frames import NUMERIC
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batches import Source
from metacleo.sources.values.cells import cells_of

# These never depend on the machine, so that every machine draws the same sample.
WHOLE_CELLS = 200_000_000
SAMPLE_ROWS = 400_000  # a fit takes about 3 kB for each
_USUAL_WIDTH = 30  # cells of a row; a wider table gets fewer rows
_CELL_CHARACTERS = 32
_FIRST_ROWS = 200


def whole_table(source: Source, most_rows: int | None) -> SourceTable | None:
    """None if it has more than `most_rows`, or by default if it is too large for memory."""
    rows = cells = 0
    for batch in source:
        rows, cells = rows + len(batch), cells + len(batch) * len(batch.names)
        if rows > (most_rows or limits.MAX_ROWS) or (cells > WHOLE_CELLS and not most_rows):
            return None
    with suppress(limits.TooLarge):  # in bytes
        return source.whole()
    return None


def first_rows(source: Source) -> SourceTable:
    batch, *_ = islice(source, 2)  # a source keeps its batch, once it knows that it has no other
    return batch.table(np.arange(len(batch)) < _FIRST_ROWS)


def rows_like(frame: pd.DataFrame, usual_rows: int) -> int:
    """How many rows take the memory of so many usual ones. A long text counts as several cells."""
    width = frame.shape[1]
    for name, column in frame[:_FIRST_ROWS].items():
        if column.dtype.kind not in NUMERIC + "bM":
            cells = cells_of(str(name), column)
            width += (
                int(np.average([*map(len, cells.texts)], weights=cells.counts)) // _CELL_CHARACTERS
            )
    return max(1, usual_rows * _USUAL_WIDTH // max(width, _USUAL_WIDTH))
