"""The predict job: score a table with a stored model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, Notice
from metacleo.loading import load_for_predicting
from metacleo.options import Progress, no_progress
from metacleo.runtime.predictor import Predictor
from metacleo.runtime.reasons.explanation import with_reasons
from metacleo.runtime.stored_model import StoredModel
from metacleo.runtime.threads import map_in_threads
from metacleo.runtime.unseen_values import Tally, warn_of
from metacleo.sources.destinations import check_output, write_output
from metacleo.sources.examples import called_text
from metacleo.sources.locations import Data, Place
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batches import batches
from metacleo.sources.streaming.spool import Spool, with_kept


class Predictions(NamedTuple):
    parts: Iterable[pd.DataFrame]  # their index has each row's place in the table
    rows: int


def predict(model_uri: str, data: Data, **options: Any) -> pd.DataFrame:
    """As `predict_in_parts`, with all rows in one frame."""
    result = pd.concat(predict_in_parts(model_uri, data, **options).parts)
    return result.set_axis(data.index[result.index]) if isinstance(data, pd.DataFrame) else result


def predict_in_parts(
    model_uri: str,
    data: Data,
    *,
    output: Place | None = None,
    if_exists: str | None = None,
    keep: Sequence[str] = (),
    top: int | None = None,
    reasons: int = 0,
    read_options: Mapping[str, Any] = {},
    allow_unseen: bool = False,
    progress: Progress = no_progress,
    on_version: Callable[[str], None] = lambda uri: None,
    on_notices: Callable[[list[Notice]], None] = warn_of,
) -> Predictions:
    """The `keep` columns, `prediction` and a probability per class; also written to `output`.

    Memory does not grow with the table, since the result waits in a temporary file.
    `top` keeps only so many of the highest rows, in order. `reasons` adds so many for each row.
    An `output` table in a database must be new, unless `if_exists` is "replace" or "append".
    Unless `allow_unseen`, it stops if most values of an important column are unseen or missing.
    `on_version` is told the URI of the version that an alias stands for.
    """
    check_output(output, if_exists, data, read_options)
    model = load_for_predicting(_pinned(model_uri, on_version))
    predictor, spool, tally = model.predictor, Spool(), Tally()
    highest = None if top is None else _HighestRows(model, top, reasons)
    progress("Predicting", 0, 0)
    for table, rows, result, of_rows in _scored(model, batches(data, read_options)):
        if highest:
            highest.add(rows, result, spool.rows)
        result = result if highest else with_reasons(result, predictor, rows, reasons)
        spool.add(with_kept(result, table, keep))
        tally = Tally.sum([tally, of_rows])
    if not (allow_unseen or model.options.get("allow_unseen")):
        predictor.unseen.check(tally, "add --allow-unseen (in Python, allow_unseen=True)")
    predictions = highest.among(spool) if highest else Predictions(spool, spool.rows)
    if output:
        write_output(predictions.parts, output, if_exists)
    on_notices(model.suspects + predictor.unseen.notices(tally))
    return predictions


class _Scored(NamedTuple):
    table: SourceTable
    rows: pd.DataFrame  # as the model reads them
    result: pd.DataFrame
    tally: Tally


def _scored(model: StoredModel, parts: Iterable[SourceTable]) -> Iterator[_Scored]:
    predictor, step = model.predictor, model.predictor.batch_rows
    as_text = called_text(model.options) + predictor.parser.spelled_columns
    predictor.graph.open()  # once, and not by each thread
    tables = (part.rows(at, step) for part in parts for at in range(0, len(part), step))
    return map_in_threads(partial(_of_table, predictor, as_text), tables, predictor.n_jobs)


def _of_table(predictor: Predictor, as_text: list[str], table: SourceTable) -> _Scored:
    rows, tallies = table.as_written(as_text), list[Tally]()
    return _Scored(table, rows, predictor.predict_frame(rows, tallies), Tally.sum(tallies))


class _HighestRows:
    """The highest rows so far. Only those that remain at the end get reasons."""

    def __init__(self, model: StoredModel, top: int, reasons: int) -> None:
        if top < 1:
            raise MetaCLEOError(f"top is {top}, but must be 1 or more.")
        if model.positive is None and len(model.predictor.classes):
            raise MetaCLEOError(
                "--top needs a class to rank by. Fit the model with --positive CLASS to name it."
            )
        self._predictor, self._top, self._reasons = model.predictor, top, reasons
        self._column = 0 if model.positive is None else 1 + model.positive
        self._scores, self._rows = np.empty(0), list[pd.DataFrame]()

    def add(self, rows: pd.DataFrame, result: pd.DataFrame, start: int) -> None:
        needed = self._predictor.parser.needed(rows) if self._reasons else rows[[]]
        placed = needed.set_axis(pd.RangeIndex(start, start + len(rows)))
        scores = np.concatenate([self._scores, result.iloc[:, self._column]])
        order = np.argsort(-scores, kind="stable")[: self._top]
        self._scores, self._rows = scores[order], [pd.concat([*self._rows, placed]).take(order)]

    def among(self, spool: Spool) -> Predictions:
        (rows,) = self._rows
        chosen = pd.concat(part[rows.index.get_indexer(part.index) >= 0] for part in spool)
        worded = with_reasons(rows[[]], self._predictor, rows, self._reasons)
        result = with_kept(worded, SourceTable(chosen.loc[rows.index]), list(chosen)).frame
        return Predictions([result], len(result))


def _pinned(model_uri: str, on_version: Callable[[str], None]) -> str:
    if not model_uri.startswith("models:"):
        return model_uri
    from metacleo.tracking.models import aliases  # a folder needs no MLflow

    if not (resolved := aliases.resolve(model_uri)):
        return model_uri
    on_version(resolved.uri)
    aliases.record_in_launchers_run(resolved)
    return resolved.uri
