"""The labelled rows that a suggestion trains on, and those that it is tested on."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.jobs.inputs import Source, read_labelled
from metacleo.options import Options
from metacleo.tables.frames import find_column
from metacleo.tables.labels import NO_LABEL, match_labels
from metacleo.tables.task import prepare_task


class Examples(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None


def read_training(
    data: Source, target: str | None, weight: str | None, read_options: Mapping[str, Any]
) -> Examples:
    X, y = read_labelled(data, target, read_options)
    return Examples(X, y, None if weight is None else X.pop(find_column(weight, X.columns)))


def read_test(
    test: Source, training: Examples, options: Options, read_options: Mapping[str, Any]
) -> Examples:
    """The test rows, once it is clear that the model will be able to score them."""
    task = prepare_task(
        *training,
        group=options.group,
        time=options.time,
        column_kinds=options.column_kinds,
        drop=options.drop,
        trust=options.trust,
    )
    weight = None if training.weights is None else str(training.weights.name)
    try:
        examples = read_training(test, str(training.y.name), weight, read_options)
        task.schema.parse(examples.X)
        codes = match_labels(task.classes, examples.y)
        if (codes < 0).all():
            raise MetaCLEOError("None of its labels is a class of the training table.")
        if examples.weights is not None:
            weights = pd.to_numeric(examples.weights[codes != NO_LABEL], errors="coerce")
            if not (weights.between(0, np.inf, "left").all() and weights.any()):
                raise MetaCLEOError("Its weights must be numbers, not negative and not all zero.")
    except MetaCLEOError as error:
        raise MetaCLEOError(f"The test file cannot be used. {error}") from error
    return examples
