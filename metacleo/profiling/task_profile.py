"""A task's profile: what a repository stores of it, and what similar tasks are found by."""

from collections.abc import Mapping

import numpy as np

from metacleo.columns.five_rows import MIN_ROWS
from metacleo.columns.table import Table
from metacleo.profiling.complexity.exact import class_balance
from metacleo.profiling.complexity.measures import table_complexity
from metacleo.profiling.complexity.regression import regression_complexity
from metacleo.profiling.meta_features import as_classes, table_meta_features, with_label_shape
from metacleo.profiling.quick_groups import canonical_correlations, general, information_theory
from metacleo.profiling.sample import ROWS, Sample, sample_rows
from metacleo.targets.scores import are_amounts


def task_profile(table: Table, y: np.ndarray) -> dict[str, float]:
    """Every meta-feature and complexity measure that is defined for the task."""
    features = table_meta_features(table, y, MIN_ROWS)  # it is stored, whatever the options
    if are_amounts(y):
        return _finite(features | regression_complexity(table, y).measures)
    return _finite(features | table_complexity(table, y, predicted=True).measures)


def quick_profile(table: Table, y: np.ndarray) -> dict[str, float]:
    """The part of `task_profile` that takes milliseconds and does not import pymfe."""
    classes = as_classes(y)
    sample = Sample(table, classes, sample_rows(table, classes, ROWS))
    features = general(sample) | canonical_correlations(sample) | information_theory(sample)
    return _finite(with_label_shape(features, y) | ({} if are_amounts(y) else class_balance(y)))


def _finite(values: Mapping[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in values.items() if np.isfinite(value)}
