"""Labels as class codes, and back."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.categories import TRUTHS, Vocabulary
from metacleo.columns.spellings import Spellings
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.sources.frames import as_frame, plain_series
from metacleo.sources.limits import MAX_CLASSES
from metacleo.sources.values.cells import GAP_WORDS, Cells, cell_text, cells_of
from metacleo.sources.values.numerals import are_versions, read_number

NO_LABEL = -1
UNKNOWN_LABEL = -2
_FOR_AMOUNTS = "To predict an amount, use MetaCLEORegressor, or --task regression."


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray, list[Notice]]:
    """The sorted classes, of the type given; each row's code; and what a user should know."""
    labels = as_series(y)
    cells = cells_of("label", labels)
    _check_discrete(cells)
    merging = Spellings.of(cells)
    keys = _label_keys(merging.keys)
    counts = cells.counts
    # A class is called by its commonest spelling.
    spellings: dict[str, int] = {}
    for place in sorted(range(len(keys)), key=lambda place: (-counts[place], cells.texts[place])):
        if keys[place]:
            spellings.setdefault(keys[place], place)
    some_row = np.empty(len(keys), np.intp)
    some_row[cells.rows] = np.arange(len(labels))
    classes = _typed(labels.iloc[some_row[list(spellings.values())]], y)
    _check_count(classes, int(counts[[bool(key) for key in keys]].sum()))
    mixed = classes.dtype == object and len({isinstance(name, str) for name in classes}) > 1
    order = np.argsort(classes.astype(str) if mixed else classes)
    code_of = dict(zip(np.array(list(spellings), object)[order], range(len(order)), strict=True))
    codes = np.array([code_of.get(key, NO_LABEL) for key in keys])[cells.rows]
    merges = merging.notices("a label", None, "If they are other classes, rename them.")
    return classes[order], codes, merges + _notices(classes[order])


def match_labels(classes: np.ndarray, values: Any) -> np.ndarray:
    """The code of each value among `classes`, however it is spelled."""
    cells = cells_of("label", as_series(values))
    names = [cell_text(name) for name in classes]
    vocabulary = Vocabulary.of_texts(names, dict.fromkeys(["", *GAP_WORDS], NO_LABEL))
    return vocabulary.look_up(cells.texts, UNKNOWN_LABEL).astype(np.int64)[cells.rows]


def as_series(y: Any) -> pd.Series:
    # These messages hold the phrases that scikit-learn's estimator checks look for.
    if y is None:
        raise MetaCLEOError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return plain_series(y)
    if isinstance(y, pd.Index | pd.api.extensions.ExtensionArray):
        return plain_series(pd.Series(y))
    if hasattr(y, "to_pandas") and len(getattr(y, "shape", ())) < 2:
        return plain_series(y)
    if hasattr(y, "to_pandas"):
        y = as_frame(y)
    array = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        array = array[:, 0]
    if array.ndim != 1:
        raise MetaCLEOError(f"y should be a 1d array of labels, but its shape is {array.shape}.")
    if array.dtype.kind == "c":
        raise MetaCLEOError("Complex data not supported as labels.")
    return pd.Series(array, dtype=array.dtype if array.dtype == object else None)


def _check_discrete(cells: Cells) -> None:
    if len(cells.texts) > 20 * MAX_CLASSES:  # too many even if most are respellings
        _refuse_fractions(cells.texts[:100])
        raise _too_many(len(cells.texts))
    # A few numbers given as text, such as "1.5" and "2.5", are names. So is 1.10 beside 1.1.
    named = cells.spelled.any() and (
        len(cells.texts) <= 20 or are_versions(cells.texts, cells.counts)
    )
    if not named:
        _refuse_fractions(cells.texts)


def _refuse_fractions(texts: list[str]) -> None:
    numbers = np.array([np.fmin(*read_number(text)) for text in texts if text])
    wrong = numbers[np.isinf(numbers) | (numbers != numbers.round())]
    if len(wrong) and not np.isnan(numbers).any():
        raise MetaCLEOError(
            f"The label is continuous: it has values such as {wrong[0]:g}. {_FOR_AMOUNTS}"
        )


def _label_keys(keys: list[str]) -> list[str]:
    """Keys, with NA as no label where the others are numbers or yes and no."""
    others = set(keys) - {"", "na"}
    if len(others) > 1 and all(key in TRUTHS or key.lstrip("-").isdigit() for key in others):
        return ["" if key == "na" else key for key in keys]
    return keys


def _typed(names: pd.Series, y: Any) -> np.ndarray:
    if isinstance(y, np.ndarray) and y.dtype != object:
        return names.to_numpy().astype(y.dtype)
    if isinstance(names.dtype, pd.CategoricalDtype):
        names = names.astype(names.dtype.categories.dtype)
    return names.infer_objects().to_numpy()


def _check_count(classes: np.ndarray, rows: int) -> None:
    if not len(classes):
        raise MetaCLEOError("No row has a label: every one is blank or NaN.")
    if len(classes) == 1:
        raise MetaCLEOError(
            f"The label has only one class, {classes.tolist()[0]!r}. At least two are needed."
        )
    if len(classes) > MAX_CLASSES:
        raise _too_many(len(classes))
    if rows >= 50 and len(classes) > rows / 2:
        raise MetaCLEOError(
            f"The label has {len(classes):,} different values in {rows:,} rows, so it is "
            f"continuous or an identifier, and not a set of classes. {_FOR_AMOUNTS}"
        )


def _too_many(count: int) -> MetaCLEOError:
    return MetaCLEOError(
        f"The label has {count:,} different values, past the limit of {MAX_CLASSES:,} classes. "
        + _FOR_AMOUNTS
    )


def _notices(classes: np.ndarray) -> list[Notice]:
    notices = []
    for name in classes.tolist():
        if isinstance(name, str) and name.strip().lower() == "na":
            message = f"The label {name!r} is a class. If it means no label, leave it blank."
            notices.append(notice("label", message))
    return notices
