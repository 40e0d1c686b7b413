"""The parsers of cells that hold several values. Like all, their answers must never change."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from pydantic_core import from_json

from metacleo.columns.categories import category_key
from metacleo.columns.parsers import ParsedColumn, unreadable
from metacleo.sources.values.cells import ANY_GAP, Cells, cell_text
from metacleo.sources.values.lists import items_of

_SUMMARIES = (len, np.mean, np.std, np.min, np.max, np.sum, lambda x: x[0], lambda x: x[-1])


@dataclass(frozen=True)
class TagsParser:
    """Whether a row has each of the `tags`, and how many it has in all."""

    separator: str
    tags: tuple[str, ...]
    kind: Literal["tags"] = "tags"
    version: Literal[2] = 2

    vocabulary: ClassVar[None] = None

    @property
    def width(self) -> int:
        return len(self.tags) + 1

    @cached_property
    def _places(self) -> dict[str, int]:
        return {tag: place for place, tag in enumerate(self.tags)}

    def parse(self, cells: Cells) -> ParsedColumn:
        marks = np.zeros((len(cells.texts), self.width))
        for row, text in zip(marks, cells.texts, strict=True):
            tags = tags_in(text, self.separator)
            row[[self._places[tag] for tag in tags if tag in self._places]] = 1
            row[-1] = len(tags)
        return ParsedColumn(marks[cells.rows])


@dataclass(frozen=True)
class VectorParser:
    """Each number of a list, or a summary of them where lists have no one `length`."""

    separator: str
    length: int | None
    kind: Literal["vector"] = "vector"
    version: Literal[2] = 2

    vocabulary: ClassVar[None] = None

    @property
    def width(self) -> int:
        return self.length or len(_SUMMARIES)

    def parse(self, cells: Cells) -> ParsedColumn:
        features = np.full((len(cells.texts), self.width), np.nan)
        for place, text in enumerate(cells.texts):
            numbers = numbers_in(text, self.separator)
            if numbers is None or (self.length and len(numbers) not in (0, self.length)):
                what = f"list of {self.length} numbers" if self.length else "list of numbers"
                raise unreadable(cells, np.arange(len(features)) == place, what)
            if len(numbers) == self.length:
                features[place] = numbers
            elif len(known := numbers[np.isfinite(numbers)]):
                features[place] = [summary(known) for summary in _SUMMARIES]
        return ParsedColumn(features[cells.rows])


def tags_in(text: str, separator: str) -> set[str]:
    return {category_key(cell_text(item)) for item in items_of(text, separator)} - {""}


def numbers_in(text: str, separator: str) -> np.ndarray | None:
    """None, if `text` is no list of numbers."""
    if text.startswith("["):  # JSON is the usual form, and by far the quickest
        with suppress(ValueError, TypeError, OverflowError):
            return np.array(from_json(text), float).ravel()
    items = [] if text[:20].lower() in ANY_GAP else items_of(text, separator)
    with suppress(ValueError):
        return np.array(items, float)
    plain = ["nan" if item.lower() in ANY_GAP else item.replace(",", ".") for item in items]
    with suppress(ValueError):
        return np.array(plain, float)
    return None
