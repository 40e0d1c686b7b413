"""A source's table as features, label and weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.sources.fetching import has_own_split, is_named, own_split
from metacleo.sources.frames import find_column
from metacleo.sources.places import Place
from metacleo.sources.reading import read_table

_USUAL_LABEL = "target"


class Examples(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None = None

    @classmethod
    def read(
        cls,
        source: Place,
        target: str | None,
        weight: str | None = None,
        read_options: Mapping[str, Any] = {},
        *,
        label_is_last: bool = False,
    ) -> Self:
        """Without a `target`, the label is the one that the source names."""
        frame = read_table(source, **read_options)
        stated = dict(frame.attrs) if is_named(source) else {}
        target = target or stated.get("target") or _unnamed_label(frame, label_is_last)
        label = find_column(target, frame.columns)
        if frame.shape[1] == 1:
            raise MetaCLEOError(
                f"The table has no column to learn from beside the label {label!r}."
            )
        # A file's folder is nobody else's business.
        frame.attrs["title"] = stated.get("name") or Path(source).name
        frame.attrs["description"] = {
            "name": stated.get("name") or Path(source).stem,
            "source": str(source) if is_named(source) else "",
            "credit": stated.get("credit", ""),
        }
        X = frame.drop(columns=label)
        weights = None if weight is None else X.pop(find_column(weight, X.columns))
        return cls(X, frame[label], weights)

    @property
    def title(self) -> str:
        return self.X.attrs["title"]

    @property
    def description(self) -> dict[str, str]:
        """What a repository says of the table."""
        return self.X.attrs["description"]

    def part(self, source: Place, use: Literal["training", "test"]) -> Self:
        """All rows, unless the source has its own split."""
        return self.take(own_split(source)[use == "test"]) if has_own_split(source) else self

    def take(self, rows: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights.iloc[rows]
        return type(self)(self.X.iloc[rows], self.y.iloc[rows], weights)


def _unnamed_label(frame: pd.DataFrame, is_last: bool) -> str:
    if is_last:
        return frame.columns[-1]
    if _USUAL_LABEL in frame.columns:
        return _USUAL_LABEL
    raise MetaCLEOError(
        f"Name the label column with --target. The last column is {frame.columns[-1]!r}."
    )
