"""Formats that state their own types: Parquet, ARFF and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from metacleo.errors import MetaCLEOError
from metacleo.sources.formats.delimited import text_table
from metacleo.sources.frames import styles_of
from metacleo.sources.limits import check_bytes, check_shape
from metacleo.sources.source_table import SourceTable
from metacleo.sources.values.cells import cell_text

_ARFF_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", re.I | re.M)
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')


def read_parquet(content: bytes) -> SourceTable:
    with _parquet(pa.BufferReader(content)) as file:
        return _as_saved(file.read().to_pandas())


def parquet_batches(path: Path, size: int) -> Iterator[SourceTable]:
    """Each of about `size` bytes, if its cells are numbers."""
    with _parquet(path) as file:
        stored = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        if not file.metadata.num_rows or any(isinstance(i, dict) and i["name"] for i in stored):
            yield _as_saved(file.read().to_pandas())  # a named range is in no batch
            return
        for batch in file.iter_batches(max(1, size // 8 // file.metadata.num_columns)):
            yield _as_saved(batch.to_pandas())


@contextmanager
def _parquet(source: Any) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(source)
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        yield file
    except (pa.ArrowException, OSError) as error:
        raise MetaCLEOError(f"The Parquet data cannot be read: {error}") from error


def _as_saved(frame: pd.DataFrame) -> SourceTable:
    """A named index is a column. A frame saved from `read_table` still has its file's styles."""
    named_index = any(name is not None for name in frame.index.names)
    flat = frame.reset_index(drop=not named_index, allow_duplicates=True)
    return SourceTable(flat, styles_of(frame))


def is_arff(content: bytes) -> bool:
    return bool(_ARFF_START.match(content))


def read_arff(content: bytes) -> pd.DataFrame:
    import arff

    try:
        # The library has no date type, but dates are found among strings like any others.
        loaded = arff.loads(_ARFF_DATE.sub(r"\1string", content.decode()))
    except arff.ArffException as error:
        raise MetaCLEOError(f"The ARFF data cannot be read: {error}") from error
    frame = pd.DataFrame(loaded["data"], columns=[name for name, _ in loaded["attributes"]])
    nominal = [name for name, kind in loaded["attributes"] if isinstance(kind, list)]
    return frame.astype(dict.fromkeys(nominal, "category"))


def is_json(content: bytes) -> bool:
    return bool(_JSON_START.match(content))


def read_json(content: bytes) -> tuple[list[str], pa.Table]:
    """One object a line, or one array of objects, as a header and columns of text."""
    whole = content.lstrip().startswith(b"[")
    records: list[dict[str, str]] = []
    for line, text in enumerate([content] if whole else content.splitlines(), 1):
        try:
            loaded = json.loads(text, parse_float=str, parse_int=str) if text.strip() else []
        except (json.JSONDecodeError, RecursionError) as error:
            where = line + getattr(error, "lineno", 1) - 1
            raise MetaCLEOError(f"Line {where} is not valid JSON.") from error
        for record in loaded if isinstance(loaded, list) else [loaded]:
            if not isinstance(record, dict):
                raise MetaCLEOError(f"Line {line} holds {str(record)[:40]!r}, not a JSON object.")
            records.append(_flat(record))
    names = list(dict.fromkeys(name for record in records for name in record))
    check_shape(len(records), len(names))
    return names, text_table([[row.get(name, "") for name in names] for row in records], len(names))


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, str) else cell_text(value)
    return flat
