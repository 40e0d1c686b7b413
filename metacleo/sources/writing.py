"""Writing a table that is safe to open in a spreadsheet."""

import re
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import NUMERIC
from metacleo.sources.places import Place, writable

# What a spreadsheet would run. A lone sign and a signed number are harmless, and stay as they are.
_FORMULA = re.compile(r"(?![-+][\d.,]*(?:[eE][-+]?\d+)?%?\Z)\s*[-+=@\uff0b\uff0d\uff1d\uff20]")


def check_format(destination: Place) -> None:
    if Path(destination).suffix.lower() in (".xlsx", ".xls", ".ods", ".zip", ".xz"):
        raise MetaCLEOError(
            f"Cannot write to {str(destination)!r}: use .csv, which spreadsheets open too, or "
            ".csv.gz, .tsv, .parquet or .jsonl."
        )


def write_table(frame: pd.DataFrame, destination: Place) -> None:
    """Write CSV, or the format that the file's extension names: tsv, parquet or jsonl."""
    check_format(destination)
    suffixes = [suffix.lower() for suffix in Path(destination).suffixes]
    with writable(destination) as path:
        if ".parquet" in suffixes:
            frame.to_parquet(path, index=False)
        elif ".jsonl" in suffixes:
            frame.to_json(
                path, orient="records", lines=True, date_format="iso", double_precision=15
            )
        else:
            packing = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(path.suffix.lower())
            with path.open("wb") as file, pa.output_stream(file, packing) as stream:
                write_text(frame, stream, "\t" if ".tsv" in suffixes else ",")


def write_text(frame: pd.DataFrame, stream: BinaryIO, separator: str = ",") -> None:
    names = [_inert(str(name)) for name in frame.columns]
    columns = [_cells(column) for _, column in frame.items()]

    def quoting(texts: list[pa.Array]) -> str:
        """Arrow quotes all text or none."""
        marked = (pc.match_substring_regex(part, f'["\n{separator}]') for part in texts)
        return "needed" if any(pc.any(marks).as_py() for marks in marked) else "none"

    options = pyarrow.csv.WriteOptions(
        delimiter=separator,
        quoting_header=quoting([pa.array(names)]),
        quoting_style=quoting([column for column in columns if column.type == pa.string()]),
    )
    pyarrow.csv.write_csv(pa.table(columns, names=names), stream, options)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in NUMERIC:
        return pa.array(column)
    rows, distinct = pd.factorize(column.astype("str"))
    texts = pa.array([_inert(text) for text in distinct.tolist()], pa.string())
    return texts.take(pa.array(rows, mask=rows < 0))


def _inert(value: str) -> str:
    """An apostrophe in front tells a spreadsheet that the cell is text."""
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text
