"""What is stored about one column to turn its values into numbers, codes or tokens.

A stored parser must always give the same answers. So a new way to read values, here or in
`sources/values`, is a new field whose default reads as before, or else takes the next `version`.
Version 1 has no units, calendar, exact spellings or ranks, and cuts lists and Thai in its own way.
"""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from metacleo.columns.categories import Vocabulary, category_key
from metacleo.columns.text.tokens import Texts, normalised
from metacleo.errors import MetaCLEOError
from metacleo.sources.values.ambiguous_values import Notation, readings_of
from metacleo.sources.values.calendars import Calendar
from metacleo.sources.values.cells import Cells, fold
from metacleo.sources.values.dates import DAY
from metacleo.sources.values.units import Units

Version = Literal[1, 2]


class ParsedColumn(NamedTuple):
    numbers: np.ndarray | None = None  # rows x features
    codes: np.ndarray | None = None
    texts: Texts | None = None


def stray_hash(text: str, salt: str) -> str:
    return blake2b(
        fold(text).encode(errors="replace"), digest_size=8, key=salt.encode()
    ).hexdigest()


def unreadable(cells: Cells, wrong: np.ndarray, kind: str) -> MetaCLEOError:
    return MetaCLEOError(
        f"{cells.cite(wrong)}, which is not a {kind}. Correct it or leave it blank."
    )


@dataclass(frozen=True)
class _QuantityParser:
    style: str | None = None  # settles ambiguous values
    strays: tuple[str, ...] = ()  # hashes of the unreadable values that were gaps at fit time
    salt: str = ""

    vocabulary: ClassVar[None] = None

    def values(self, cells: Cells, kind: str, notation: Notation) -> np.ndarray:
        readings = readings_of(cells, kind, self.style, notation)
        wrong = readings.strays
        if wrong.any():
            known = set(self.strays)
            places = np.flatnonzero(wrong)
            wrong[places] = [stray_hash(cells.texts[i], self.salt) not in known for i in places]
        if wrong.any():
            unit = f" of {notation.name!r}" if isinstance(notation, Units) and notation.name else ""
            raise unreadable(cells, wrong, kind + unit)
        return readings.rows(self.style, fitted=True)


@dataclass(frozen=True)
class NumberParser(_QuantityParser):
    units: Units | None = None
    kind: Literal["number"] = "number"
    version: Version = 2

    width: ClassVar[int] = 1  # how many numbers the model sees

    def parse(self, cells: Cells) -> ParsedColumn:
        return ParsedColumn(self.values(cells, self.kind, self.units)[:, None])


@dataclass(frozen=True)
class DateParser(_QuantityParser):
    parts: tuple[int, ...] = ()  # the columns of `date_parts` that varied at fit time
    calendar: Calendar | None = None
    kind: Literal["date"] = "date"
    version: Version = 2

    @property
    def width(self) -> int:
        return len(self.parts)

    def parse(self, cells: Cells) -> ParsedColumn:
        return ParsedColumn(date_parts(self.values(cells, self.kind, self.calendar))[:, self.parts])


def date_parts(seconds: np.ndarray) -> np.ndarray:
    """Days since 1970, month, day of the month, weekday and hour."""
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
class Ranks:
    """The place of each level of an ordered category."""

    named: Vocabulary  # its codes are the places
    hashed: dict[str, int] = field(default_factory=dict)  # the levels of too few rows to be named
    salt: str = ""

    def of(self, texts: list[str]) -> np.ndarray:
        places = self.named.look_up(texts).astype(float)
        for row in np.flatnonzero(places < 0).tolist():
            places[row] = self.hashed.get(stray_hash(category_key(texts[row]), self.salt), np.nan)
        return places


@dataclass(frozen=True)
class CategoryParser:
    vocabulary: Vocabulary
    ranks: Ranks | None = None
    kind: Literal["category"] = "category"
    version: Version = 2

    @property
    def width(self) -> int:
        return int(self.ranks is not None)

    def parse(self, cells: Cells) -> ParsedColumn:
        ranks = self.ranks.of(cells.texts)[cells.rows, None] if self.ranks else None
        return ParsedColumn(ranks, self.vocabulary.encode(cells))


@dataclass(frozen=True)
class TextParser:
    topics: int  # how many the model makes of the tokens; the text's length follows them
    vocabulary: Vocabulary | None  # for texts that repeat, and so are categories as well
    kind: Literal["text"] = "text"
    version: Version = 2

    @property
    def width(self) -> int:
        return self.topics + 1

    def parse(self, cells: Cells) -> ParsedColumn:
        texts = [normalised(text) for text in cells.texts]
        lengths = np.log1p([len(text) for text in texts])[cells.rows, None]
        codes = self.vocabulary.encode(cells) if self.vocabulary else None
        return ParsedColumn(lengths, codes, Texts(texts, cells.rows, self.version))
