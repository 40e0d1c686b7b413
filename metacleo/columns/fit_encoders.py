"""From a column's kind to its encoder, its features and what the user should be told."""

from dataclasses import dataclass, field

import numpy as np

from metacleo.columns.categories import Vocabulary, key_counts
from metacleo.columns.kinds import Finding
from metacleo.columns.parsers import (
    CategoryEncoder,
    DateEncoder,
    Encoder,
    Features,
    NumberEncoder,
    TextEncoder,
    date_parts,
)
from metacleo.columns.text import Topics
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.sources.values.ambiguous_values import Readings
from metacleo.sources.values.cells import fold


@dataclass(frozen=True)
class Learned:
    encoder: Encoder
    features: Features
    notices: list[Notice] = field(default_factory=list)


def learn(finding: Finding, table_style: str | None) -> Learned:
    """`table_style` is how the table's other numbers, or dates, are written."""
    if finding.readings:
        style = finding.style or finding.readings.shown_style or table_style
        return _learn_quantity(finding.readings, style)
    cells, keys = finding.cells, finding.keys or []
    if finding.kind == "category" or not any(keys):
        vocabulary = Vocabulary.learn(cells, keys)
        return Learned(CategoryEncoder(vocabulary), (None, vocabulary.look_up(keys)[cells.rows]))
    counts = key_counts(cells, keys)
    repeats = len(counts) <= counts.total() / 2
    encoder = TextEncoder(
        Topics.learn(cells.texts), Vocabulary.learn(cells, keys) if repeats else None
    )
    return Learned(encoder, encoder.encode(cells))


def _learn_quantity(readings: Readings, style: str | None) -> Learned:
    cells, wrong = readings.cells, readings.strays
    notices = []
    if wrong.any():
        fault = f"{cells.cite(wrong)}, which is not a {readings.kind}."
        if not readings.readable.any():
            raise MetaCLEOError(f"{fault} Give the column another kind in column_kinds.")
        message = (
            f"{fault} Such values count as gaps ({cells.counts[wrong].sum():,} of "
            f"{len(cells.rows):,} rows). To keep them, set its kind to category in column_kinds."
        )
        notices.append(notice("unreadable", message, cells.name))
    strays = frozenset(fold(cells.texts[place]) for place in np.flatnonzero(wrong))
    values = readings.rows(style)
    if readings.kind == "number":
        return Learned(NumberEncoder(style, strays), (values[:, None], None), notices)
    parts = date_parts(values)
    varied = np.fmin.reduce(parts) < np.fmax.reduce(parts)
    varied[0] = True
    encoder = DateEncoder(style, strays, tuple(np.flatnonzero(varied).tolist()))
    return Learned(encoder, (parts[:, varied], None), notices)
