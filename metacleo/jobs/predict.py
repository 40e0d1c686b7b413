"""The predict job: score a table with a logged winner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, Notice
from metacleo.loading import load_for_predicting
from metacleo.options import Progress, no_progress
from metacleo.runtime.explanation import with_reasons
from metacleo.runtime.predictor import Predictor
from metacleo.runtime.stored_model import StoredModel
from metacleo.runtime.unseen_values import Tally, warn_of
from metacleo.sources.batches import map_batches
from metacleo.sources.destinations import check_output, write_output
from metacleo.sources.examples import called_text
from metacleo.sources.locations import Data, Place


def predict(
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
) -> pd.DataFrame:
    """The `keep` columns, `prediction` and a probability per class; also written to `output`.

    `top` keeps only so many of the highest rows, in order. `reasons` adds so many for each row.
    An `output` table in a database must be new, unless `if_exists` is "replace" or "append".
    Unless `allow_unseen`, it stops if most values of an important column are unseen or missing.
    `on_version` is told the URI of the version that an alias stands for.
    """
    check_output(output, if_exists, data, read_options)
    model = load_for_predicting(_pinned(model_uri, on_version))
    predictor = model.predictor
    tallies: list[Tally] = []

    progress("Predicting", 0, 0)
    ranking = None if top is None else _Ranking.of(model, top)
    scored = partial(_scored, predictor, tallies, ranking, reasons)
    as_text = called_text(model.options) + predictor.parser.spelled_columns
    result = map_batches(scored, data, read_options, as_text, keep)
    tally = _of_last_rows(tallies, len(result))
    if not (allow_unseen or model.options.get("allow_unseen")):
        predictor.unseen.check(tally, "add --allow-unseen (in Python, allow_unseen=True)")
    result = result.set_axis(data.index) if isinstance(data, pd.DataFrame) else result
    result = result.iloc[ranking.highest(result)] if ranking else result
    if output:
        write_output(result, output, if_exists)
    on_notices(model.suspects + predictor.unseen.notices(tally))
    return result


@dataclass(frozen=True)
class _Ranking:
    column: str
    top: int

    @classmethod
    def of(cls, model: StoredModel, top: int) -> Self:
        positive, names = model.positive, model.predictor.output_names
        if top < 1:
            raise MetaCLEOError(f"top is {top}, but must be 1 or more.")
        if positive is None and len(model.predictor.classes):
            raise MetaCLEOError(
                "--top needs a class to rank by. Fit the model with --positive CLASS to name it."
            )
        return cls(names[0 if positive is None else 1 + positive], top)

    def highest(self, predictions: pd.DataFrame) -> np.ndarray:
        return np.argsort(-predictions[self.column].to_numpy(), kind="stable")[: self.top]


def _scored(
    predictor: Predictor,
    tallies: list[Tally],
    ranking: _Ranking | None,
    reasons: int,
    part: pd.DataFrame,
) -> pd.DataFrame:
    """Only a part's highest rows can be among the whole table's, so no others need reasons."""
    predictions = predictor.predict_frame(part, tallies)
    if not (ranking and reasons):
        return with_reasons(predictions, predictor, part, reasons)
    rows = ranking.highest(predictions)
    explained = with_reasons(pd.DataFrame(index=rows), predictor, part.iloc[rows], reasons)
    return pd.concat(
        [predictions, explained.reindex(range(len(part))).set_axis(part.index)], axis=1
    )


def _pinned(model_uri: str, on_version: Callable[[str], None]) -> str:
    if not model_uri.startswith("models:"):
        return model_uri
    from metacleo.tracking.models import aliases  # a folder needs no MLflow

    if not (resolved := aliases.resolve(model_uri)):
        return model_uri
    on_version(resolved.uri)
    aliases.record_in_launchers_run(resolved)
    return resolved.uri


def _of_last_rows(tallies: list[Tally], rows: int) -> Tally:
    """A reading in parts may be given up halfway, and the file read again whole."""
    last = []
    while rows > 0:
        last.append(tallies.pop())
        rows -= last[-1].rows
    return Tally.sum(last[::-1])
