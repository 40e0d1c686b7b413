"""The rows that have a label and a weight."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.options import TaskKind
from metacleo.sources.frames import as_frame
from metacleo.targets.amount_labels import is_amount, read_amounts
from metacleo.targets.labels import encode_labels
from metacleo.targets.strata import renumbered


@dataclass(frozen=True)
class Labelled:
    frame: pd.DataFrame
    classes: np.ndarray  # none for amounts
    y: np.ndarray  # class codes, or amounts in their own unit
    weights: np.ndarray
    notices: list[Notice]
    positions: np.ndarray  # among all the rows given


def task_of(y: Any, styles: Mapping[str, str] = {}) -> TaskKind:
    return "regression" if is_amount(y, styles) else "classification"


def labelled_rows(
    X: Any,
    y: Any,
    sample_weight: Any,
    task: TaskKind = "classification",
    styles: Mapping[str, str] = {},
) -> Labelled:
    frame = as_frame(X)
    notices: list[Notice] = []
    if task == "regression":
        classes, labels = np.empty(0), read_amounts(y, styles)
        has_label = ~np.isnan(labels)
    else:
        classes, labels, notices = encode_labels(y)
        has_label = labels >= 0
    if len(labels) != len(frame):
        raise MetaCLEOError(
            "The table and its labels have inconsistent numbers of samples: "
            f"{len(frame):,} rows and {len(labels):,} labels."
        )
    if not has_label.any():
        raise MetaCLEOError("No row has a label: every one is blank or NaN.")
    weights = _checked_weights(sample_weight, has_label)
    kept = has_label & (weights > 0)
    if unlabelled := int((~has_label).sum()):
        message = f"Rows with no label are left out: {unlabelled:,} of {len(labels):,}."
        notices.append(notice("unlabelled", message))
    if weightless := int(has_label.sum() - kept.sum()):
        message = f"Rows with a weight of 0 are left out: {weightless:,} of {len(labels):,}."
        notices.append(notice("weightless", message))
    labels = labels[kept]
    if task == "classification":
        classes, labels = _with_rows(classes, labels)
    elif not np.ptp(labels):
        raise MetaCLEOError(
            f"The label is {labels[0]:g} in every row (n_samples = {len(labels)}), so there is "
            "nothing to predict."
        )
    frame = frame if kept.all() else frame.iloc[kept]
    return Labelled(frame, classes, labels, weights[kept], notices, np.flatnonzero(kept))


def _with_rows(classes: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = np.bincount(codes, minlength=len(classes)) > 0
    if present.sum() == 1:
        raise MetaCLEOError(
            f"Only one class, {classes[present].tolist()[0]!r}, has rows with a weight above "
            "zero. At least two are needed."
        )
    return classes[present], renumbered(codes)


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
