"""How hard a classification task is: 22 measures, exact or predicted."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metacleo.columns.table import Table
from metacleo.profiling.complexity.class_pairs import MOST_PAIRS
from metacleo.profiling.complexity.exact import MEASURES, Problem, class_balance, row_limit
from metacleo.profiling.complexity.model import shipped_model
from metacleo.profiling.complexity.pilot import pilot
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.sample import sample_rows


@dataclass(frozen=True)
class Complexity:
    measures: dict[str, float]
    rows_measured: int
    notes: list[str]  # on what was sampled


def complexity(X: Any, y: Any, predicted: bool = False) -> pd.Series:
    """The complexity measures of Lorena et al. (2019), F1 to C2. Higher means harder.

    Above 5,000 rows (fewer if there are over 800 encoded columns) they describe a stratified
    sample. `attrs["notes"]` says so, and so does a warning when exact values were asked for.
    With `predicted`, the 17 costly measures are predicted from a few hundred rows.
    """
    found = table_complexity(*labelled_table(X, y), predicted)
    if found.notes and not predicted:
        warnings.warn(" ".join(found.notes), stacklevel=2)
    measures = pd.Series(found.measures, name="complexity")
    measures.attrs = {"rows_measured": found.rows_measured, "notes": found.notes}
    return measures


def table_complexity(table: Table, y: np.ndarray, predicted: bool) -> Complexity:
    limit = row_limit(table)
    # Exact values break ties by the given order of the rows, as ECoL does.
    as_given = not predicted and len(table) <= limit
    problem = Problem.of(table, y, slice(None) if as_given else sample_rows(table, y, limit))
    if predicted:
        costly = shipped_model().predict(pd.DataFrame([pilot(problem)])).iloc[0].to_dict()
    else:
        costly = {**problem.feature_measures(), **problem.distance_measures()}
    values = {**costly, **problem.dimensionality(len(table)), **class_balance(y)}
    measures = {name: float(values[name]) for name in MEASURES}
    return Complexity(measures, len(problem.y), _notes(problem, len(table)))


def _notes(problem: Problem, rows: int) -> list[str]:
    notes = []
    if len(problem.y) < rows:
        notes.append(
            f"Complexity is that of a stratified sample of {len(problem.y):,} of the {rows:,} rows."
        )
    if (pairs := problem.classes * (problem.classes - 1) // 2) > MOST_PAIRS:
        notes.append(f"F1v to L3 are means over a sample of the {pairs:,} pairs of classes.")
    return notes
