"""A table after parsing: numbers, category codes and texts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from metacleo.columns.text.text_column import TextColumn

MISSING = -1  # the code of a gap, and of a category that was not seen at fit time


@dataclass(frozen=True)
class Table:
    """Features of some rows. One column of the user's, such as a date, may give several."""

    numbers: np.ndarray  # float64, rows x features; finite or NaN
    codes: np.ndarray  # int32, rows x features; 0 is the commonest category
    levels: tuple[int, ...]  # how many categories each column of `codes` has
    number_sources: tuple[str, ...]  # the user's column behind each column of `numbers`
    code_sources: tuple[str, ...]
    texts: Mapping[str, TextColumn] = field(default_factory=dict)  # their topics are numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        return self.numbers.shape[1] + self.codes.shape[1]

    @property
    def feature_sources(self) -> tuple[str, ...]:
        """The user's column behind each feature: the numbers, then the categories."""
        return self.number_sources + self.code_sources

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(self.feature_sources))

    def take(self, rows: np.ndarray | slice) -> Self:
        texts = {name: column.take(rows) for name, column in self.texts.items()}
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows], texts=texts)

    def without(self, sources: Collection[str]) -> Self:
        numbers = [i for i, name in enumerate(self.number_sources) if name not in sources]
        codes = [i for i, name in enumerate(self.code_sources) if name not in sources]
        return type(self)(
            self.numbers[:, numbers],
            self.codes[:, codes],
            tuple(self.levels[i] for i in codes),
            tuple(self.number_sources[i] for i in numbers),
            tuple(self.code_sources[i] for i in codes),
            {name: column for name, column in self.texts.items() if name not in sources},
        )
