"""The predict job: score a table with a logged winner."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from metacleo.errors import Notice
from metacleo.loading import load_winner
from metacleo.options import Progress, no_progress
from metacleo.runtime.unseen_values import Tally, warn_of
from metacleo.sources.batches import map_batches
from metacleo.sources.examples import called_text
from metacleo.sources.places import Place, check_destination
from metacleo.sources.writing import check_format, write_table


def predict(
    model_uri: str,
    data: Place,
    *,
    output: Place | None = None,
    keep: Sequence[str] = (),
    read_options: Mapping[str, Any] = {},
    allow_unseen: bool = False,
    progress: Progress = no_progress,
    on_notices: Callable[[list[Notice]], None] = warn_of,
) -> pd.DataFrame:
    """The `keep` columns, `prediction` and a probability per class; also written to `output`.

    Unless `allow_unseen`, it stops if most values of an important column are unseen or missing.
    """
    if output:
        check_format(output)
        check_destination(output, [data])
    winner = load_winner(model_uri)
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
        write_table(result, output)
    on_notices(predictor.unseen.notices(tally))
    return result


def _of_last_rows(tallies: list[Tally], rows: int) -> Tally:
    """A reading in parts may be given up halfway, and the file read again whole."""
    last = []
    while rows > 0:
        last.append(tallies.pop())
        rows -= last[-1].rows
    return Tally.sum(last[::-1])
