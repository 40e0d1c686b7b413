"""The checks that decide what a model may use and how it is validated, in the order they need."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from metacleo.checks.digest import table_digest
from metacleo.checks.duplicates import arrange
from metacleo.checks.entities import find_entities
from metacleo.checks.interpolation import interpolated_rows, interpolation_notice
from metacleo.checks.leaks.amount_leaks import AmountLeakSearch
from metacleo.checks.leaks.class_leaks import ClassLeakSearch
from metacleo.checks.leaks.presence import Presence
from metacleo.checks.near_copies import find_near_copies
from metacleo.checks.recurrence import Entity
from metacleo.checks.roles import Roles
from metacleo.checks.time.time_columns import TimeColumn, time_columns
from metacleo.checks.time.time_order import (
    FEWEST_ROWS,
    Timeline,
    assumed_time_notice,
    outgrown_notice,
    without_features,
)
from metacleo.columns.detection.identifiers import named_like_id
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.row_hashes import row_keys
from metacleo.columns.schema import Schema
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError, Notice
from metacleo.targets.classes import Classes
from metacleo.targets.labelled import Labelled
from metacleo.targets.scores import are_amounts

_MOST_TIMELINES = 3


class Checks:
    """Runs them all. What they decided is then in its fields, with rows in the order given."""

    def __init__(self, parsed: ParsedTable, given: Labelled, roles: Roles) -> None:
        self._parsed, self._given, self._roles = parsed, given, roles
        self._use(parsed.schema, parsed.table)
        self.kinds = parsed.schema.kinds | roles.left_out
        self.time, self.group_column = roles.time_column(parsed), roles.group
        self.recurring: list[Entity] = []
        self._groups = roles.entities(parsed)
        self._is_real = np.ones(len(given.y), bool)
        self._findings: list[Notice] = []
        self._column_notices = parsed.notices
        self._require_features(parsed.notices)

        self._arrange()  # copies are merged first: to the checks they would look like evidence
        self._leave_out_interpolated_rows()
        self._suspects = self._leave_out_leaks()
        candidates = self._time_candidates()
        self.date = next((column for column in candidates if column.kind != "serial"), None)
        if self._groups is None:
            self._find_groups(self.time or self.date)
        self._find_time(candidates)
        self.digest = table_digest(given, parsed.findings)
        del self._parsed  # it holds a second copy of the table

    @property
    def suspects(self) -> list[str]:
        """Kept columns that give the label almost perfectly."""
        kept = [name for name in self._suspects if name in self.schema.columns]
        return kept if len(kept) < len(self.schema.columns) else []  # else the task is just easy

    @property
    def notices(self) -> list[Notice]:
        """The most serious first."""
        return [
            *(told for told in self._findings if told["kind"] == "leak"),
            *(self._suspects[name] for name in self.suspects),
            *(told for told in self._findings if told["kind"] != "leak"),
            *(self.classes.notices(self._given.y) if self.classes else []),
            *self._column_notices,
            *(self.time.gap_notices() if self.time else []),
        ]

    @property
    def _gone(self) -> set[str]:
        """The columns that the checks have left out so far."""
        return set(self._parsed.schema.columns) - set(self.schema.columns)

    def _use(self, schema: Schema, table: Table) -> None:
        self.schema, self.table, self._keys = schema, table, row_keys(table)

    def _arrange(self) -> None:
        real = slice(None) if self._is_real.all() else self._is_real
        y, groups, times = self._given.y, self._groups, self.time.filled if self.time else None
        arranged = arrange(
            self.table.take(real),
            self._keys[real],
            y[real],
            self._given.weights[real],
            None if groups is None else groups[real],
            None if times is None else times[real],
        )
        places, kept_as = np.flatnonzero(self._is_real), np.arange(len(y))
        kept_as[places] = places[arranged.kept_as]
        self.arranged = replace(arranged, rows=places[arranged.rows], kept_as=kept_as)
        self._rows = rows = self.arranged.rows
        self.classes = None if are_amounts(y) else Classes.of(self._given.classes, y[rows])
        if self.classes:
            self._rows = rows[self.classes.is_ordinary(y[rows])]

    def _leave_out(self, columns: Collection[str], reasons: Collection[Notice]) -> None:
        self._findings += reasons
        if columns:
            self._use(self.schema.without(columns), self.table.without(columns))
        self._require_features(self._findings)
        self._arrange()

    def _require_features(self, reasons: list[Notice]) -> None:
        if not self.table.width:
            told = " ".join(reason["message"] for reason in reasons[:3])
            raise MetaCLEOError(f"No column is left to learn from. {told}".strip())

    def _leave_out_interpolated_rows(self) -> None:
        y = self._given.y
        if self.classes and len(made := interpolated_rows(self.table, self.kinds, y, self._rows)):
            self._findings.append(interpolation_notice(made, y, self._given.classes))
            self._is_real &= ~np.isin(self._keys, self._keys[made])
            self._arrange()

    def _leave_out_leaks(self) -> dict[str, Notice]:
        given, presence = self._given, Presence(self._parsed, self.kinds)
        where = self.table, presence, given.y, self._rows, self._roles.trust
        search = (
            ClassLeakSearch(*where, given.classes) if self.classes else AmountLeakSearch(*where)
        )
        verdicts = search.run()
        if leaks := {one.column: one.notice() for one in verdicts if one.is_certain}:
            self._leave_out(leaks, leaks.values())
        return {one.column: one.notice() for one in verdicts if not one.is_certain}

    def _time_candidates(self) -> list[TimeColumn]:
        if not self._roles.finds_time or len(self._rows) < FEWEST_ROWS:
            return []
        return time_columns(self._parsed, {*self._gone, *self._roles.left_out, *self._roles.trust})

    def _find_groups(self, date: TimeColumn | None) -> None:
        y, parsed, gone = self._given.y, self._parsed, self._gone
        exempt = {*self._roles.trust, *gone, *(date.names if date else ())}
        entities = find_entities(parsed, self.kinds, y, self._rows, exempt, date, gone)
        self.recurring = [entity for entity in entities if entity.recurs]
        self._findings += [entity.notice() for entity in self.recurring]
        for entity in entities[len(self.recurring) :]:
            self.group_column, self.kinds[entity.name] = entity.name, "group"
            self._groups = parsed.entity_codes(entity.name)
            self._leave_out([entity.name], [entity.notice()])
        # A user who names a time, or trusts an id, has said that the same cases come again.
        if self.group_column or self._roles.time or any(map(named_like_id, self._roles.trust)):
            return
        if not (copies := find_near_copies(self.table, self.kinds, y, self._rows)):
            return
        # The groups may just be those of a recurring entity, which need not stay together.
        most = max((parsed.entity_codes(e.name).max() for e in self.recurring), default=0)
        if copies.groups.max() > 2 * most:
            self._groups = copies.groups
            self._leave_out([], [copies.notice()])

    def _find_time(self, candidates: list[TimeColumn]) -> None:
        if len(rows := self._independent_rows()) < FEWEST_ROWS:
            return
        recurring = {(entity.name,) for entity in self.recurring}  # such numbers do not rise
        candidates = [column for column in candidates if column.names not in recurring]
        columns = [self.time] if self.time else candidates[:_MOST_TIMELINES]
        timelines = [Timeline(column, self.table, self._given.y, rows) for column in columns]
        needed = [entity.time.names for entity in self.recurring if entity.time]
        for timeline in [] if self.time else timelines:
            if timeline.column.names in needed or timeline.matters():
                self.time = timeline.column
                self._findings.append(assumed_time_notice(self.time))
                break
        # A serial number rises with time even if another column orders the rows.
        rising = ("serial",) if self.time else ("serial", "date")
        self._leave_out_outgrown(
            [t for t in timelines if t.column is self.time or t.column.kind in rising]
        )

    def _independent_rows(self) -> np.ndarray:
        """One of each group, so that recognising a group is not mistaken for time."""
        if self._groups is None:
            return self._rows
        rows = self._rows[np.sort(np.unique(self._groups[self._rows], return_index=True)[1])]
        return rows if len(rows) >= FEWEST_ROWS else self._rows

    def _leave_out_outgrown(self, timelines: list[Timeline]) -> None:
        outgrown = sorted({feature for t in timelines for feature in t.outgrown(self._roles.trust)})
        before = self.schema.columns
        if 0 < len(outgrown) < self.table.width:
            self._use(*without_features(self.schema, self.table, outgrown))
        if outgrown or self.time:
            gone = [name for name in before if name not in self.schema.columns]
            self._leave_out([], [outgrown_notice(name) for name in gone])
