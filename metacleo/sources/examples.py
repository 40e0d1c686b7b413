"""A source's table as features, label and weights."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, Notice, listed
from metacleo.sources.fetching import has_own_split, is_named, own_split
from metacleo.sources.frames import find_column, locate
from metacleo.sources.locations import Data, public_words
from metacleo.sources.places import STANDARD_INPUT
from metacleo.sources.source_table import SourceTable

_USUAL_LABEL = "target"


@dataclass(frozen=True)
class Sample:
    table_rows: int
    stands_for: int  # how many of them it was drawn from
    options: dict[str, Any]  # with which a job draws the same rows again


@dataclass(frozen=True)
class Examples:
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None
    styles: Mapping[str, str]  # of the file, such as {"number": "comma", "date": "dmy"}
    title: str = ""
    # What a repository says of the table: name, source and credit.
    description: Mapping[str, str] = field(default_factory=dict)
    sample: Sample | None = None  # if these are only some of the source's rows
    notices: tuple[Notice, ...] = ()  # about which rows these are

    @classmethod
    def of(
        cls,
        table: SourceTable,
        source: Data,
        target: str | None,
        weight: str | None,
        *,
        as_text: Collection[str] = (),
        label_is_last: bool = False,
    ) -> Self:
        """Without a `target`, the label is the one that the source names.

        The columns `as_text` keep the text that the file has.
        """
        frame = table.as_written(as_text)
        if len(table.labels) > 1 and not (target or table.target):
            raise MetaCLEOError(f"Name one of its labels with --target: {listed(table.labels)}.")
        target = target or table.target or _unnamed_label(frame, label_is_last)
        label = find_column(target, frame.columns)
        if frame.shape[1] == 1:
            raise MetaCLEOError(
                f"The table has no column to learn from beside the label {label!r}."
            )
        X = frame.drop(columns=list(table.labels) if label in table.labels else label)
        weights = None if weight is None else X.pop(find_column(weight, X.columns))
        description = {
            "name": table.name or _first_path(source).stem,
            "source": str(source) if is_named(source) else "",
            "credit": table.credit,
        }
        return cls(X, frame[label], weights, table.styles, title_of(source, table), description)

    def columns(self, names: Iterable[str]) -> pd.DataFrame:
        """Those that a user means by `names`."""
        names = [names] if isinstance(names, str) else names
        return self.X[list(dict.fromkeys(find_column(name, self.X.columns) for name in names))]

    def with_columns(self, names: Collection[str]) -> Self:
        """Those of these columns that it has, in their order and spelling, and no others."""
        places = zip(names, locate(list(names), list(self.X)), strict=True)
        found = {name: place for name, place in places if place is not None}
        return replace(self, X=self.X.iloc[:, list(found.values())].set_axis(list(found), axis=1))

    def part(self, source: Data, use: Literal["training", "test"]) -> Self:
        """All rows, unless the source has its own split."""
        return self.take(own_split(source)[use == "test"]) if has_own_split(source) else self

    def take(self, rows: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights.iloc[rows]
        return replace(self, X=self.X.iloc[rows], y=self.y.iloc[rows], weights=weights)


def title_of(source: Data, table: SourceTable) -> str:
    """Without the file's folder, since others will read the title."""
    others = len(public_words(source)) - 1
    return (table.name or _first_path(source).name) + f" and {others} more" * bool(others)


def _first_path(source: Data) -> Path:
    return Path("stdin" if (first := public_words(source)[0]) == STANDARD_INPUT else first)


def called_text(options: Mapping[str, Any]) -> list[str]:
    """The columns that the estimator's `options` call categories or text."""
    kinds = (options.get("column_kinds") or {}).items()
    return [name for name, kind in kinds if str(kind).strip().lower() in ("category", "text")]


def _unnamed_label(frame: pd.DataFrame, is_last: bool) -> str:
    if is_last:
        return frame.columns[-1]
    if _USUAL_LABEL in frame.columns:
        return _USUAL_LABEL
    raise MetaCLEOError(
        f"Name the label column with --target. The last column is {frame.columns[-1]!r}."
    )
