"""The suggest job: search for a table's best ensemble, starting from the store's repository."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from metacleo.checks.task import Task, check_table
from metacleo.errors import MetaCLEOError
from metacleo.fitting import Start
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.steps.fit_request import Fitting
from metacleo.jobs.steps.tracked_fit import tracked_fit
from metacleo.jobs.suggestion import Suggestion
from metacleo.options import checked_options
from metacleo.sampling.tables import TableRequest
from metacleo.sources.databases import is_database
from metacleo.sources.examples import Examples, called_text
from metacleo.sources.fetching import has_own_split
from metacleo.sources.locations import Data, described
from metacleo.targets.amount_labels import read_amounts
from metacleo.targets.labels import NO_LABEL


def suggest(
    data: Data,
    target: str | None = None,
    options: Mapping[str, Any] = {},
    *,
    test: Data | None = None,
    weight: str | None = None,
    by: Sequence[str] = (),
    read_options: Mapping[str, Any] = {},
    **outputs: Any,
) -> Suggestion:
    """Fits with the estimator's `options`. Further keywords are those of `OutputOptions`."""
    checked, wanted = checked_options(options), OutputOptions(**outputs)
    wanted.check([data, test])
    if test is not None and is_database(test) and described(test) == described(data):
        raise MetaCLEOError("--test names the training rows. Name its own table: URL#TABLE.")
    wanted.progress("Reading the table", 0, 0)
    as_text = called_text(options)
    training = TableRequest(data, target, weight, read_options, as_text).examples(checked)
    segmenting, task, held_out = list(training.columns(by)), None, None
    test = data if test is None and has_own_split(data) else test
    if test is not None:
        task = check_table(training, checked)
        label = str(training.y.name)
        as_text += task.schema.parser.spelled_columns + [label] * is_string_dtype(training.y)
        try:
            held_out = TableRequest(test, label, weight, read_options, as_text).held_out(
                task, training
            )
            _check_scorable(held_out, task)
        except MetaCLEOError as error:
            raise MetaCLEOError(f"The test file cannot be used. {error}") from error
        training = replace(training, notices=training.notices + held_out.notices)
    fitting = Fitting(
        data, training, checked, dict(read_options), Start(task=task), test=held_out, by=segmenting
    )
    return tracked_fit(fitting, wanted)


def _check_scorable(test: Examples, task: Task) -> None:
    task.schema.parser.parse(test.X)
    if task.target.kind == "regression":
        has_label = ~np.isnan(read_amounts(test.y, test.styles))
        if not has_label.any():
            raise MetaCLEOError("None of its rows has a label.")
    else:
        has_label = (codes := task.target.encode(test.y)) != NO_LABEL
        if (codes < 0).all():
            raise MetaCLEOError("None of its labels is a class of the training table.")
    if test.weights is not None:
        weights = pd.to_numeric(test.weights[has_label], errors="coerce")
        if not (weights.between(0, np.inf, "left").all() and weights.any()):
            raise MetaCLEOError("Its weights must be numbers, not negative and not all zero.")
