"""Format 1 knew a table by a hash of its parsed, merged and shuffled rows.

That depends on which columns its checks left out. Today's find more, so a table is given each
digest that it may have had.
"""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

import numpy as np

from metacleo.checks.duplicates import arrange
from metacleo.checks.roles import Roles
from metacleo.checks.task import check_table
from metacleo.checks.time.time_columns import TimeColumn
from metacleo.columns.detection.inference import parse_table
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.row_hashes import row_keys
from metacleo.columns.table import Table
from metacleo.columns.text.topics import Topics
from metacleo.options import AUTO, Options
from metacleo.runtime.predictor import Predictor
from metacleo.sources.examples import Examples
from metacleo.targets.labelled import Labelled, labelled_rows

_MOST_LEAKS = 10


def format_1_digests(examples: Examples, options: Options) -> Iterator[str]:
    given, parsed, roles = _parsed(examples, options)
    single = {
        k: Topics(t.weights, t.axes.astype(np.float32)) for k, t in parsed.schema.topics.items()
    }
    table = replace(parsed.schema, topics=single).parse(given.frame) if single else parsed.table
    task = check_table(examples, replace(options, stored_rows=True, time=roles.time))
    leaks, entities = (
        [str(told["column"]) for told in task.notices if told["kind"] in kinds]
        for kinds in (("leak",), ("group", "entity"))
    )
    leaks = [name for name in leaks if name not in task.suspects]
    for count in {*range(min(len(leaks), _MOST_LEAKS)), len(leaks)}:
        for group in [roles.group, *entities]:
            kept = table.without([*leaks[:count], *filter(None, [group])])
            yield _digest(given, kept, parsed, replace(roles, group=group))


def format_1_digests_by(model: Predictor, examples: Examples, options: Options) -> Iterator[str]:
    """The `model` knows its columns and its texts' topics. Any other column may be the group."""
    given, parsed, roles = _parsed(examples, options)
    table, kinds = model.features(given.frame), model.parser.kinds
    unused = [name for name in given.frame if kinds.get(name, "constant") != "constant"]
    for group in [roles.group, *(name for name in unused if name not in model.parser.columns)]:
        yield _digest(given, table, parsed, replace(roles, group=group))


def _parsed(examples: Examples, options: Options) -> tuple[Labelled, ParsedTable, Roles]:
    given = labelled_rows(examples.X, examples.y, examples.weights)
    time = None if options.time == AUTO else options.time
    roles = Roles.of(given.frame, options.group, time, options.column_kinds, options.drop, ())
    return given, parse_table(given.frame, roles.kinds_to_parse, examples.styles, 1), roles


def _digest(given: Labelled, table: Table, parsed: ParsedTable, roles: Roles) -> str:
    times = None
    if roles.time:  # dates were hashed in seconds
        seconds = parsed.times(roles.time, roles.kinds.get(roles.time))
        times = TimeColumn(
            (roles.time,), np.where(np.isinf(seconds), np.nan, seconds), "date"
        ).filled
    keys = row_keys(table)
    arranged = arrange(table, keys, given.y, given.weights, roles.entities(parsed), times)
    rows = arranged.rows
    times = None if times is None else times[rows]
    order = slice(None) if times is None else np.argsort(times, kind="stable")
    parts = [keys[rows], given.y[rows], arranged.weights, arranged.groups, times]
    content = b"|".join(b"" if part is None else part[order].tobytes() for part in parts)
    return sha256(content).hexdigest()[:16]
