"""The part of a model that reads a table's columns. It is stored as JSON."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Discriminator

from metacleo.columns.list_parsers import TagsParser, VectorParser
from metacleo.columns.parsers import (
    CategoryParser,
    DateParser,
    NumberParser,
    ParsedColumn,
    TextParser,
)
from metacleo.columns.table import Table
from metacleo.columns.text.text_column import TextColumn
from metacleo.columns.text.tokens import Texts
from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import NUMERIC, as_frame, dtype_kinds, has_names, locate, number_block
from metacleo.sources.values.cells import Cells, cells_of

Parser = NumberParser | DateParser | CategoryParser | TextParser | TagsParser | VectorParser

_FEW_ROWS = 16  # up to here, one array of objects is quicker than a Series per column
_NUMBER_TYPES = {int, float, np.int64, np.float64}


class ParsedRows(NamedTuple):
    """The inputs of a model's graph, each in the order of the columns."""

    numbers: np.ndarray  # finite or NaN. Of a text, only its length is here.
    codes: np.ndarray
    texts: list[Texts]
    coded: Mapping[str, Cells] = {}  # the values behind the codes, to name the unseen ones

    def take(self, rows: np.ndarray) -> ParsedRows:
        texts = [column._replace(rows=column.rows[rows]) for column in self.texts]
        return ParsedRows(self.numbers[rows], self.codes[rows], texts)


@dataclass(frozen=True)
class TableParser:
    kinds: dict[str, str]  # of every column that was given
    parsers: dict[str, Annotated[Parser, Discriminator("kind")]]  # of the columns in use

    @property
    def columns(self) -> list[str]:
        """The columns that `parse` needs."""
        return list(self.parsers)

    @cached_property
    def text_columns(self) -> list[str]:
        return [name for name, parser in self.parsers.items() if parser.kind == "text"]

    @cached_property
    def number_places(self) -> dict[str, range]:
        """Where each column is among the `numbers` of parsed rows."""
        widths = [1 if parser.kind == "text" else parser.width for parser in self.parsers.values()]
        ranges = starmap(range, pairwise(accumulate(widths, initial=0)))
        return dict(zip(self.parsers, ranges, strict=True))

    @cached_property
    def code_places(self) -> dict[str, int]:
        """Where each column that has categories is among their `codes`."""
        coded = [name for name, parser in self.parsers.items() if parser.vocabulary]
        return {name: place for place, name in enumerate(coded)}

    @property
    def spelled_columns(self) -> list[str]:
        """The columns to take as a file's text: its reader cannot know what the fit found."""
        styles = {p.style for p in self.parsers.values() if isinstance(p, NumberParser)}

        def needs_text(parser: Parser) -> bool:
            if isinstance(parser, NumberParser):  # 1.234 as a thousand, beside 0.5
                return parser.style == "comma" and "point" in styles
            if isinstance(parser, DateParser):  # 15/06/22 as of 1922
                return bool(parser.calendar and parser.calendar.last_day[0] < date.today().year)
            return bool(parser.vocabulary and parser.vocabulary.exact)  # 1.10 beside 1.1

        return [name for name, parser in self.parsers.items() if needs_text(parser)]

    def without(self, names: Collection[str]) -> Self:
        dropped = set(names)
        return replace(self, parsers={k: v for k, v in self.parsers.items() if k not in dropped})

    def example(self) -> pd.DataFrame:
        """One made-up row, which shows nothing of the training data."""
        made_up = {"number": 0.0, "date": "2000-01-31", "vector": "[]"}
        return pd.DataFrame([{name: made_up.get(self.kinds[name], "a") for name in self.parsers}])

    def frame_of(self, X: Any) -> pd.DataFrame:
        """`X` with names to match. An array's columns take those of the fit, by position."""
        frame = as_frame(X)
        if has_names(X):
            return frame
        if frame.shape[1] != len(self.kinds):
            raise MetaCLEOError(  # in the words that scikit-learn's estimator checks look for
                f"X has {frame.shape[1]} features, but metacleo is expecting {len(self.kinds)} "
                "features as input."
            )
        frame.columns = self._names
        return frame

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(list(self.kinds))

    def needed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that `parse` reads, under the names that they had in the fit."""
        places = self._places(frame)
        return frame.iloc[:, list(places.values())].set_axis(list(places), axis="columns")

    def parse(self, frame: pd.DataFrame) -> ParsedRows:
        """The columns of `frame`, which are matched by name."""
        places = self._places(frame)
        few = self._objects(frame) if len(frame) <= _FEW_ROWS else None
        if few is None:
            is_numeric = [kind in NUMERIC for kind in dtype_kinds(frame)]
        else:  # asking pandas for the types would take longer
            is_numeric = [_NUMBER_TYPES.issuperset(map(type, values)) for values in few.T.tolist()]
        plain = {
            name: place
            for name, place in places.items()
            if is_numeric[place] and self.kinds[name] == "number"
        }
        block = number_block(frame if few is None else few, list(plain.values()))
        if len(plain) == len(places):
            return joined([ParsedColumn(block)], len(frame))
        columns, coded = plain_columns(list(plain), block), {}
        for name, place in places.items():
            if name not in columns:
                column = frame.iloc[:, place] if few is None else few[:, place]
                parser = self.parsers[name]
                cells = cells_of(name, column, frame.index, parser.version)
                columns[name] = parser.parse(cells)
                if parser.vocabulary:
                    coded[name] = cells
        return joined([columns[name] for name in self.parsers], len(frame))._replace(coded=coded)

    def _objects(self, frame: pd.DataFrame) -> np.ndarray:
        # Beside columns of text, pandas gives a row in half the time of an array. Unless the row
        # is one of objects, though, it may have made floats of long whole numbers.
        if len(frame) == 1 and self.code_places and (row := frame.iloc[0]).dtype == object:
            return row.to_numpy()[None]
        return frame.to_numpy(object)

    def table(
        self, numbers: np.ndarray, codes: np.ndarray, texts: Mapping[str, TextColumn] = {}
    ) -> Table:
        """These features with their sources. Here a text's topics are among the `numbers`."""
        return Table(numbers, codes, *self._layout, texts)

    @cached_property
    def _layout(self) -> tuple[tuple[int, ...], tuple[str, ...], tuple[str, ...]]:
        parsers = self.parsers.items()
        levels = {name: max(1, p.vocabulary.size) for name, p in parsers if p.vocabulary}
        sources = tuple(name for name, parser in parsers for _ in range(parser.width))
        return tuple(levels.values()), sources, tuple(levels)

    def _places(self, frame: pd.DataFrame) -> dict[str, int]:
        given = [str(name) for name in frame.columns.tolist()]
        found = dict(zip(self.parsers, locate(self.columns, given), strict=True))
        places = {name: place for name, place in found.items() if place is not None}
        if not places and given == [str(place) for place in range(len(self.kinds))]:
            return {name: place for place, name in enumerate(self.kinds) if name in found}
        if missing := [repr(name) for name in found if name not in places]:
            raise MetaCLEOError(f"Columns that the model needs are missing: {', '.join(missing)}.")
        return places


def plain_columns(names: list[str], block: np.ndarray) -> dict[str, ParsedColumn]:
    """Numeric columns need no parsing."""
    return dict(zip(names, map(ParsedColumn, block.T[:, :, None]), strict=True))


def joined(columns: list[ParsedColumn], rows: int) -> ParsedRows:
    numbers = [column.numbers.T for column in columns if column.numbers is not None]
    codes = [column.codes[None] for column in columns if column.codes is not None]
    block = np.concatenate([np.empty((0, rows)), *numbers]).T
    block[np.isinf(block)] = np.nan
    return ParsedRows(
        block,
        np.concatenate([np.empty((0, rows), np.int32), *codes]).T,
        [column.texts for column in columns if column.texts],
    )
