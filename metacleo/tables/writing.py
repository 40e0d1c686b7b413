"""Writing a table that is safe to open in a spreadsheet."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from metacleo.errors import MetaCLEOError

# What a spreadsheet would run. A lone sign and a signed number are harmless, and stay as they are.
_FORMULA = re.compile(r"(?![-+][\d.,]*(?:[eE][-+]?\d+)?%?\Z)\s*[-+=@\uff0b\uff0d\uff1d\uff20]")


def write_table(frame: pd.DataFrame, destination: str | PathLike[str] | TextIO) -> None:
    """Write CSV, or the format that the file's extension names: tsv, parquet or jsonl."""
    if not isinstance(destination, str | PathLike):
        _as_text(frame).to_csv(destination, index=False, lineterminator="\n")
        return
    path = Path(destination).expanduser()
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise MetaCLEOError(f"Cannot write {path}: use .csv, which spreadsheets open too.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if ".parquet" in suffixes:
            frame.to_parquet(path, index=False)
        elif ".jsonl" in suffixes:
            frame.to_json(
                path, orient="records", lines=True, date_format="iso", double_precision=15
            )
        else:
            _as_text(frame).to_csv(path, index=False, sep="\t" if ".tsv" in suffixes else ",")
    except OSError as error:
        raise MetaCLEOError(f"Cannot write {path}: {error.strerror or error}.") from error


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.set_axis([_inert(name) for name in frame.columns], axis="columns")
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            column = frame.iloc[:, place]
            safe.isetitem(place, pd.Series([*map(_inert, column.tolist())], frame.index, object))
    return safe


def _inert(value: Any) -> Any:
    """An apostrophe in front tells a spreadsheet that the cell is text."""
    if not isinstance(value, str):
        return value
    # A bare carriage return is written unquoted, and would start a new row.
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text
