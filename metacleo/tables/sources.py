"""Where a table comes from: a file, or a name such as `sklearn:digits`."""

from os import PathLike
from pathlib import Path

import pandas as pd

from metacleo.errors import unknown_name
from metacleo.tables.files import content_of

_BUNDLED = ("breast_cancer", "digits", "iris", "wine")


def fetch(source: str | PathLike[str]) -> bytes | pd.DataFrame:
    """The content of a file, or the table itself if it needs no parsing."""
    if isinstance(source, str) and source.startswith("sklearn:"):
        return _bundled(source.removeprefix("sklearn:"))
    return content_of(Path(source).expanduser())


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    if name not in _BUNDLED:
        raise unknown_name("scikit-learn table", name, _BUNDLED)
    return getattr(datasets, f"load_{name}")(as_frame=True).frame
