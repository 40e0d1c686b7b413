"""Labels as amounts, and whether a label is one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.detection.inference import parse_table
from metacleo.errors import MetaCLEOError
from metacleo.sources.values.cells import ANY_GAP, Cells, cells_of
from metacleo.sources.values.numerals import are_versions
from metacleo.switches import ignoring
from metacleo.targets.labels import as_series

_LARGEST = 1e100  # squares and their sums stay finite
_RATINGS, _FEW_VALUES = 12, 20
_MANY_VALUES = 100
_ROWS_OF_A_CLASS = 10


def read_amounts(y: Any, styles: Mapping[str, str] = {}) -> np.ndarray:
    """The labels as numbers, however they are written; NaN for a blank one."""
    labels = as_series(y).infer_objects()
    if labels.dtype.kind in "biuf":
        amounts = labels.to_numpy(float, na_value=np.nan)
    elif labels.dtype.kind == "M":
        raise MetaCLEOError("The label holds dates. To predict one, give a number of days instead.")
    else:
        amounts = _parsed(labels, styles)
    if (wrong := np.abs(amounts) > _LARGEST).any():
        row = int(wrong.argmax())
        raise MetaCLEOError(
            f"The label in row {_number(labels, row)} is {amounts[row]:g}: an amount cannot be "
            f"infinity, or larger than {_LARGEST:g}."
        )
    return amounts


def _parsed(labels: pd.Series, styles: Mapping[str, str]) -> np.ndarray:
    name = "label" if labels.name is None else str(labels.name)
    cells = cells_of(name, labels)
    if (is_blank := _are_blank(cells)).all():
        return np.full(len(labels), np.nan)
    try:
        parsed = parse_table(labels.to_frame(name), {name: "number"}, styles, 1)
    except MetaCLEOError as error:
        raise MetaCLEOError(f"The label must be an amount in every row. {error}") from None
    amounts = parsed.table.numbers[:, 0]
    if (unread := np.isnan(amounts) & ~is_blank).any():
        row = int(unread.argmax())
        raise MetaCLEOError(
            f"The label in row {_number(labels, row)} is {cells.texts[cells.rows[row]]!r}, "
            "which is no amount. Correct it, or leave it blank."
        )
    return amounts


def _number(labels: pd.Series, row: int) -> int:
    """The rows of a sample, or of a table's part, keep their numbers in the index."""
    return 1 + (labels.index[row] if labels.index.dtype.kind == "i" else row)


def _are_blank(cells: Cells) -> np.ndarray:
    return np.array([text.lower() in ANY_GAP for text in cells.texts], bool)[cells.rows]


def as_amounts(y: Any, styles: Mapping[str, str] = {}) -> pd.Series | None:
    """The labels as numbers if they are measured or counted, and None if they name classes."""
    labels = as_series(y).infer_objects()
    numbers = labels if labels.dtype.kind in "iuf" else _as_numbers(labels, styles)
    if numbers is None or not _look_like_amounts(amounts := read_amounts(numbers, styles)):
        return None
    return pd.Series(amounts, name=getattr(y, "name", None))


def is_amount(y: Any, styles: Mapping[str, str] = {}) -> bool:
    return as_amounts(y, styles) is not None


def refuse_amounts(y: Any) -> None:
    """For a classifier. Digits that are given as text are names."""
    with ignoring(Warning):  # the fit repeats them
        labels = as_series(y).infer_objects()
    is_text = labels.dtype.kind not in "iuf" and labels.dropna().astype(str).str.isdigit().all()
    if (
        not is_text
        and not np.isinf(pd.to_numeric(labels, errors="coerce")).any()
        and is_amount(labels)
    ):
        raise MetaCLEOError(
            f"The label is continuous: its {labels.nunique():,} different values look like "
            "amounts. Use MetaCLEORegressor. If they are codes of classes, give them as a category."
        )


def _as_numbers(labels: pd.Series, styles: Mapping[str, str]) -> pd.Series | None:
    """None unless any other column with these cells would be read as numbers."""
    if labels.dtype.kind == "M" or isinstance(labels.dtype, pd.CategoricalDtype):
        return None
    cells = cells_of("label", labels)
    if len(cells.texts) <= _FEW_VALUES or are_versions(cells.texts, cells.counts):
        return None
    parsed = parse_table(labels.to_frame("amount"), None, styles, 1)
    if parsed.schema.kinds["amount"] != "number":
        return None
    numbers = parsed.table.numbers[:, 0]
    # A feature may have a few unreadable cells. `read_amounts` tries harder, or names them.
    return labels if (np.isnan(numbers) & ~_are_blank(cells)).any() else pd.Series(numbers)


def _look_like_amounts(numbers: np.ndarray) -> bool:
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if (values != values.round()).any():
        return True
    if len(values) > _RATINGS and _has_long_tail(values, counts):
        return True
    if len(values) <= _FEW_VALUES:
        return bool(len(values) > max(_FEW_VALUES, counts.sum()) / 2)
    return _are_measured(values, counts)


def _has_long_tail(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the high values are rare and lie ever farther apart, as those of claims do."""
    low, middle, high = np.quantile(values, [0, 0.5, 0.9], method="lower")
    are_rare = counts[values >= high].mean() < counts.mean() / 20
    return bool(are_rare and high - middle > 1.3 * (middle - low))


def _are_measured(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whole amounts get rarer away from their median, whereas classes have any size."""
    if len(values) > counts.sum() / 2:
        return True
    middle = np.searchsorted(np.cumsum(counts), counts.sum() / 2)
    apart = np.abs(np.arange(len(values)) - middle)
    thins_out = (
        np.ptp(counts) and np.corrcoef(np.log(counts), apart)[0, 1] < -3 / len(values) ** 0.5
    )
    if values[0] in (0, 1) and np.ptp(values) == len(values) - 1:
        # Classes are often numbered from the largest down. Counts skip some of their high values.
        return bool(thins_out and counts.argmax() > len(values) / 10)
    return bool(thins_out or (len(values) > _MANY_VALUES and counts.mean() < _ROWS_OF_A_CLASS))
