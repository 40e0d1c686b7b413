"""Some rows of a source, whose cells are converted only once it is known which are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from metacleo.sources.frames import locate, unique_names
from metacleo.sources.source_table import SourceTable


@dataclass(frozen=True)
class Batch:
    cells: pa.Table | SourceTable
    convert: Callable[[Any], SourceTable] = lambda table: table
    notes: tuple[str, ...] = ()  # what was guessed about these rows
    place: str = ""  # as messages name it
    start: int = 0  # how many of the source's rows come before it

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return unique_names(self.cells.column_names)

    def table(self, is_kept: np.ndarray | None = None) -> SourceTable:
        """Its index counts the rows of the whole source, so that a message can point at one."""
        if is_kept is None:
            table = self.convert(self.cells)
            index = pd.RangeIndex(self.start, self.start + len(self)) if self.start else None
        else:
            kept = self.cells.filter(is_kept)
            # A few rows in each of many chunks would take many times their own memory.
            table = self.convert(kept.combine_chunks() if isinstance(kept, pa.Table) else kept)
            index = pd.Index(self.start + np.flatnonzero(is_kept))
        return table if index is None else replace(table, frame=table.frame.set_axis(index))

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        """Under these names, however it spells them. One that it lacks is blank."""
        own = self.names
        places = dict(zip(names, locate(names, own), strict=True))
        found = sorted({place for place in places.values() if place is not None})
        frame = pd.DataFrame(index=pd.RangeIndex(self.start, self.start + len(self)))
        if found:
            frame = self.convert(self.cells.select(found)).frame.set_axis(frame.index)
        return pd.DataFrame(
            {name: np.nan if at is None else frame[own[at]] for name, at in places.items()},
            frame.index,
        )
