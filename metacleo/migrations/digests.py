"""Format 1 knew a table by a hash of its parsed, merged and shuffled rows."""

from dataclasses import replace
from hashlib import sha256

import numpy as np

from metacleo.checks.duplicates import arrange
from metacleo.checks.roles import Roles
from metacleo.checks.task import check_table
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.row_hashes import row_keys
from metacleo.columns.topics import Topics
from metacleo.options import Options
from metacleo.runtime.predictor import Predictor
from metacleo.sources.examples import Examples
from metacleo.targets.labels import labelled_rows


def format_1_digest(examples: Examples, options: Options, model: Predictor | None = None) -> str:
    """With the `model` that was fitted on them, texts get its topics on any machine."""
    task = check_table(examples, replace(options, stored_rows=True))
    given = labelled_rows(examples.X, examples.y, examples.weights)
    single = {
        k: Topics(t.weights, t.axes.astype(np.float32)) for k, t in task.schema.topics.items()
    }
    schema = replace(task.schema, topics=single)
    table = model.features(given.frame) if model else schema.parse(given.frame)

    parsed = ParsedTable(given.frame, schema, table, [], {}, examples.styles)
    roles = Roles.of(given.frame, task.group_column, options.time, options.column_kinds, (), ())
    times = roles.times(parsed)[0]
    arranged = arrange(table, given.y, given.weights, roles.entities(parsed), times)
    rows = arranged.rows
    times = None if times is None else times[rows]
    order = slice(None) if times is None else np.argsort(times, kind="stable")
    parts = [row_keys(table)[rows], given.y[rows], arranged.weights, arranged.groups, times]
    return _short(b"|".join(b"" if part is None else part[order].tobytes() for part in parts))


def format_1_study(examples: Examples, options: Options, start: str) -> str:
    return _short(f"{format_1_digest(examples, options)} {start}".encode())


def _short(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
