"""Whatever a caller passes as a table, as a DataFrame with usable column names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.sources.limits import check_shape
from metacleo.sources.values.ambiguous_values import STYLE_KEYS
from metacleo.sources.values.cells import fold

NUMERIC = "iuf"  # of `dtype_kinds`
EXACT_FLOATS = 2**53  # a float holds every whole number below this
_WHOLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # exact, with gaps too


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
    dtypes = frame.dtypes.tolist()
    if any(dtype.kind == "c" for dtype in dtypes):
        raise MetaCLEOError("Complex data not supported. Pass its two parts as two columns.")
    if arrow := [place for place, dtype in enumerate(dtypes) if type(dtype) is pd.ArrowDtype]:
        frame = frame.copy(deep=False)
        for place in arrow:
            frame.isetitem(place, plain_series(frame.iloc[:, place]))
    given = frame.columns.tolist()
    names = unique_names(given)
    return frame if names == given else frame.set_axis(names, axis="columns")


def has_names(X: Any) -> bool:
    """Whether `X` is a table of pandas, Arrow or Polars, or records, rather than an array."""
    return isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas") or _are_records(X)


def column_names(X: Any) -> list[str] | None:
    """As scikit-learn's `feature_names_in_`: exactly as given, and only if all are text."""
    is_arrow = isinstance(X, pa.Table | pa.RecordBatch)
    names = X.column_names if is_arrow else list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def plain_series(column: Any) -> pd.Series:
    """A column of Arrow or Polars, or of pandas with Arrow's types, with pandas' own types."""
    if isinstance(column, pd.Series) and not isinstance(column.dtype, pd.ArrowDtype):
        return column
    plain = _from_arrow(pa.array(column) if isinstance(column, pd.Series) else column)
    plain = plain.rename(getattr(column, "name", None))
    return plain.set_axis(column.index) if isinstance(column, pd.Series) else plain


def _from_arrow(data: Any) -> Any:
    data = data.to_arrow() if hasattr(data, "to_arrow") else data
    if not isinstance(data, pa.Table | pa.RecordBatch | pa.Array | pa.ChunkedArray):
        return data.to_pandas()
    return data.to_pandas(types_mapper=_WHOLE.get)


def _are_records(X: Any) -> bool:
    return isinstance(X, list) and bool(X) and isinstance(X[0], dict)


def _framed(X: Any) -> pd.DataFrame:
    if hasattr(X, "to_pandas"):
        X = _from_arrow(X)
    if isinstance(X, pd.DataFrame):
        return X
    if _are_records(X):
        return _typed(pd.DataFrame(X, dtype=object))
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2:
        raise MetaCLEOError(
            f"Expected a table with rows of equal length, got {array.ndim}-dimensional data. "
            "Reshape your data: X.reshape(1, -1) is one row, X.reshape(-1, 1) is one column."
        )
    check_shape(*array.shape)
    frame = pd.DataFrame(array, copy=False)
    return _typed(frame) if array.dtype == object else frame


def _typed(objects: pd.DataFrame) -> pd.DataFrame:
    """With the types that its values have, unless a float would round a whole number."""
    frame = objects.infer_objects()
    floats = [place for place, kind in enumerate(dtype_kinds(frame)) if kind == "f"]
    for place in np.compress((abs(number_block(frame, floats)) >= EXACT_FLOATS).any(0), floats):
        frame.isetitem(int(place), objects.iloc[:, place])
    return frame


def with_styles(frame: pd.DataFrame, styles: Mapping[str, str]) -> pd.DataFrame:
    """The frame with its file's styles in `attrs`, the only way from `read_table` to `fit`."""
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
