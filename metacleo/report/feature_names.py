"""Names for a task's features and codes, in the user's own words."""

import numpy as np
import pandas as pd

from metacleo.checks.task import Task
from metacleo.columns.five_rows import MIN_ROWS
from metacleo.columns.list_parsers import TagsParser
from metacleo.columns.parsers import DateParser
from metacleo.columns.table import MISSING
from metacleo.runtime.reasons.leading import short_text

_DATE_PARTS = ("days since 1970", "month", "day of the month", "weekday from Monday = 0", "hour")


def number_names(task: Task) -> list[str]:
    names = []
    for name, parser in task.schema.parser.parsers.items():
        if isinstance(parser, DateParser):
            names += [f"{name} ({_DATE_PARTS[part]})" for part in parser.parts]
        elif isinstance(parser, TagsParser):
            names += [*(f"{name} (has {tag})" for tag in parser.tags), f"{name} (how many)"]
        elif parser.kind == "number":
            names.append(name)
        else:
            names += [f"{name} (number {place + 1})" for place in range(parser.width)]
    return names


def level_names(task: Task, given: pd.DataFrame, column: str) -> dict[int, str]:
    """By code, as the rows that were `given` spell them. Those of under five rows are left out."""
    vocabulary = task.schema.parser.parsers[column].vocabulary
    assert vocabulary
    codes = task.table.codes[:, task.table.code_sources.index(column)]
    levels, firsts, _, counts = np.unique_all(codes)
    levels, firsts = levels[counts >= MIN_ROWS].tolist(), firsts[counts >= MIN_ROWS]
    cells = given[column].iloc[task.positions[firsts]]
    shared = {vocabulary.rare: "(rare)"} | {MISSING: "(blank)"}
    return {
        code: shared.get(code) or short_text(cell) or "(blank)"
        for code, cell in zip(levels, cells, strict=True)
    }
