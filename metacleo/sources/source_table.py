"""A table with what its source says of it, and how a cache keeps such facts beside the rows."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from metacleo.sources.frames import locate

_FACTS = b"PANDAS_ATTRS"  # the key that the files in users' caches already have


@dataclass(frozen=True)
class SourceTable:
    frame: pd.DataFrame
    styles: Mapping[str, str] = field(default_factory=dict)  # {"number": "comma", "date": "dmy"}
    name: str = ""
    credit: str = ""
    target: str | None = None
    labels: Sequence[str] = ()  # all that it calls labels: none is a feature for another
    written: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)  # a text file's columns
    notes: tuple[str, ...] = ()  # what was guessed about the file
    in_doubt: frozenset[str] = frozenset()  # the kinds of values that stay text for want of a style

    def as_written(self, names: Iterable[object]) -> pd.DataFrame:
        """The frame, in which those of `names` that it has hold the file's own text."""
        frame = self.frame.copy(deep=False)
        for place in locate([str(name) for name in names], frame.columns.tolist()):
            if place is not None and (name := frame.columns[place]) in self.written:
                frame[name] = self.written[name].to_pandas().array
        return frame

    def rows(self, start: int, count: int) -> Self:
        written = {name: texts.slice(start, count) for name, texts in self.written.items()}
        return replace(self, frame=self.frame.iloc[start : start + count], written=written)

    # As in a table of Arrow, so that a batch can hold either.

    @property
    def column_names(self) -> list[str]:
        return self.frame.columns.tolist()

    def __len__(self) -> int:
        return len(self.frame)

    def select(self, places: list[int]) -> Self:
        frame = self.frame.iloc[:, places]
        written = {name: self.written[name] for name in frame if name in self.written}
        return replace(self, frame=frame, written=written)

    def filter(self, is_kept: np.ndarray) -> Self:
        written = {name: texts.filter(is_kept) for name, texts in self.written.items()}
        return replace(self, frame=self.frame.iloc[is_kept], written=written)


def write_cached(path: Path, frame: pd.DataFrame, facts: Mapping[str, Any]) -> None:
    from pyarrow.parquet import write_table

    table = pa.Table.from_pandas(frame)
    metadata = table.schema.metadata | {_FACTS: json.dumps(facts)}
    with path.open("wb") as file:
        write_table(table.replace_schema_metadata(metadata), file)


def read_cached(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as file:
        table = ParquetFile(file).read()
    frame = table.to_pandas()
    frame.attrs.clear()  # Arrow restores them from older files
    return frame, json.loads((table.schema.metadata or {}).get(_FACTS, "{}"))
