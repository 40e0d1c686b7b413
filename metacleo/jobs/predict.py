"""The predict job: score a table with a logged winner."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.jobs.inputs import Source, check_destination
from metacleo.options import Progress, no_progress
from metacleo.tables.frames import find_column
from metacleo.tables.reading import read_table
from metacleo.tables.writing import write_table
from metacleo.tracking.winner import load_winner


def predict(
    model_uri: str,
    data: Source,
    *,
    output: Path | None = None,
    keep: Sequence[str] = (),
    read_options: Mapping[str, Any] = {},
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """The `keep` columns, `prediction` and a probability per class; also written to `output`."""
    if output:
        check_destination(output, [data])
    predictor = load_winner(model_uri).predictor
    frame = read_table(data, **read_options)
    kept = list(dict.fromkeys(find_column(name, frame.columns) for name in keep))
    progress("Predicting", 0, 0)
    predictions = predictor.predict_frame(frame)
    if clashing := set(kept) & set(predictions.columns):
        raise MetaCLEOError(f"Cannot keep {min(clashing)!r}: the output has such a column.")
    result = pd.concat([frame[kept], predictions], axis=1).reset_index(drop=True)
    if output:
        write_table(result, output)
    return result
