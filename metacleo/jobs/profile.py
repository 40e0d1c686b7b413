"""Describing a table: its columns, its meta-features and how hard it is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from metacleo.columns.detection.inference import parse_table
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice
from metacleo.options import Progress, TaskKind, no_progress
from metacleo.profiling.complexity.hardness import Hardness, hardness
from metacleo.profiling.complexity.measures import table_complexity
from metacleo.profiling.complexity.regression import regression_complexity
from metacleo.profiling.inputs import measurable, table_as_given
from metacleo.profiling.meta_features import table_meta_features
from metacleo.repository.seed import SeedRepository
from metacleo.sampling.tables import TableRequest
from metacleo.sources.locations import Data
from metacleo.targets.labelled import labelled_rows, task_of


@dataclass(frozen=True)
class TableProfile:
    rows: int
    task: TaskKind
    classes: int | None
    kinds: dict[str, str]
    meta_features: dict[str, float]  # NaN where undefined
    exact: bool
    rows_measured: int
    hardness: Hardness
    compared_with: int  # how many tasks the percentiles are among
    warnings: list[Notice]

    def as_json(self) -> dict[str, Any]:
        readings = self.hardness.readings
        return {
            "rows": self.rows,
            "task": self.task,
            "classes": self.classes,
            "kinds": self.kinds,
            "meta_features": {
                name: None if math.isnan(value) else value
                for name, value in self.meta_features.items()
            },
            "exact": self.exact,
            "rows_measured": self.rows_measured,
            "complexity": {reading.name: reading.value for reading in readings},
            "percentiles": {reading.name: reading.percentile for reading in readings},
            "meanings": {reading.name: reading.meaning for reading in readings},
            "causes": list(self.hardness.causes),
            "summary": self.hardness.summary,
            "warnings": self.warnings,
        }


def profile(
    data: Data,
    target: str | None,
    *,
    exact: bool = False,
    task: Literal["auto", TaskKind] = "auto",
    read_options: Mapping[str, Any] = {},
    progress: Progress = no_progress,
) -> TableProfile:
    """Profile the table at `data`. Nothing is logged or written."""
    # Its measures count rows, so a sample must give each row the same chance.
    examples = TableRequest(data, target, None, read_options).plain_examples()
    kind = task_of(examples.y, examples.styles) if task == "auto" else task
    given = labelled_rows(examples.X, examples.y, None, kind, examples.styles)
    progress("Measuring", 0, 0)
    kinds, table, column_notices = _parsed(given.frame, examples.styles)
    features = table_meta_features(table, given.y)
    if kind == "regression":
        exact, complexity = True, regression_complexity(table, given.y)
    else:
        complexity = table_complexity(table, given.y, predicted=not exact)
    others = [past.profile for past in SeedRepository().tasks(kind)]
    sampling = [notice("sample", note) for note in complexity.notes]
    return TableProfile(
        rows=examples.sample.table_rows if examples.sample else len(table),
        task=kind,
        classes=len(given.classes) or None,
        kinds=kinds,
        meta_features=features,
        exact=exact,
        rows_measured=complexity.rows_measured,
        hardness=hardness({**features, **complexity.measures}, others),
        compared_with=len(others),
        warnings=[*examples.notices, *given.notices, *column_notices, *sampling],
    )


def _parsed(
    frame: pd.DataFrame, styles: Mapping[str, str]
) -> tuple[dict[str, str], Table, list[Notice]]:
    """Identifiers are left out, as in a fit; constant columns count, as in `complexity`."""
    parsed = parse_table(frame, None, styles, min_rows=1)
    schema, table, notices = parsed.schema, parsed.table, parsed.notices
    measurable(table)
    if "constant" in schema.kinds.values():
        identifiers = [name for name, kind in schema.kinds.items() if kind == "identifier"]
        table = table_as_given(frame.drop(columns=identifiers), styles)
    return schema.kinds, table, [entry for entry in notices if entry["kind"] != "constant"]
