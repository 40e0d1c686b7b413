"""From a column's kind to its parser, its values and what the user should be told."""

import re
from dataclasses import dataclass, field
from secrets import token_hex

import numpy as np

from metacleo.columns.categories import Vocabulary, category_key, key_counts
from metacleo.columns.detection.fit_lists import fit_tags, fit_vector
from metacleo.columns.detection.fit_units import unit_counts
from metacleo.columns.kinds import Finding
from metacleo.columns.parsers import (
    CategoryParser,
    DateParser,
    NumberParser,
    ParsedColumn,
    Ranks,
    TextParser,
    date_parts,
    stray_hash,
)
from metacleo.columns.table_parser import Parser
from metacleo.columns.text.topics import Topics
from metacleo.errors import MetaCLEOError, Notice, notice, with_cell
from metacleo.sources.values.ambiguous_values import Readings
from metacleo.sources.values.calendars import SERIALS, Calendar
from metacleo.sources.values.cells import Cells
from metacleo.sources.values.dates import LAST_DAY, has_short_year
from metacleo.sources.values.numerals import dots_mark_thousands
from metacleo.sources.values.units import Units

_DOTS = {"point": "decimal points", "comma": "marks of thousands"}


@dataclass(frozen=True)
class FittedColumn:
    parser: Parser
    parsed: ParsedColumn
    notices: list[Notice] = field(default_factory=list)
    topics: Topics | None = None


def fit_column(finding: Finding, table_style: str | None, min_rows: int) -> FittedColumn:
    """`table_style` is how the table's other numbers, or dates, are written."""
    cells = finding.cells
    if finding.readings:
        style, notices = _style(finding.readings, finding.style, table_style)
        return _fit_quantity(finding.readings, style, notices)
    parser: Parser
    if finding.kind in ("tags", "vector"):
        parser = fit_tags(cells, min_rows) if finding.kind == "tags" else fit_vector(cells)
        return FittedColumn(parser, parser.parse(cells))
    assert finding.spellings
    keys = finding.spellings.keys
    way_out = "To keep them apart, set its kind to category in column_kinds."
    notices = finding.spellings.notices(f"a value of {cells.name!r}", cells.name, way_out)
    if finding.kind == "category" or not any(keys):
        ranks = _ranks(finding.levels, cells, min_rows) if finding.levels else None
        parser = CategoryParser(Vocabulary.learn(cells, keys), ranks)
        return FittedColumn(parser, parser.parse(cells), notices)
    counts, topics = key_counts(cells, keys), Topics.learn(cells, min_rows)
    vocabulary = Vocabulary.learn(cells, keys) if len(counts) <= counts.total() / 2 else None
    parser = TextParser(topics.axes.shape[1], vocabulary)
    return FittedColumn(parser, parser.parse(cells), notices if vocabulary else [], topics)


def _style(
    readings: Readings, given: str | None, table_style: str | None
) -> tuple[str | None, list[Notice]]:
    if style := given or readings.shown_style:
        return style, []
    cells, doubtful = readings.cells, readings.settle(None)[1]
    if table_style != "point" or not doubtful.any() or "." not in cells.texts[doubtful.argmax()]:
        return table_style, []
    style, other = ("comma", "point") if dots_mark_thousands(cells.texts) else ("point", "comma")
    message = (
        f"The dots in {cells.name!r} are read as {_DOTS[style]}. If they are {_DOTS[other]}, set "
        f"its kind to number:{other} in column_kinds."
    )
    return style, [notice("decimal", message, cells.name)]


def _ranks(levels: list[str], cells: Cells, min_rows: int) -> Ranks:
    rows, salt = key_counts(cells, cells.texts), token_hex(16)
    rare = {level: place for place, level in enumerate(levels) if 0 < rows[level] < min_rows}
    hashed = {stray_hash(category_key(level), salt): place for level, place in rare.items()}
    named = Vocabulary.of_texts(levels).only(set(range(len(levels))) - set(rare.values()))
    return Ranks(named, hashed, salt if rare else "")


def _conversions(readings: Readings) -> list[Notice]:
    """Whatever was assumed that the cells do not say."""
    cells, notation = readings.cells, readings.notation
    name, told = cells.name, []
    if isinstance(notation, Units) and notation.name:
        sizes = {notation.scales.get(units[0]) for units in unit_counts(cells)} - {None}
        if len(sizes) > 1:
            told.append(("units", f"The units of {name!r} are converted to {notation.name!r}."))
    if isinstance(notation, Calendar):
        is_serial = notation.first_serial == SERIALS.start
        if is_serial and any(re.fullmatch(r"\d{4,5}(\.\d+)?", text) for text in cells.texts):
            message = (
                f"The numbers of {name!r} are read as a spreadsheet's dates, 45292 as 2024-01-01. "
                "If they are amounts, set its kind to number in column_kinds."
            )
            told.append(("dates", message))
        if notation.latest != LAST_DAY and any(map(has_short_year, cells.texts)):
            last = notation.latest[0]
            message = f"Two-digit years of {name!r} are read as {last - 99} to {last}."
            told.append(("dates", message))
    return [notice(kind, message, name) for kind, message in told]


def _fit_quantity(readings: Readings, style: str | None, told: list[Notice]) -> FittedColumn:
    cells, wrong, kind = readings.cells, readings.strays, readings.kind
    notation, notices, salt = readings.notation, told + _conversions(readings), ""
    if wrong.any():
        if not readings.readable.any():
            raise MetaCLEOError(
                f"{cells.cite(wrong)}, which is not a {kind}. Give the column another kind in "
                "column_kinds."
            )
        message = (
            f"Values of {cells.name!r} that are not a {kind} count as gaps "
            f"({cells.counts[wrong].sum():,} of {len(cells.rows):,} rows). To keep them, set its "
            "kind to category in column_kinds."
        )
        notices.append(with_cell(notice("unreadable", message, cells.name), cells.cite(wrong)))
        salt = token_hex(16)
    strays = tuple(sorted({stray_hash(cells.texts[i], salt) for i in np.flatnonzero(wrong)}))
    values = readings.rows(style)
    if kind == "number":
        units = notation if isinstance(notation, Units) else None
        numbers = ParsedColumn(values[:, None])
        return FittedColumn(NumberParser(style, strays, salt, units), numbers, notices)
    parts = date_parts(values)
    varied = np.fmin.reduce(parts) < np.fmax.reduce(parts)
    varied[0] = True
    calendar = notation if isinstance(notation, Calendar) else None
    parser = DateParser(style, strays, salt, tuple(np.flatnonzero(varied).tolist()), calendar)
    return FittedColumn(parser, ParsedColumn(parts[:, varied]), notices)
