"""The predict job: score a table with a logged winner."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.loading import load_winner
from metacleo.options import Progress, no_progress
from metacleo.sources.batches import map_batches
from metacleo.sources.frames import find_column
from metacleo.sources.places import Place, check_destination
from metacleo.sources.writing import check_format, write_table


def predict(
    model_uri: str,
    data: Place,
    *,
    output: Place | None = None,
    keep: Sequence[str] = (),
    read_options: Mapping[str, Any] = {},
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """The `keep` columns, `prediction` and a probability per class; also written to `output`."""
    if output:
        check_format(output)
        check_destination(output, [data])
    predictor = load_winner(model_uri).predictor

    def scored(frame: pd.DataFrame) -> pd.DataFrame:
        kept = list(dict.fromkeys(find_column(name, frame.columns) for name in keep))
        predictions = predictor.predict_frame(frame)
        if clashing := set(kept) & set(predictions.columns):
            raise MetaCLEOError(f"Cannot keep {min(clashing)!r}: the output has such a column.")
        # A view would keep all of `frame` alive.
        return pd.concat([frame[kept].copy(), predictions], axis=1)

    progress("Predicting", 0, 0)
    result = map_batches(scored, data, read_options)
    if output:
        write_table(result, output)
    return result
