"""Whatever a caller passes as a table, as a DataFrame with usable column names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.sources.limits import check_shape
from metacleo.sources.values.ambiguous_values import STYLE_KEYS
from metacleo.sources.values.cells import fold

NUMERIC = "iuf"  # of `dtype_kinds`


def as_frame(X: Any) -> pd.DataFrame:
    """`X` with unique text column names. An array's columns are named "0", "1" and so on."""
    # These messages hold the phrases that scikit-learn's estimator checks look for.
    if hasattr(type(X), "toarray"):
        raise MetaCLEOError("Sparse data is not supported. Pass X.toarray() instead.")
    frame = X if isinstance(X, pd.DataFrame) else _framed(X)
    check_shape(*frame.shape)
    for count, what in zip(frame.shape, ("sample(s)", "feature(s)"), strict=True):
        if not count:
            raise MetaCLEOError(
                f"The table is empty: it has 0 {what} (shape={frame.shape}) while a minimum "
                "of 1 is required."
            )
    if "c" in dtype_kinds(frame):
        raise MetaCLEOError("Complex data not supported. Pass its two parts as two columns.")
    given = frame.columns.tolist()
    names = unique_names(given)
    return frame if names == given else frame.set_axis(names, axis="columns")


def _framed(X: Any) -> pd.DataFrame:
    if hasattr(X, "to_pandas"):  # Arrow and Polars tables keep their names and types
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, list) and X and isinstance(X[0], dict):
        return pd.DataFrame(X)
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2:
        raise MetaCLEOError(
            f"Expected a table with rows of equal length, got {array.ndim}-dimensional data. "
            "Reshape your data: X.reshape(1, -1) is one row, X.reshape(-1, 1) is one column."
        )
    check_shape(*array.shape)
    return pd.DataFrame(array, copy=False).infer_objects()


def with_styles(frame: pd.DataFrame, styles: Mapping[str, str]) -> pd.DataFrame:
    """A plain DataFrame is all that goes from `read_table` to `fit`, so it carries the styles."""
    marked = frame.copy(deep=False)
    marked.attrs |= {STYLE_KEYS[kind]: style for kind, style in styles.items()}
    return marked


def styles_of(X: Any) -> dict[str, str]:
    """The styles of the file that `read_table` read `X` from, such as {"number": "comma"}."""
    marks = X.attrs if isinstance(X, pd.DataFrame | pd.Series) else {}
    return {kind: marks[key] for kind, key in STYLE_KEYS.items() if marks.get(key)}


def dtype_kinds(frame: pd.DataFrame) -> list[str]:
    """NumPy's letter for each column's type."""
    return [dtype.kind for dtype in frame.dtypes.tolist()]


def number_block(source: pd.DataFrame | np.ndarray, places: list[int]) -> np.ndarray:
    """The numeric columns at `places` of a frame, or of its array of objects, as floats."""
    if isinstance(source, pd.DataFrame):
        part = source if places == list(range(source.shape[1])) else source.iloc[:, places]
        return part.to_numpy(float, na_value=np.nan)
    return np.where(pd.isna(source[:, places]), np.nan, source[:, places]).astype(float)


def unique_names(given: Iterable[object]) -> list[str]:
    """Column names as pandas would make them: "Unnamed: 2" for a blank, "a.1" for a second "a"."""
    names = [str(name).strip() or f"Unnamed: {place}" for place, name in enumerate(given)]
    taken = set(names)
    if len(taken) == len(names):
        return names
    repeats: Counter[str] = Counter()
    for place, name in enumerate(names):
        if name in repeats:
            while (numbered := f"{name}.{repeats[name]}") in taken:
                repeats[name] += 1
            names[place] = numbered
            taken.add(numbered)
        repeats[name] += 1
    return names


def find_column(name: object, columns: Iterable[str]) -> str:
    """The column that a user means by `name`, whatever its case and spacing."""
    known = list(columns)
    [place] = locate([str(name)], known)
    if place is None:
        raise unknown_name("column", name, known)
    return known[place]


def locate(names: Sequence[str], columns: Sequence[str]) -> list[int | None]:
    """Where each name is among `columns`: exactly, or else as the only near match."""
    exact = {column: place for place, column in enumerate(columns)}
    if all(name in exact for name in names):
        return [exact[name] for name in names]
    wanted = set(names)
    near: dict[str, int | None] = {}
    for column, place in exact.items():
        if column not in wanted:
            key = _plain_name(column)
            near[key] = None if key in near else place
    return [exact.get(name, near.get(_plain_name(name))) for name in names]


def _plain_name(name: str) -> str:
    return " ".join(fold(name).replace("_", " ").split())
