"""Labels as amounts, and whether a label is one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.inference import parse_table
from metacleo.errors import MetaCLEOError
from metacleo.sources.values.cells import GAP_WORDS, GAPS, cells_of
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
            f"The label in row {row + 1} is {amounts[row]:g}: an amount cannot be infinity, or "
            f"larger than {_LARGEST:g}."
        )
    return amounts


def _parsed(labels: pd.Series, styles: Mapping[str, str]) -> np.ndarray:
    name = "label" if labels.name is None else str(labels.name)
    cells = cells_of(name, labels)
    is_blank = np.array([text.lower() in GAPS | GAP_WORDS for text in cells.texts])[cells.rows]
    if is_blank.all():
        return np.full(len(labels), np.nan)
    try:
        amounts = parse_table(labels.to_frame(name), {name: "number"}, styles, 1).table.numbers[
            :, 0
        ]
    except MetaCLEOError as error:
        raise MetaCLEOError(f"The label must be an amount in every row. {error}") from None
    if (unread := np.isnan(amounts) & ~is_blank).any():
        row = int(unread.argmax())
        raise MetaCLEOError(
            f"The label in row {row + 1} is {cells.texts[cells.rows[row]]!r}, which is no amount. "
            "Correct it, or leave it blank."
        )
    return amounts


def is_amount(y: Any, styles: Mapping[str, str] = {}) -> bool:
    """Whether the label holds measured or counted values, and not the names or codes of classes."""
    labels = as_series(y).infer_objects()
    if labels.dtype.kind not in "iuf":
        if labels.dtype.kind == "M" or isinstance(labels.dtype, pd.CategoricalDtype):
            return False
        cells = cells_of("label", labels)
        if len(cells.texts) <= _FEW_VALUES or are_versions(cells.texts, cells.counts):
            return False
        if _kind(labels, styles) != "number":
            return False
    amounts = read_amounts(labels, styles)
    values, counts = np.unique(amounts[~np.isnan(amounts)], return_counts=True)
    if (values != values.round()).any():
        return True
    if len(values) > _RATINGS and _has_long_tail(values, counts):
        return True
    if len(values) <= _FEW_VALUES:
        return bool(len(values) > max(_FEW_VALUES, counts.sum()) / 2)
    return _are_measured(values, counts)


def refuse_amounts(y: Any) -> None:
    """For a classifier. Digits that are given as text are names."""
    with ignoring(Warning):  # the fit gives them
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


def _kind(labels: pd.Series, styles: Mapping[str, str]) -> str:
    """As the same cells would be taken in any other column."""
    return parse_table(labels.to_frame("amount"), None, styles, 1).schema.kinds["amount"]


def _has_long_tail(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the high values are rare and lie ever farther apart, as those of claims do."""
    low, middle, high = np.quantile(values, [0, 0.5, 0.9], method="lower")
    are_rare = counts[values >= high].mean() < counts.mean() / 20
    return bool(are_rare and high - middle > 1.3 * (middle - low))


def _are_measured(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whole amounts thin out away from their middle, whereas codes have classes of any size."""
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
