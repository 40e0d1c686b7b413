"""The predict job: score a table with a logged winner."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from metacleo.errors import Notice
from metacleo.loading import load_winner
from metacleo.options import Progress, no_progress
from metacleo.runtime.suspects import suspect_notices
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
    read_options: Mapping[str, Any] = {},
    allow_unseen: bool = False,
    progress: Progress = no_progress,
    on_version: Callable[[str], None] = lambda uri: None,
    on_notices: Callable[[list[Notice]], None] = warn_of,
) -> pd.DataFrame:
    """The `keep` columns, `prediction` and a probability per class; also written to `output`.

    An `output` table in a database must be new, unless `if_exists` is "replace" or "append".
    Unless `allow_unseen`, it stops if most values of an important column are unseen or missing.
    `on_version` is told the URI of the version that an alias stands for.
    """
    check_output(output, if_exists, data, read_options)
    winner = load_winner(_pinned(model_uri, on_version))
    predictor = winner.predictor
    tallies: list[Tally] = []

    progress("Predicting", 0, 0)
    scored = partial(predictor.predict_frame, tallies=tallies)
    as_text = called_text(winner.summary.setup.options) + predictor.parser.spelled_columns
    result = map_batches(scored, data, read_options, as_text, keep)
    tally = _of_last_rows(tallies, len(result))
    if not (allow_unseen or winner.summary.setup.options.get("allow_unseen")):
        predictor.unseen.check(tally, "add --allow-unseen (in Python, allow_unseen=True)")
    if output:
        write_output(result, output, if_exists)
    suspects = suspect_notices(winner.summary.warnings, predictor.parser.columns)
    on_notices(suspects + predictor.unseen.notices(tally))
    return result


def _pinned(model_uri: str, on_version: Callable[[str], None]) -> str:
    if not model_uri.startswith("models:"):
        return model_uri
    from metacleo.tracking import aliases  # a folder needs no MLflow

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
