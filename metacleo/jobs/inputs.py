"""Reading a job's tables and checking its output paths, before any slow work."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.tables.reading import read_table, split_label

Source = str | Path
_USUAL_LABEL = "target"


def read_labelled(
    data: Source, target: str | None, read_options: Mapping[str, Any] = {}
) -> tuple[pd.DataFrame, pd.Series]:
    """A table's features and its label, which need not be named if it is called `target`."""
    frame = read_table(data, **read_options)
    if target is None and _USUAL_LABEL not in frame.columns:
        raise MetaCLEOError(
            f"Name the label column with --target. The last column is {frame.columns[-1]!r}."
        )
    return split_label(frame, _USUAL_LABEL if target is None else target)


def check_destination(path: Path, inputs: Iterable[Source | None]) -> None:
    """Refuses a path that cannot be written, or that is one of the job's own `inputs`."""
    try:
        problem = _problem(path, [Path(source).expanduser() for source in inputs if source])
    except OSError as error:
        problem = str(error.strerror)
    if problem:
        raise MetaCLEOError(f"Cannot write to {str(path)!r}: {problem}.")


def _problem(path: Path, inputs: list[Path]) -> str | None:
    if path.is_dir():
        return "it is a folder; name a file"
    if not path.parent.is_dir():
        return f"there is no folder {str(path.parent)!r}"
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        return "it is an input, and would be overwritten"
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        return "permission denied"
    return None
