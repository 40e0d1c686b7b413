"""Reading DATA for an evaluation: whole if it is small, and else part by part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metacleo.assessment.evaluation import Evaluation
from metacleo.ensembles.winners.winner import Winner
from metacleo.options import Progress
from metacleo.sampling import sizes
from metacleo.sampling.drawing import Design
from metacleo.sampling.survey import Rows, Survey
from metacleo.sources.examples import Examples, called_text, title_of
from metacleo.sources.frames import find_column, locate
from metacleo.sources.locations import Data
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batches import Source

_SAMPLE_ROWS = 200_000


def evaluation_of(
    winner: Winner,
    data: Data,
    target: str | None,
    by: Sequence[str],
    read_options: Mapping[str, Any],
    progress: Progress,
) -> tuple[Evaluation, str]:
    """With the table's title."""
    progress("Reading the table", 0, 0)
    with Source(data, read_options) as source:
        first = sizes.first_rows(source)
        size, title = sizes.rows_like(first.frame, _SAMPLE_ROWS), title_of(data, first)
        if (table := sizes.whole_table(source, size)) is None:
            setup = winner.summary.setup
            rows = Rows(source, target or setup.target, _found(setup.weight, first))
            return _in_parts(winner, Survey.of(rows, size), size, target, by, progress), title
    examples = _examples(winner, table, _label(winner, table, target))
    progress("Predicting", 0, 0)
    return Evaluation.of(winner, examples, examples.columns(by)), title


def _in_parts(
    winner: Winner,
    survey: Survey,
    size: int,
    target: str | None,
    by: Sequence[str],
    progress: Progress,
) -> Evaluation:
    label, labelled = _label(winner, survey.pilot, target), None
    plain = _examples(winner, survey.pilot, label)
    plain.columns(by)  # a wrong name is told before the slow work
    survey.rows = replace(survey.rows, label=label)  # as the table spells it
    if label and (drawn := Design.of(survey, size, has_classes=bool(len(winner.classes))).draw()):
        labelled = _with_columns_of(plain, _examples(winner, drawn[0], label))
        labelled = replace(labelled, weights=pd.Series(drawn[1], labelled.y.index))

    def parts() -> Iterator[Examples]:
        for batch in survey.rows.source:
            progress("Predicting", batch.start, survey.all_rows)
            table = batch.table(np.ones(len(batch), bool))  # indexed as the samples are
            yield _with_columns_of(plain, _examples(winner, table, _found(label, table)))

    return Evaluation.of_parts(winner, parts(), plain, labelled, by)


def _label(winner: Winner, table: SourceTable, target: str | None) -> str | None:
    if target:
        return find_column(target, table.column_names)
    return _found(winner.summary.setup.target, table)


def _found(name: str | None, table: SourceTable) -> str | None:
    place = None if name is None else locate([name], table.column_names)[0]
    return None if place is None else table.column_names[place]


def _examples(winner: Winner, table: SourceTable, label: str | None) -> Examples:
    """All columns stay in `X`. Without the label's, every label is blank."""
    setup = winner.summary.setup
    as_text = called_text(setup.options) + winner.predictor.parser.spelled_columns
    has_words = len(winner.classes) and isinstance(winner.classes[0], str)
    frame = table.as_written([*as_text, label] if label and has_words else as_text)
    y = frame[label] if label else pd.Series(np.nan, frame.index)
    weight = _found(setup.weight, table)
    weights = pd.to_numeric(frame[weight], errors="coerce") if weight else None
    return Examples(frame, y, weights, table.styles)


def _with_columns_of(table: Examples, part: Examples) -> Examples:
    """A column that one of several files lacks is blank in its rows."""
    names = list(table.X)
    return replace(part, X=part.with_columns(names).X.reindex(columns=names))
