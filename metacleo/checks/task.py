"""A table, its label and how it is validated."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from metacleo.checks.column_checks import Checks
from metacleo.checks.duplicates import copy_notices
from metacleo.checks.roles import Roles
from metacleo.checks.sketch import name_sketch
from metacleo.columns.detection.inference import parse_table
from metacleo.columns.five_rows import min_rows_for
from metacleo.columns.schema import Schema
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError, Notice
from metacleo.options import AUTO, Options, TaskKind
from metacleo.runtime.sentence_encoder import SentenceEncoder
from metacleo.sources.examples import Examples
from metacleo.targets.amount_labels import as_amounts
from metacleo.targets.amounts import Amounts
from metacleo.targets.kinds import AnyGoal, Target
from metacleo.targets.labelled import Labelled, labelled_rows
from metacleo.targets.own_metric import own_metric


@dataclass(frozen=True)
class Task:
    """Labelled rows, checked and ready to learn from: by time, or else in random order."""

    table: Table
    y: np.ndarray  # as `target` encodes it
    weights: np.ndarray  # all positive
    counts: np.ndarray  # how many of the given rows each stands for, as copies were merged
    groups: np.ndarray | None  # rows with the same code must stay on one side of every split
    times: np.ndarray | None  # ascending
    dates: (
        np.ndarray | None
    )  # the times, or else a date that matters too little to decide the splits
    target: Target
    schema: Schema  # without the columns that were left out
    kinds: dict[str, str]  # of every column given
    notices: list[Notice]
    suspects: list[str]  # kept columns that give the label almost perfectly
    group_column: str | None
    time_columns: tuple[str, ...]  # that `times` come from
    given_rows: int  # labelled rows, before copies were merged
    copies: int  # how many of those equal an earlier one, whatever their labels
    positions: np.ndarray  # of the rows among all that were given
    merged: np.ndarray  # two rows of positions: each merged copy, and the row that it went into
    sketch: tuple[int, ...]  # of the column names
    digest: str  # of the whole table as given
    task_id: str  # the digest, or the id under which a repository knows the table already
    min_rows: int  # whatever a model stores about cells is a summary of at least so many rows
    encoder: SentenceEncoder | None = None  # that made the vectors of the table's texts
    # By column, whether every member's answer must rise (1) or fall (-1) with it.
    directions: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.y)

    def goal(self, options: Options) -> AnyGoal:
        goal = self.target.goal(self.y, self.weights, options)
        if not callable(options.metric):
            return goal
        own = own_metric(options.metric, self.target, self.y)
        return replace(goal, scorer=replace(goal.scorer, own=own))  # type: ignore[arg-type]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            table=self.table.take(rows),
            y=self.y[rows],
            positions=self.positions[rows],
            weights=self.weights[rows],
            counts=self.counts[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            dates=None if self.dates is None else self.dates[rows],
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
    task: TaskKind = "classification",
    metric: object = AUTO,
    group: str | None = None,
    time: str | None = AUTO,
    column_kinds: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    trust: Sequence[str] = (),
    stored_rows: bool = False,
    styles: Mapping[str, str] = {},
) -> Task:
    """Parse a table, and take out of it whatever would make a score too good to be true."""
    given = labelled_rows(X, y, sample_weight, task, styles)
    roles = Roles.of(given.frame, group, time, column_kinds, drop, trust)
    min_rows = min_rows_for(stored_rows)
    checks = _checks(given, roles, styles, min_rows)
    return _task_of(given, checks, metric, min_rows, getattr(y, "name", None))


def _checks(given: Labelled, roles: Roles, styles: Mapping[str, str], min_rows: int) -> Checks:
    checks = Checks(parse_table(given.frame, roles.kinds_to_parse, styles, min_rows), given, roles)
    ids = [e.name for e in checks.recurring if checks.kinds[e.name] == "number"]
    # A store's number is a name, which a model uses better as a category.
    if categories := {name: "category" for name in ids if name not in roles.kinds}:
        del checks  # and with it a copy of the table
        parsed = parse_table(given.frame, roles.kinds_to_parse | categories, styles, min_rows)
        return Checks(parsed, given, roles)
    return checks


def _task_of(given: Labelled, checks: Checks, metric: object, min_rows: int, label: object) -> Task:
    # Only now, since the checks must tell rare categories apart.
    schema, table = checks.schema.with_rare_categories_merged(checks.table, min_rows)
    arranged, time, date = checks.arranged, checks.time, checks.time or checks.date
    order = np.argsort(time.filled[arranged.rows], kind="stable") if time else slice(None)
    rows, kept_as = arranged.rows[order], given.positions[arranged.kept_as]
    target: Target = checks.classes or Amounts.of(given.y[arranged.rows], arranged.weights, metric)
    labels, notices = given.y[rows], checks.notices
    if isinstance(target, Amounts):
        labels = target.scale.encode(labels)
        notices += target.notices(labels)
    return Task(
        table=table.take(rows),
        y=labels,
        weights=arranged.weights[order],
        counts=arranged.counts[order],
        groups=None if arranged.groups is None else arranged.groups[order],
        times=time.filled[rows] if time else None,
        dates=date.filled[rows] if date else None,
        target=target,
        schema=schema,
        kinds=checks.kinds,
        notices=notices + copy_notices(arranged.copies, len(given.y)) + given.notices,
        suspects=checks.suspects,
        group_column=checks.group_column,
        time_columns=time.names if time else (),
        given_rows=len(given.y),
        copies=arranged.copies,
        positions=given.positions[rows],
        merged=np.array([given.positions, kept_as])[:, given.positions != kept_as],
        sketch=name_sketch(checks.kinds, label),
        digest=checks.digest,
        task_id=checks.digest,
        min_rows=min_rows,
    )


def check_table(examples: Examples, options: Options) -> Task:
    X, y, weights = examples.X, examples.y, examples.weights
    task = options.implied_task()
    is_open = options.task == AUTO and task != "regression"
    if is_open and (amounts := as_amounts(y, examples.styles)) is not None:
        if task:
            raise MetaCLEOError(
                "The label looks like an amount, but the options are those of classes. Leave them "
                "out, or give --task classification if its values are codes of classes."
            )
        task, y = "regression", amounts
    about = {"task": task or "classification", "metric": options.metric, **options.about_columns()}
    return prepare_task(X, y, weights, styles=examples.styles, **about)
