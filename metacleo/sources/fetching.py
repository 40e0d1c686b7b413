"""Tables that have a name and no file: those of OpenML, and `sklearn:digits` and the like."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metacleo.errors import unknown_name
from metacleo.sources.locations import Data
from metacleo.sources.remote import openml_tables
from metacleo.sources.remote.openml_tables import PART, openml_table
from metacleo.sources.source_table import SourceTable

_BUNDLED = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def is_named(source: Data) -> bool:
    """Whether `source` is a table's name, and no file."""
    return _has_scheme(source, "sklearn:") or _has_scheme(source, openml_tables.SCHEME)


def named_table(name: str) -> SourceTable:
    if _has_scheme(name, "sklearn:"):
        return SourceTable(_bundled(name.partition(":")[2]))
    table = openml_table(name)
    return replace(table, frame=table.frame.drop(columns=PART, errors="ignore"))


def has_own_split(source: Data) -> bool:
    return _has_scheme(source, f"{openml_tables.SCHEME}task/")


def own_split(source: Data) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on and the rows to test on."""
    part = openml_table(str(source)).frame[PART]
    return np.flatnonzero(part == openml_tables.TRAINING), np.flatnonzero(
        part == openml_tables.TEST
    )


def _has_scheme(source: Data, scheme: str) -> bool:
    return isinstance(source, str) and source.lower().startswith(scheme)


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    if name not in _BUNDLED:
        raise unknown_name("scikit-learn table", name, _BUNDLED)
    return getattr(datasets, f"load_{name}")(as_frame=True).frame
