"""The sizes that decide what a fit costs."""

from typing import NamedTuple

import numpy as np

from metacleo.training.validation import Validation


class Shape(NamedTuple):
    rows: float  # that one fold trains on
    held_rows: float  # that one fold predicts
    folds: float
    numbers: float
    categories: float
    levels: float  # of all categories, each counted up to 32
    classes: float
    baseline: float  # the Brier score of knowing only the class shares


def shape_of(validation: Validation) -> Shape:
    task, folds = validation.task, validation.folds
    return Shape(
        rows=float(np.mean([len(fold.training_rows) for fold in folds])),
        held_rows=len(validation.rows) / len(folds),
        folds=len(folds),
        numbers=task.table.numbers.shape[1],
        categories=len(task.table.levels),
        levels=sum(min(levels, 32) for levels in task.table.levels),
        classes=len(task.target),
        baseline=task.target.baseline_error(task.y, task.weights),
    )
