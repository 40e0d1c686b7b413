"""The rows that can be learned from: those with a label and some weight."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.tables.frames import as_frame
from metacleo.tables.labels import encode_labels

_HANDFUL = 5


@dataclass(frozen=True)
class Labelled:
    frame: pd.DataFrame
    classes: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    notices: list[Notice]
    positions: np.ndarray  # among all the rows given


def labelled_rows(X: Any, y: Any, sample_weight: Any) -> Labelled:
    frame = as_frame(X)
    classes, codes, notices = encode_labels(y)
    if len(codes) != len(frame):
        raise MetaCLEOError(
            "The table and its labels have inconsistent numbers of samples: "
            f"{len(frame):,} rows and {len(codes):,} labels."
        )
    weights = _checked_weights(sample_weight, codes >= 0)
    kept = (codes >= 0) & (weights > 0)
    if weightless := int((codes >= 0).sum() - kept.sum()):
        message = f"Rows with a weight of 0 are left out: {weightless:,} of {len(codes):,}."
        notices.append(notice("weightless", message))
    present = np.bincount(codes[kept], minlength=len(classes)) > 0
    if present.sum() == 1:
        raise MetaCLEOError(
            f"Only one class, {classes[present].tolist()[0]!r}, has rows with a weight above "
            "zero. At least two are needed."
        )
    codes = (np.cumsum(present) - 1)[codes[kept]]
    frame = frame if kept.all() else frame.iloc[kept]
    return Labelled(frame, classes[present], codes, weights[kept], notices, np.flatnonzero(kept))


def _checked_weights(sample_weight: Any, labelled: np.ndarray) -> np.ndarray:
    if sample_weight is None:
        return np.ones(len(labelled))
    given = np.asarray(sample_weight)
    if given.shape not in ((), labelled.shape):
        raise MetaCLEOError(
            f"sample_weight has the shape {given.shape}, but it needs one number for each of the "
            f"{len(labelled):,} rows."
        )
    given = np.broadcast_to(given, labelled.shape)
    weights = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(float, na_value=np.nan)
    if (wrong := labelled & ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(wrong.argmax())
        raise MetaCLEOError(
            f"The weight in row {row + 1} is {given.tolist()[row]!r}. Weights must be numbers, "
            "and not negative or blank."
        )
    if not weights[labelled].any():
        raise MetaCLEOError("Every weight is zero, so there are no rows to learn from.")
    return weights


def stray_classes(y: np.ndarray) -> list[int]:
    """Classes with a handful of rows beside far larger ones. The two largest never count."""
    sizes = np.bincount(y)
    few = sizes <= np.clip(len(y) // 1000, _HANDFUL, 4 * _HANDFUL)
    few[np.argsort(-sizes, kind="stable")[:2]] = False
    stray = few & (sizes <= sizes[~few].mean() / 10)
    return np.flatnonzero(stray).tolist() if sizes[stray].sum() <= len(y) / 20 else []


def stray_notices(classes: np.ndarray, y: np.ndarray, strays: list[int]) -> list[Notice]:
    if not strays:
        return []
    sizes, names = np.bincount(y), classes.tolist()
    listed = ", ".join(f"{names[stray]!r} ({sizes[stray]})" for stray in strays[:10])
    message = (
        f"Some labels have only a handful of rows: {listed}{' and more' * (len(strays) > 10)}. "
        "If they are typing mistakes, correct them. They stay as classes, but do not change how "
        "the model is judged."
    )
    return [notice("stray_label", message)]
