"""What is stored about one column to turn its values into features."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from metacleo.columns.categories import Vocabulary, category_keys
from metacleo.columns.text import Topics
from metacleo.errors import MetaCLEOError
from metacleo.sources.values.ambiguous_values import readings_of
from metacleo.sources.values.cells import Cells, fold
from metacleo.sources.values.dates import DAY

# A column's numbers (rows x features) and its category codes; it may lack either.
Features = tuple[np.ndarray | None, np.ndarray | None]


def plain_features(names: list[str], block: np.ndarray) -> dict[str, Features]:
    """Numeric columns are their own features."""
    return {name: (column, None) for name, column in zip(names, block.T[:, :, None], strict=True)}


@dataclass(frozen=True)
class NumberEncoder:
    style: str | None = None  # settles ambiguous values
    strays: frozenset[str] = frozenset()  # unreadable values that were gaps at fit time

    kind: ClassVar[str] = "number"
    vocabulary: ClassVar[None] = None

    def values(self, cells: Cells) -> np.ndarray:
        readings = readings_of(cells, self.kind, self.style)
        wrong = readings.strays
        if wrong.any():
            wrong &= np.array([fold(text) not in self.strays for text in cells.texts])
        if wrong.any():
            raise MetaCLEOError(
                f"{cells.cite(wrong)}, which is not a {self.kind}. Correct it or leave it blank."
            )
        return readings.rows(self.style, fitted=True)

    def encode(self, cells: Cells) -> Features:
        return self.values(cells)[:, None], None


@dataclass(frozen=True)
class DateEncoder(NumberEncoder):
    parts: tuple[int, ...] = ()  # the columns of `date_parts` that varied at fit time

    kind: ClassVar[str] = "date"

    def encode(self, cells: Cells) -> Features:
        return date_parts(self.values(cells))[:, self.parts], None


def date_parts(seconds: np.ndarray) -> np.ndarray:
    """Days since 1970, month, day of the month, weekday and hour, all in UTC."""
    known = ~np.isnan(seconds)
    seconds = np.where(known, seconds, 0).round(3)
    days = (seconds // DAY).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    parts = np.empty((len(seconds), 5))
    parts[:, 0] = seconds / DAY
    parts[:, 1] = months.astype(np.int64) % 12 + 1
    parts[:, 2] = days - months.astype("datetime64[D]").astype(np.int64) + 1
    parts[:, 3] = (days + 3) % 7  # Monday is 0
    parts[:, 4] = seconds % DAY / 3600
    parts[~known] = np.nan
    return parts


@dataclass(frozen=True)
class CategoryEncoder:
    vocabulary: Vocabulary

    def encode(self, cells: Cells) -> Features:
        return None, self.vocabulary.look_up(category_keys(cells))[cells.rows]


@dataclass(frozen=True)
class TextEncoder:
    topics: Topics
    vocabulary: Vocabulary | None  # for texts that repeat, and so are categories as well

    def encode(self, cells: Cells) -> Features:
        codes = CategoryEncoder(self.vocabulary).encode(cells)[1] if self.vocabulary else None
        return self.topics.features(cells.texts)[cells.rows], codes


Encoder = NumberEncoder | CategoryEncoder | TextEncoder
