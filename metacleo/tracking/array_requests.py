"""Gives back the array that MLflow's signature check takes from a call.

That check keeps only the columns that the signature names, and an array names none. So this looks
for the array among the variables of the MLflow function that was called with it.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.table_parser import TableParser
from metacleo.errors import MetaCLEOError, listed
from metacleo.sources.frames import as_frame, has_names


def with_array_columns(rows: Any, parser: TableParser) -> Any:
    """An array has the columns of the fit, or just those of the signature, in their order."""
    given = called = _as_called()
    if isinstance(given, dict) and [*given] == parser.columns[:1] == parser.columns:
        # The server names the `inputs` of a model of one column, even if they are whole rows.
        is_plain = parser.parsers[parser.columns[0]].kind not in ("vector", "tags")
        cells = np.asarray(given[parser.columns[0]], object)
        given = cells if is_plain and cells.ndim == 2 else None
    elif isinstance(given, pd.DataFrame) and given.columns.equals(pd.RangeIndex(given.shape[1])):
        given = given.to_numpy(object)
    if not isinstance(given, np.ndarray | list) or has_names(given) or np.ndim(given[:1]) < 2:
        return rows
    frame = as_frame(given)
    for names in (list(parser.kinds), parser.columns):
        if len(names) == frame.shape[1]:
            index = called.index if isinstance(called, pd.DataFrame) else frame.index
            return frame.set_axis(names, axis="columns").set_axis(index)
    raise MetaCLEOError(
        f"The rows have {frame.shape[1]} values each. Without names they need {len(parser.kinds)}, "
        f"in this order: {listed(list(parser.kinds))}."
    )


def _as_called() -> Any:
    """What the caller gave to `PyFuncModel.predict`, which must have called the model's own."""
    frame: Any = sys._getframe(3)
    while frame and frame.f_globals.get("__name__", "").startswith("mlflow."):
        if frame.f_code.co_qualname == "PyFuncModel.predict":
            return frame.f_locals.get("data")
        frame = frame.f_back
    return None
