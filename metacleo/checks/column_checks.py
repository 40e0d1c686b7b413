"""The checks that decide which columns a model may use, in the order that they depend on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.checks.duplicates import Arrangement, arrange
from metacleo.checks.entities import entity_notice, find_entity
from metacleo.checks.leaks import LeakSearch
from metacleo.checks.presence import Presence
from metacleo.checks.roles import Roles
from metacleo.columns.schema import Schema, entity_codes, infer_schema
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError, Notice
from metacleo.targets.labels import Labelled, stray_classes, stray_notices


@dataclass(frozen=True)
class Checked:
    schema: Schema
    table: Table  # in the order given
    kinds: dict[str, str]
    arranged: Arrangement
    group_column: str | None
    suspects: list[str]
    strays: list[int]
    notices: list[Notice]  # the gravest first


def check_columns(given: Labelled, roles: Roles, times: np.ndarray | None) -> Checked:
    frame, y = given.frame, given.y
    entities = roles.entities(frame)
    schema, table, notices = _parse(frame, roles)
    known = schema.kinds | roles.left_out
    kinds = {name: known[name] for name in frame.columns.tolist()}
    # Copies are merged first: to the checks they would look like evidence.
    arranged = arrange(table, y, given.weights, entities, times)
    strays = stray_classes(y[arranged.rows])
    rows = arranged.rows[~np.isin(y[arranged.rows], strays)]
    presence = Presence(frame, kinds, schema.encoders, table)
    leaks, suspects = LeakSearch(table, presence, y, rows, given.classes, roles.trust).run()
    unasked = {}
    exempt = {*roles.trust, *leaks, roles.time or ""}
    if not roles.group and (entity := find_entity(frame, kinds, table, y, rows, exempt)):
        unasked = {entity: entity_notice(entity)}
        entities, kinds[entity] = entity_codes(frame[entity]), "group"
        suspects.pop(entity, None)
    if removed := leaks | unasked:
        schema, table = schema.without(removed), table.without(removed)
        _require_features(table, list(removed.values()))
        arranged = arrange(table, y, given.weights, entities, times)
    kept = suspects if len(suspects) < len(table.sources) else {}  # else the task is just easy
    notices = [
        *(leaks | kept | unasked).values(),
        *stray_notices(given.classes, y, strays),
        *notices,
    ]
    group_column = roles.group or next(iter(unasked), None)
    return Checked(schema, table, kinds, arranged, group_column, list(kept), strays, notices)


def _parse(frame: pd.DataFrame, roles: Roles) -> tuple[Schema, Table, list[Notice]]:
    left_out = roles.left_out
    if len(left_out) == frame.shape[1]:
        raise MetaCLEOError("No column is left to learn from: each is dropped or is the group.")
    # Given as identifiers, they are not parsed, and an array's columns keep their places.
    schema, table, notices = infer_schema(
        frame, roles.kinds | dict.fromkeys(left_out, "identifier")
    )
    _require_features(table, notices)
    return schema, table, notices


def _require_features(table: Table, reasons: list[Notice]) -> None:
    if not table.width:
        told = " ".join(reason["message"] for reason in reasons[:3])
        raise MetaCLEOError(f"No column is left to learn from. {told}".strip())
