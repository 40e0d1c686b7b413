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
        return as_saved(file.read())


def read_feather(content: bytes) -> SourceTable:
    from pyarrow.feather import read_table

    with _faults("Feather"):
        if content.startswith(FEATHER_STARTS[-1]):
            return as_saved(pa.ipc.open_stream(content).read_all())
        return as_saved(read_table(pa.BufferReader(content)))


def read_folder(path: Path) -> SourceTable:
    with _faults("Parquet"):
        dataset = _dataset(path)
        _check_size([part.metadata for part in dataset.get_fragments()])
        return as_saved(dataset.to_table())


def parquet_batches(path: Path, size: int) -> Iterator[pa.Table]:
    """Of a file or a folder, in parts of about `size` bytes."""
    with _faults("Parquet"):
        if not path.is_dir():
            yield from _file_batches(str(path), size, is_alone=True)
            return
        from pyarrow.dataset import get_partition_keys

        dataset = _dataset(path)
        for part in dataset.get_fragments():
            keys = get_partition_keys(part.partition_expression)
            for batch in _file_batches(part.path, size, is_alone=False):
                yield _with_schema(batch, dataset.schema, keys)


def _file_batches(path: str, size: int, *, is_alone: bool) -> Iterator[pa.Table]:
    """Not by a dataset's scanner, which reads ahead and holds whole row groups."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
        about, schema, start = file.metadata, file.schema_arrow, 0
        rows = (
            size * about.num_rows // max(8 * about.num_columns * about.num_rows, _bytes(about), 1)
        )
        ranges = _named_ranges(schema, about.num_rows) if is_alone else {}
        for batch in file.iter_batches(max(1, rows), use_threads=False):
            table = pa.Table.from_batches([batch], schema)
            for name, index in ranges.items():
                if len(table) < len(index):  # else Arrow restores it
                    table = table.add_column(0, name, pa.array(index[start : start + len(table)]))
            start += len(table)
            yield table


def _named_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """An index that counts the rows is saved only as its ends, and so is in no batch."""
    stored = (schema.pandas_metadata or {}).get("index_columns", [])
    named = [index for index in stored if isinstance(index, dict) and index["name"]]
    ranges = {str(i["name"]): range(i["start"], i["stop"], i["step"]) for i in named}
    return {name: index for name, index in ranges.items() if len(index) == rows}


def _with_schema(batch: pa.Table, schema: pa.Schema, keys: dict[str, Any]) -> pa.Table:
    """A column that the batch lacks has the value that its folder names, or is blank."""
    if batch.schema.equals(schema):
        return batch.replace_schema_metadata(schema.metadata)
    own = dict(zip(batch.column_names, batch.columns, strict=True))
    columns = [
        own[field.name].cast(field.type)
        if field.name in own
        else pa.repeat(pa.scalar(keys.get(field.name), field.type), len(batch))
        for field in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def _dataset(path: Path) -> Any:
    """Folders such as `year=2024` give a column. Files may differ in their columns."""
    from pyarrow import dataset

    files = [str(file) for file in _parts(path)]
    base = {"partition_base_dir": str(path)}
    found = dataset.dataset(files, partitioning="hive", **base)
    parts = list(found.get_fragments())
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
    check_bytes(sum(map(_bytes, files)))


def _bytes(file: Any) -> int:
    return sum(file.row_group(place).total_byte_size for place in range(file.num_row_groups))


@contextmanager
def _faults(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise MetaCLEOError(f"The {name} data cannot be read: {error}") from error


def as_saved(table: pa.Table) -> SourceTable:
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
