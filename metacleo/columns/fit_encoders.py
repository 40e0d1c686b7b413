"""From a column's kind to its parser, its values and what the user should be told."""

from dataclasses import dataclass, field
from secrets import token_hex

import numpy as np

from metacleo.columns.categories import Vocabulary, key_counts
from metacleo.columns.kinds import Finding
from metacleo.columns.parsers import (
    CategoryParser,
    DateParser,
    NumberParser,
    ParsedColumn,
    Parser,
    TextParser,
    date_parts,
    stray_hash,
)
from metacleo.columns.topics import Topics
from metacleo.errors import MetaCLEOError, Notice, notice, with_cell
from metacleo.sources.values.ambiguous_values import Readings


@dataclass(frozen=True)
class FittedColumn:
    parser: Parser
    parsed: ParsedColumn
    notices: list[Notice] = field(default_factory=list)
    topics: Topics | None = None


def fit_column(finding: Finding, table_style: str | None, min_rows: int) -> FittedColumn:
    """`table_style` is how the table's other numbers, or dates, are written."""
    if finding.readings:
        style = finding.style or finding.readings.shown_style or table_style
        return _fit_quantity(finding.readings, style)
    cells, keys = finding.cells, finding.keys or []
    if finding.kind == "category" or not any(keys):
        vocabulary = Vocabulary.learn(cells, keys)
        codes = vocabulary.encode(cells, keys)
        return FittedColumn(CategoryParser(vocabulary), ParsedColumn(codes=codes))
    counts, topics = key_counts(cells, keys), Topics.learn(cells, min_rows)
    repeats = len(counts) <= counts.total() / 2
    parser = TextParser(topics.axes.shape[1], Vocabulary.learn(cells, keys) if repeats else None)
    return FittedColumn(parser, parser.parse(cells), topics=topics)


def _fit_quantity(readings: Readings, style: str | None) -> FittedColumn:
    cells, wrong, kind = readings.cells, readings.strays, readings.kind
    notices, salt = [], ""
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
        return FittedColumn(
            NumberParser(style, strays, salt), ParsedColumn(values[:, None]), notices
        )
    parts = date_parts(values)
    varied = np.fmin.reduce(parts) < np.fmax.reduce(parts)
    varied[0] = True
    parser = DateParser(style, strays, salt, tuple(np.flatnonzero(varied).tolist()))
    return FittedColumn(parser, ParsedColumn(parts[:, varied]), notices)
