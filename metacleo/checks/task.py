"""A table, its label and how it is validated."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from metacleo.checks.column_checks import check_columns
from metacleo.checks.duplicates import copy_notices
from metacleo.checks.roles import Roles
from metacleo.checks.sketch import name_sketch
from metacleo.columns.row_hashes import row_keys
from metacleo.columns.schema import Schema
from metacleo.columns.table import Table
from metacleo.errors import Notice
from metacleo.targets.labels import labelled_rows


@dataclass(frozen=True)
class Task:
    """Labelled rows, checked and ready to learn from: by time, or else in random order."""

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
    copies: int  # how many of those equal an earlier one, whatever their labels
    positions: np.ndarray  # of the rows among all that were given
    sketch: tuple[int, ...]  # of the column names

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def digest(self) -> str:
        """Of the content, whatever the order of the rows and the names of the columns."""
        parts = [row_keys(self.table), self.y, self.weights, self.groups, self.times]
        content = b"|".join(b"" if part is None else part.tobytes() for part in parts)
        return hashlib.sha256(content).hexdigest()[:16]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            table=self.table.take(rows),
            y=self.y[rows],
            positions=self.positions[rows],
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
    """Parse a table, and take out of it whatever would make a score too good to be true."""
    given = labelled_rows(X, y, sample_weight)
    roles = Roles.of(given.frame, group, time, column_kinds, drop, trust)
    times, untimed = roles.times(given.frame)
    checked = check_columns(given, roles, times)
    rows, copies = checked.arranged.rows, checked.arranged.copies
    task = Task(
        table=checked.table.take(rows),
        y=given.y[rows],
        weights=checked.arranged.weights,
        groups=checked.arranged.groups,
        times=None if times is None else times[rows],
        classes=given.classes,
        schema=checked.schema,
        kinds=checked.kinds,
        notices=checked.notices + copy_notices(copies, len(given.y)) + given.notices + untimed,
        suspects=checked.suspects,
        group_column=checked.group_column,
        stray_classes=checked.strays,
        given_rows=len(given.y),
        copies=copies,
        positions=given.positions[rows],
        sketch=name_sketch(checked.kinds, getattr(y, "name", None)),
    )
    return task if task.times is None else task.take(np.argsort(task.times, kind="stable"))
