"""A table with what its source says of it, and how a cache keeps such facts beside the rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

_FACTS = b"PANDAS_ATTRS"  # the key that the files in users' caches already have


@dataclass(frozen=True)
class SourceTable:
    frame: pd.DataFrame
    styles: Mapping[str, str] = field(default_factory=dict)  # {"number": "comma", "date": "dmy"}
    name: str = ""
    credit: str = ""
    target: str | None = None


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
