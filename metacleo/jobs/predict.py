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

_BATCH_CELLS = 2_000_000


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
    predictor = load_winner(model_uri)
    frame = read_table(data, **read_options)
    kept = list(dict.fromkeys(find_column(name, frame.columns) for name in keep))
    size = max(100, _BATCH_CELLS // frame.shape[1])
    batches = []
    for start in range(0, len(frame), size):
        progress("Predicting", start, len(frame))
        batches.append(predictor.predict_frame(frame.iloc[start : start + size]))
        if clashing := set(kept) & set(batches[0].columns):
            raise MetaCLEOError(f"Cannot keep {min(clashing)!r}: the output has such a column.")
    predictions = pd.concat(batches, ignore_index=True)
    result = pd.concat([frame[kept].reset_index(drop=True), predictions], axis=1)
    if output:
        write_table(result, output)
    return result
