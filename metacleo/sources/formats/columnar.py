"""Formats that Arrow reads: Parquet, a folder of Parquet files, and Feather."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import styles_of
from metacleo.sources.limits import check_bytes, check_shape
from metacleo.sources.locations import natural_order
from metacleo.sources.source_table import SourceTable

PARQUET_START = b"PAR1"
FEATHER_STARTS = (b"ARROW1", b"FEA1\0", b"\xff\xff\xff\xff")  # the last is Arrow's stream


def is_parquet(path: Path) -> bool:
    """A folder is taken to be one of Parquet files."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == PARQUET_START
    return path.is_dir()


def read_parquet(content: bytes) -> SourceTable:
    from pyarrow.parquet import ParquetFile

    with _faults("Parquet"):
        file = ParquetFile(pa.BufferReader(content))
        _check_size([file.metadata])
        return _as_saved(file.read())


def read_feather(content: bytes) -> SourceTable:
    from pyarrow.feather import read_table

    with _faults("Feather"):
        if content.startswith(FEATHER_STARTS[-1]):
            return _as_saved(pa.ipc.open_stream(content).read_all())
        return _as_saved(read_table(pa.BufferReader(content)))


def read_folder(path: Path) -> SourceTable:
    with _faults("Parquet"):
        return _as_saved(_dataset(path).to_table())


def parquet_batches(path: Path, size: int) -> Iterator[SourceTable]:
    """Of a file or a folder. Each has about `size` bytes, if its cells are numbers."""
    with _faults("Parquet"):
        dataset = _dataset(path)
        stored = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
        if not dataset.count_rows() or any(isinstance(i, dict) and i["name"] for i in stored):
            yield _as_saved(dataset.to_table())  # a named range is in no batch
            return
        rows = max(1, size // 8 // len(dataset.schema))
        batches = dataset.to_batches(batch_size=rows, batch_readahead=0, fragment_readahead=0)
        yield from (_as_saved(batch) for batch in batches if len(batch))


def _dataset(path: Path) -> Any:
    """Folders such as `year=2024` give a column. Files may differ in their columns."""
    from pyarrow import dataset

    files = [str(file) for file in (_parts(path) if path.is_dir() else [path])]
    base = {"partition_base_dir": str(path if path.is_dir() else path.parent)}
    found = dataset.dataset(files, partitioning="hive", **base)
    parts = list(found.get_fragments())
    _check_size([part.metadata for part in parts])
    own = pa.unify_schemas([part.physical_schema for part in parts], promote_options="permissive")
    padded = set(re.findall(r"([^/\\=]+)=0\d", "\n".join(files)))  # as in zip=01067
    keys = pa.schema(
        key.with_type(pa.string()) if key.name in padded else key
        for key in found.schema
        if key.name not in own.names
    )
    schema = pa.schema([*own, *keys], own.metadata)
    return dataset.dataset(
        files, schema, partitioning=dataset.partitioning(keys, flavor="hive"), **base
    )


def _parts(folder: Path) -> list[Path]:
    """The Parquet files, with part-2 before part-10."""
    if (folder / "_delta_log").exists():
        raise MetaCLEOError("A Delta table's folder also holds deleted rows. Export the table.")
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".parq", ".pq", "")
        and not any(name[0] in "._" for name in file.relative_to(folder).parts)
        and file.is_file()
        and (file.suffix or is_parquet(file))
    ]
    if not files:
        raise MetaCLEOError("This is a folder without Parquet files. Name one file in it.")
    return sorted(files, key=natural_order)


def _check_size(files: list[Any]) -> None:
    check_shape(sum(file.num_rows for file in files), max(file.num_columns for file in files))
    check_bytes(sum(f.row_group(i).total_byte_size for f in files for i in range(f.num_row_groups)))


@contextmanager
def _faults(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise MetaCLEOError(f"The {name} data cannot be read: {error}") from error


def _as_saved(table: pa.Table | pa.RecordBatch) -> SourceTable:
    """A named index is a column. A frame saved from `read_table` still has its file's styles."""
    frame = table.to_pandas(integer_object_nulls=True)  # a float would round a long id
    named_index = any(name is not None for name in frame.index.names)
    flat = frame.reset_index(drop=not named_index, allow_duplicates=True)
    whole = {field.name: field.type for field in table.schema if pa.types.is_integer(field.type)}
    for place, (name, dtype) in enumerate(flat.dtypes.items()):
        if pd.api.types.is_object_dtype(dtype) and str(name) in whole:
            nullable = "UInt64" if whole[str(name)] == pa.uint64() else "Int64"
            flat.isetitem(place, flat.iloc[:, place].astype(nullable))
    return SourceTable(flat, styles_of(frame))
