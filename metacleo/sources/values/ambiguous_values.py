"""Choosing among the ways to read a column: 1,234 and 01/02/2024 each have two."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from shlex import quote

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.sources.values.calendars import Calendar
from metacleo.sources.values.cells import ANY_GAP, Cells
from metacleo.sources.values.dates import DAY, ORDERS, read_date, read_formatted
from metacleo.sources.values.numerals import MARKS, read_number
from metacleo.sources.values.units import Units

Notation = Units | Calendar | None  # how one column writes values that others cannot have

STYLES = {"number": MARKS, "date": ORDERS}
# The keys of `DataFrame.attrs`, and the options of `read_table`, that hold a file's styles.
STYLE_KEYS = {"number": "decimal", "date": "date_order"}
FEW_VALUES = 20  # so few distinct values lose little by being categories
_MOST = 0.95  # of the filled rows must be readable, for a column of numbers or dates
MEANINGS = {
    "point": "a decimal point",
    "comma": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
    "ymd": "the year first",
}


@dataclass(frozen=True)
class Readings:
    """What each distinct value of a column is as a number, or as a date, in each style."""

    kind: str
    cells: Cells
    values: np.ndarray  # texts x styles; NaN where the style cannot read the text
    readable: np.ndarray  # whether any style reads the text
    styles: list[str]  # those that read every readable text; all, if the column mixes them
    notation: Notation = None

    @property
    def strays(self) -> np.ndarray:
        """Marks the texts that are neither readable nor gaps."""
        marks = ~self.readable
        for place in marks.nonzero()[0].tolist():
            marks[place] = self.cells.texts[place].lower() not in ANY_GAP
        return marks

    @property
    def shown_style(self) -> str | None:
        """The style that the values themselves prove."""
        likely = self._likely()
        return likely[0] if len(likely) == 1 else None

    def _likely(self) -> list[str]:
        if self.kind == "number" or "ymd" not in self.styles or not self.readable.any():
            return self.styles
        # Nearly every 31/01/24 could have its year first. It shows only as decades between rows.
        spans = np.fmax.reduce(self.values) - np.fmin.reduce(self.values)
        if np.fmax(*spans[:2]) > max(20 * 365 * DAY, 3 * spans[2]):
            return self.styles
        return self.styles[:-1] or self.styles

    def settle(self, style: str | None) -> tuple[np.ndarray, np.ndarray]:
        """Each text's value, using `style` where in doubt, and marks on those still in doubt."""
        names = STYLES[self.kind]
        rivals = self.values[:, [names.index(name) for name in self._likely()]]
        low = np.fmin.reduce(rivals, axis=1)
        doubtful = low < np.fmax.reduce(rivals, axis=1)
        values = np.where(np.isnan(low), self.values[:, -1], low)
        if style in self.styles:
            chosen = self.values[:, names.index(style)]
            values = np.where(np.isnan(chosen), values, chosen)
            doubtful &= np.isnan(chosen)
        return values, doubtful

    def rows(self, style: str | None, fitted: bool = False) -> np.ndarray:
        """Each row's value, or an error that says how to settle an ambiguous one."""
        values, doubtful = self.settle(style)
        if doubtful.any():
            raise self._ambiguity(doubtful, fitted)
        return values[self.cells.rows]

    def _ambiguity(self, doubtful: np.ndarray, fitted: bool) -> MetaCLEOError:
        name, key = self.cells.name, STYLE_KEYS[self.kind]
        first, second = self._likely()[:2]
        if fitted:
            python = f"read_table(..., {key}={first!r})"
            option = f"--{key.replace('_', '-')} {first}"
        else:
            python = f"column_kinds={ {name: f'{self.kind}:{first}'} }"
            option = f"--column-kinds {quote(f'{name}={self.kind}:{first}')}"
        return MetaCLEOError(
            f"{self.cells.cite(doubtful)}, which is ambiguous: it may have {MEANINGS[first]} or "
            f"{MEANINGS[second]}. For {MEANINGS[first]}, pass {python} in Python or {option} on "
            f"the command line; for {MEANINGS[second]}, write {second} in place of {first}."
        )


def _reader(kind: str, style: str | None, notation: Notation) -> Callable[[str], tuple[float, ...]]:
    if style and "%" in style:
        read = notation.read if isinstance(notation, Calendar) else read_formatted
        return partial(read, pattern=style)
    if notation:
        return notation.read
    return read_number if kind == "number" else read_date


def readings_of(
    cells: Cells, kind: str, style: str | None = None, notation: Notation = None
) -> Readings:
    read, names = _reader(kind, style, notation), STYLES[kind]
    if kind == "date" and (seconds := cells.seconds) is not None:
        if cells.zone and isinstance(notation, Calendar) and notation.zone:
            seconds = notation.all_on_the_clock(seconds)
        values = np.repeat(seconds[:, None], len(names), axis=1)
    else:
        values = np.fromiter(map(read, cells.texts), (float, len(names)), len(cells.texts))
    if kind == "number":  # a real number has no decimal mark to be in doubt about
        values[~cells.spelled, 1] = values[~cells.spelled, 0]
    fits = ~np.isnan(values)
    readable = fits.any(axis=1)
    whole = fits[readable].all(axis=0).tolist()
    styles = [name for name, fit in zip(names, whole, strict=True) if fit]
    return Readings(kind, cells, values, readable, styles or list(names), notation)


def common_style(shown: Iterable[str | None]) -> str | None:
    """The style of a table whose columns show these, if they agree."""
    styles = set(shown) - {None}
    return styles.pop() if len(styles) == 1 else None


def find_readings(cells: Cells, notations: Mapping[str, Notation] = {}) -> Readings | None:
    """The column as numbers or as dates, if all of it is, or all but a few stray values."""
    glance = [text for text in spread(cells.texts, 50) if text.lower() not in ANY_GAP]
    if all(text.lower() in ("true", "false") for text in glance):
        return None
    for kind in STYLES:
        read = _reader(kind, None, notations.get(kind))
        if 2 * sum(any(value == value for value in read(text)) for text in glance) < len(glance):
            continue
        readings = readings_of(cells, kind, None, notations.get(kind))
        counts = cells.counts
        good, bad = counts[readings.readable].sum(), counts[readings.strays].sum()
        if not bad or (good >= _MOST * (good + bad) and readings.readable.sum() > FEW_VALUES):
            return readings
    return None


def spread(texts: list[str], size: int) -> list[str]:
    """About `size` of `texts`, from start to end."""
    return texts[:: len(texts) // size or 1]
