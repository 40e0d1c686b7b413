"""From a user's X and y to the table and class codes that are measured."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.detection.inference import parse_table
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import NUMERIC, dtype_kinds, styles_of
from metacleo.targets.labelled import labelled_rows


def labelled_table(X: Any, y: Any) -> tuple[Table, np.ndarray]:
    given = labelled_rows(X, y, None)
    return table_as_given(given.frame, styles_of(X)), given.y


def table_as_given(frame: pd.DataFrame, styles: Mapping[str, str]) -> Table:
    """Parse `frame`, keeping every numeric or categorical column as what its dtype says.

    A fit leaves out constant columns and identifiers, but the published measures count them.
    """
    if all(kind in NUMERIC for kind in dtype_kinds(frame)):
        numbers = frame.to_numpy(float, na_value=np.nan)
        if not np.isinf(numbers).any():  # nothing to parse, so a tall table is not even copied
            return Table(numbers, np.empty((len(frame), 0), np.int32), (), tuple(frame), ())
    kinds = {
        str(name): "number" if dtype.kind in NUMERIC else "category"
        for name, dtype in frame.dtypes.items()
        if dtype.kind in NUMERIC or isinstance(dtype, pd.CategoricalDtype)
    }
    return measurable(parse_table(frame, kinds, styles, min_rows=1).table)


def measurable(table: Table) -> Table:
    if not table.width:
        raise MetaCLEOError(
            "There is nothing to measure: each column is an identifier or constant."
        )
    return table
