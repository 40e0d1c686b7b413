"""Gives back what MLflow's CSV parser takes from a request: it reads None as a gap, 007 as 7.

No signature prevents that. A string column still loses its NA and None, and refuses the integers
and categoricals that callers send. Nor is a model told that its rows came as CSV, so this looks
for the request among the variables of the MLflow functions that called it.
"""

import sys
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.table import MISSING
from metacleo.columns.table_parser import Parser, TableParser
from metacleo.errors import MetaCLEOError
from metacleo.sources.values.cells import cells_of

_SERVER = "mlflow.pyfunc.scoring_server"
_LOST_WORDS = ["NA", "None"]  # MLflow's other spellings of a gap are ours too


def with_csv_text(rows: Any, parser: TableParser) -> Any:
    """The `rows` as they were written, where that matters. The model's `predict` must call this."""
    if (request := _csv_request()) is None:
        return rows
    names = [name for name, one in parser.parsers.items() if name in rows and _needs_text(one)]
    body = request.get("csv_input")
    source = StringIO(body.getvalue()) if isinstance(body, StringIO) else request.get("input_path")
    if names and source:
        written = pd.read_csv(source, dtype=str, na_filter=False)
        rows = rows.copy(deep=False)
        rows[names] = written[names].set_axis(rows.index)
        return rows
    for name in names:  # standard input cannot be read again
        if lost := _lost_difference(rows[name], parser.parsers[name]):
            raise MetaCLEOError(
                f"MLflow's CSV parser reads {lost}, which matters to the model in column "
                f"{name!r}. Send these rows as JSON, or from a file."
            )
    return rows


def _needs_text(parser: Parser) -> bool:
    return parser.kind != "number" or parser.style == "comma"


def _csv_request() -> dict[str, Any] | None:
    """None also if another model stands between MLflow and ours: it may have changed the rows."""
    frame: Any = sys._getframe(3)
    while frame and (module := frame.f_globals.get("__name__", "")).startswith("mlflow."):
        if module == _SERVER and "content_type" in frame.f_locals:
            return frame.f_locals if "csv" in frame.f_locals["content_type"] else None
        frame = frame.f_back
    return None


def _lost_difference(column: pd.Series, parser: Parser) -> str | None:
    if parser.kind == "number" and column.dtype.kind == "f" and (column % 1 > 0).any():
        return "1.234 as a fraction, and not as 1234"
    if (vocabulary := parser.vocabulary) is None:
        return None

    def codes(values: list[Any]) -> np.ndarray:
        return vocabulary.encode(cells_of(str(column.name), np.array(values, object)))

    if column.hasnans and not set(codes(_LOST_WORDS)) <= {*codes([""]), vocabulary.rare, MISSING}:
        return "NA, None and a blank alike"
    if column.dtype.kind in "iuf":
        keys = pd.Series([*vocabulary.codes, *vocabulary.exact], dtype=object)
        numbers = pd.to_numeric(keys, errors="coerce").dropna()
        numbers = numbers[numbers.isin(column)]
        if len(numbers) and (codes(keys[numbers.index].tolist()) != codes(numbers.tolist())).any():
            return "codes such as 7 and 007 alike"
    return None
