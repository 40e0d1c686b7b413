"""The option `cv`: the user's splits of the table, as places in a task."""

import warnings
from itertools import islice
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError
from metacleo.learners.views.encoder import Split
from metacleo.sources.examples import Examples
from metacleo.sources.frames import as_frame
from metacleo.targets.labels import as_series
from metacleo.targets.scores import are_amounts

_MOST_SPLITS = 50


def own_splits(cv: Any, examples: Examples, task: Task) -> list[Split]:
    """A row is scored in the first split that holds it out, since an interval counts rows."""
    places = np.full(len(as_series(examples.y)), -1)
    places[task.positions] = np.arange(len(task))
    places[task.merged[0]] = places[task.merged[1]]
    splits, is_open = [], np.ones(len(task), bool)
    for given in _given_splits(cv, examples, task, places):
        known, held = (own[own >= 0] for own in given)
        known = np.setdiff1d(known, held)  # copies of a row stay on one side
        if len(known) and len(held := np.unique(held[is_open[held]])):
            is_open[held] = False
            splits.append((known, held))
    if not splits:
        raise MetaCLEOError("No split of the option cv has labelled rows on both sides.")
    return splits


def _given_splits(cv: Any, examples: Examples, task: Task, places: np.ndarray) -> list[Split]:
    frame = as_frame(examples.X)
    y = task.y[places]  # whatever label a row outside the task gets, it is dropped again
    groups = frame[task.group_column] if task.group_column in frame else None
    try:
        splitter = check_cv(cv, y, classifier=not are_amounts(y))
        with warnings.catch_warnings(action="ignore"):  # that it has no use for the groups
            splits = list(islice(splitter.split(frame, y, groups), _MOST_SPLITS + 1))
        overlaps = any(np.isin(held, known).any() for known, held in splits)
        splits = [(places[known], places[held]) for known, held in splits]
    except (ValueError, TypeError, IndexError) as error:
        hint = " It takes the groups from the option group." * ("'groups'" in str(error))
        raise MetaCLEOError(f"The option cv cannot split the table: {error}{hint}") from error
    if overlaps:
        raise MetaCLEOError("A split of the option cv tests on rows that it trains on.")
    if len(splits) > _MOST_SPLITS:
        raise MetaCLEOError(f"The option cv may give at most {_MOST_SPLITS} splits.")
    return splits
