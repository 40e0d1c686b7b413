"""Names for a task's features and codes, in the user's own words."""

import numpy as np

from metacleo.checks.task import Task
from metacleo.columns.categories import Vocabulary
from metacleo.columns.five_rows import MIN_ROWS
from metacleo.columns.list_parsers import TagsParser
from metacleo.columns.parsers import DateParser
from metacleo.columns.table import MISSING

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


def level_names(task: Task, place: int) -> dict[int, str]:
    vocabulary = task.schema.parser.parsers[task.table.code_sources[place]].vocabulary
    assert vocabulary
    counts = np.bincount(task.table.codes[:, place] + 1, minlength=vocabulary.size + 1)
    known = {vocabulary.rare: "(rare)"} | category_names(vocabulary) | {MISSING: "(blank)"}
    return {code: known[code] for code in sorted(known) if counts[code + 1] >= MIN_ROWS}


def category_names(vocabulary: Vocabulary) -> dict[int, str]:
    """By code. A key is in lower case, and comes after the other words for its category."""
    keys = {code: key for key, code in vocabulary.codes.items() if key and key.isprintable()}
    spelled = {**vocabulary.spellings, **vocabulary.exact}
    return keys | {code: text for text, code in reversed(spelled.items())}
