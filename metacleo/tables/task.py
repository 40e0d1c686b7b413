"""A table, its label and how it is validated."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from metacleo.errors import Notice
from metacleo.tables.frames import as_frame, find_column
from metacleo.tables.labels import encode_labels
from metacleo.tables.schema import Schema, entity_codes, infer_schema, time_order
from metacleo.tables.table import Table


@dataclass(frozen=True)
class Task:
    """Labelled rows, checked and ready to learn from."""

    table: Table
    y: np.ndarray  # positions in `classes`
    weights: np.ndarray  # all positive
    groups: np.ndarray | None  # rows with the same code must stay on one side of every split
    times: np.ndarray | None  # ascending
    classes: np.ndarray
    schema: Schema  # without the columns that were left out
    kinds: dict[str, str]  # of every column given
    notices: list[Notice]
    suspects: list[str]  # kept columns that alone separate the classes almost perfectly
    group_column: str | None
    stray_classes: list[int]
    given_rows: int  # labelled rows, before copies were merged

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.table.numbers.tobytes() + self.y.tobytes()).hexdigest()[:16]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            table=self.table.take(rows),
            y=self.y[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def without(self, columns: Collection[str]) -> Self:
        return replace(
            self,
            table=self.table.without(columns),
            schema=self.schema.without(columns),
            suspects=[name for name in self.suspects if name not in columns],
        )


def prepare_task(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    group: str | None = None,
    time: str | None = None,
    column_kinds: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    trust: Sequence[str] = (),
) -> Task:
    frame = as_frame(X)
    classes, codes, notices = encode_labels(y)
    weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
    rows = np.random.default_rng(0).permutation(np.flatnonzero((codes >= 0) & (weights > 0)))
    times = None
    if time is not None:
        times = time_order(frame[find_column(time, frame.columns)], time)
        rows = rows[np.argsort(times[rows], kind="stable")]
        times = times[rows]
    frame = frame.iloc[rows]
    group = group and find_column(group, frame.columns)
    groups = entity_codes(frame[group]) if group else None
    schema, table, found = infer_schema(frame, column_kinds)
    task = Task(
        table, codes[rows], weights[rows], groups, times, classes, schema, schema.kinds,
        notices + found, [], group, [], len(rows),
    )  # fmt: skip
    return task.without([find_column(name, frame.columns) for name in [*drop, group] if name])
