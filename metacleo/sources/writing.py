"""Writing a table that is safe to open in a spreadsheet."""

import json
import re
from collections.abc import Iterable
from datetime import date, time
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import NUMERIC
from metacleo.sources.places import Place, writable

# What a spreadsheet would run. A lone sign and a signed number are harmless, and stay as they are.
_FORMULA = re.compile(r"(?![-+][\d.,]*(?:[eE][-+]?\d+)?%?\Z)\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
_JSON_ROWS = 10_000

# Of one table. They have equal columns and types, and can be read more than once.
Parts = Iterable[pd.DataFrame]


def check_format(destination: Place) -> None:
    if Path(destination).suffix.lower() in (".xlsx", ".xls", ".ods", ".zip", ".xz"):
        raise MetaCLEOError(
            f"Cannot write to {str(destination)!r}: use .csv, which spreadsheets open too, or "
            ".csv.gz, .tsv, .parquet or .jsonl."
        )


def write_table(parts: Parts, destination: Place) -> None:
    """Write CSV, or the format that the file's extension names: tsv, parquet or jsonl."""
    check_format(destination)
    suffixes = [suffix.lower() for suffix in Path(destination).suffixes]
    with writable(destination) as path:
        if ".parquet" in suffixes:
            _write_parquet(parts, path)
            return
        packing = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(path.suffix.lower())
        with path.open("wb") as file, pa.output_stream(file, packing) as stream:
            if ".jsonl" in suffixes:
                for part in parts:
                    _write_json_lines(part, stream)
            else:
                write_text(parts, stream, "\t" if ".tsv" in suffixes else ",")


def _write_parquet(parts: Parts, path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    # A column of objects, such as decimals or lists, may show its type only in a later part.
    schemas = [pa.Schema.from_pandas(part, preserve_index=False) for part in parts]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    with path.open("wb") as file, ParquetWriter(file, schema) as writer:
        for part in parts:
            writer.write_table(pa.Table.from_pandas(part, schema, preserve_index=False))


def _write_json_lines(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """Not by `to_json`, which rounds floats and times."""
    for start in range(0, len(frame), _JSON_ROWS):
        part = frame[start : start + _JSON_ROWS]
        rows = part.astype(object).where(part.notna(), None).to_numpy().tolist()
        names = part.columns.tolist()
        stream.write(
            "".join(f"{_json(dict(zip(names, row, strict=True)))}\n" for row in rows).encode()
        )


def _plain(value: Any) -> Any:
    """What stands for a value that JSON has no type for."""
    if isinstance(value, np.ndarray | np.number | np.bool_):
        return value.tolist()
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if isinstance(value, date | time) else str(value)


_json = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def as_text(value: Any) -> str:
    return _json(value) if isinstance(value, np.ndarray | list | dict) else str(_plain(value))


def write_text(parts: Parts, stream: BinaryIO, separator: str = ",") -> None:
    for place, part in enumerate(parts):
        _write_lines(part, stream, separator, with_header=not place)


def _write_lines(frame: pd.DataFrame, stream: BinaryIO, separator: str, with_header: bool) -> None:
    names = [_inert(str(name)) for name in frame.columns]
    columns = [_cells(column) for _, column in frame.items()]

    def quoting(texts: list[pa.Array]) -> str:
        """Arrow quotes all text or none."""
        marked = (pc.match_substring_regex(part, f'["\n{separator}]') for part in texts)
        return "needed" if any(pc.any(marks).as_py() for marks in marked) else "none"

    options = pyarrow.csv.WriteOptions(
        include_header=with_header,
        delimiter=separator,
        quoting_header=quoting([pa.array(names)]),
        quoting_style=quoting([column for column in columns if column.type == pa.string()]),
    )
    pyarrow.csv.write_csv(pa.table(columns, names=names), stream, options)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in NUMERIC:
        return pa.array(column)
    if pd.api.types.is_object_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        column = column.map(as_text, na_action="ignore")
    rows, distinct = pd.factorize(column.astype("str"))
    texts = pa.array([_inert(text) for text in distinct.tolist()], pa.string())
    return texts.take(pa.array(rows, mask=rows < 0))


def _inert(value: str) -> str:
    """An apostrophe in front tells a spreadsheet that the cell is text."""
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text
