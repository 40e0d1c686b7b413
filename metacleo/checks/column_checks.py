"""The checks that decide which columns a model may use, in the order that they depend on."""

from dataclasses import dataclass

import numpy as np

from metacleo.checks.duplicates import Arrangement, arrange
from metacleo.checks.entities import entity_notice, find_entity
from metacleo.checks.leaks import LeakSearch
from metacleo.checks.presence import Presence
from metacleo.checks.roles import Roles
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.schema import Schema
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError, Notice
from metacleo.targets.classes import Classes
from metacleo.targets.labels import Labelled


@dataclass(frozen=True)
class Checked:
    schema: Schema
    table: Table  # in the order given
    kinds: dict[str, str]
    arranged: Arrangement
    group_column: str | None
    suspects: list[str]
    target: Classes
    notices: list[Notice]  # the gravest first


def check_columns(
    parsed: ParsedTable, given: Labelled, roles: Roles, times: np.ndarray | None
) -> Checked:
    schema, table, y = parsed.schema, parsed.table, given.y
    entities = roles.entities(parsed)
    _require_features(table, parsed.notices)
    kinds = schema.kinds | roles.left_out
    # Copies are merged first: to the checks they would look like evidence.
    arranged = arrange(table, y, given.weights, entities, times)
    target = Classes.of(given.classes, y[arranged.rows])
    rows = arranged.rows[target.is_ordinary(y[arranged.rows])]
    presence = Presence(parsed, kinds)
    leaks, suspects = LeakSearch(table, presence, y, rows, given.classes, roles.trust).run()
    unasked = {}
    exempt = {*roles.trust, *leaks, roles.time or ""}
    if not roles.group and (entity := find_entity(parsed, kinds, y, rows, exempt)):
        unasked = {entity: entity_notice(entity)}
        entities, kinds[entity] = parsed.entity_codes(entity), "group"
        suspects.pop(entity, None)
    if removed := leaks | unasked:
        schema, table = schema.without(removed), table.without(removed)
        _require_features(table, list(removed.values()))
        arranged = arrange(table, y, given.weights, entities, times)
    kept = suspects if len(suspects) < len(table.sources) else {}  # else the task is just easy
    notices = [*(leaks | kept | unasked).values(), *target.notices(y), *parsed.notices]
    group_column = roles.group or next(iter(unasked), None)
    return Checked(schema, table, kinds, arranged, group_column, list(kept), target, notices)


def _require_features(table: Table, reasons: list[Notice]) -> None:
    if not table.width:
        told = " ".join(reason["message"] for reason in reasons[:3])
        raise MetaCLEOError(f"No column is left to learn from. {told}".strip())
