"""Whether a row holds names or values, going by how each cell compares with those below it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from metacleo.sources.values.cells import ANY_GAP
from metacleo.sources.values.dates import read_date
from metacleo.sources.values.numerals import read_number

_MOST_COLUMNS = 60  # more tell nothing new
_NEARLY_ALL = 0.9
SCALE = r"(?:in |x ?)?1[.,' ]?000(?:[.,' ]?000)? ?"  # as in 1000 EUR
_SCALED_UNIT = re.compile(rf"{SCALE}[^\d\s.,]\S*")
_YEARS = range(1900, 2101)


class Evidence(NamedTuple):
    """Counts of cells. Some cells tell nothing, such as a new word above other new words."""

    fitting: int
    odd: int
    words_above_quantities: int  # these are among the odd ones

    @property
    def is_data(self) -> bool:
        return self.fitting > self.odd and not self.words_above_quantities

    @property
    def is_names(self) -> bool:
        return bool(self.odd) and not self.is_data


def weigh(row: Sequence[str], below: Sequence[Sequence[str]]) -> Evidence:
    counts: Counter[str] = Counter()
    columns = [
        (cell, [o[place] for o in below if place < len(o) and o[place].lower() not in ANY_GAP])
        for place, cell in enumerate(row[:_MOST_COLUMNS])
        if cell.lower() not in ANY_GAP
    ]
    is_scale = _is_scale(row) and 5 * sum(map(_is_scale, below)) <= len(below)
    for cell, column in columns:
        if is_scale and is_quantity(cell) and (cell not in column or len(columns) > 4):
            counts["odd"] += 1
        elif column or not below:
            counts[_compare(cell, column)] += 1
    return Evidence(counts["fits"], counts["odd"] + counts["word"], counts["word"])


def is_quantity(text: str) -> bool:
    return _kind(text) != "word"


@lru_cache(maxsize=2**13)
def number_in(text: str) -> float | None:
    return next((value for value in read_number(text) if value == value), None)


@lru_cache(maxsize=2**13)
def _kind(text: str) -> str:
    if number_in(text) is not None:
        return "number"
    return "date" if any(value == value for value in read_date(text)) else "word"


def _compare(cell: str, column: list[str]) -> str:
    kind, kinds = _kind(cell), Counter(map(_kind, column))
    if _SCALED_UNIT.fullmatch(cell) and column and all(map(_is_bare_number, column)):
        return "word"
    if column and kind == "word" and kinds["word"] - column.count(cell) <= len(column) / 10:
        # The header may come again further down, and a word such as "pending" may be common.
        if column.count(cell) > len(column) / 10:
            return "fits"
        return "odd" if re.match(r"\W{0,2}\d", cell) else "word"  # <5 and 7* are nearly numbers
    if cell in column:
        return "fits"
    if kind != "word":
        return "odd" if (column and not kinds[kind]) or _stands_out(cell, column) else "fits"
    shapes = Counter(map(_shape, column))
    if "9" in _shape(cell) and shapes[_shape(cell)] > len(column) / 2:
        return "fits"
    have_digits = column and all("9" in shape for shape in shapes) and "9" not in _shape(cell)
    repeat = len(column) > 3 and len(set(column)) <= len(column) / 2
    return "odd" if have_digits or repeat else "unknown"


def _is_bare_number(text: str) -> bool:
    return _shape(text).lstrip("-") == "9"


def _shape(text: str) -> str:
    """The same for A17 and C203, and for 5 kg and 12 lb."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d[\d.,]*", "9", text))


def _stands_out(cell: str, column: list[str]) -> bool:
    """Whether a number is whole above fractions, or far from all those below it."""
    number = number_in(cell)
    others = [other for other in map(number_in, column) if other is not None]
    if number is None or len(others) < 5:
        return False
    if number and cell.isdigit() and sum(o % 1 > 0 for o in others) >= _NEARLY_ALL * len(others):
        return True
    low, high = min(others), max(others)
    return low < high and not low - 10 * (high - low) <= number <= high + 10 * (high - low)


def _is_scale(row: Sequence[str]) -> bool:
    """Whether its numbers run as names do: 0, 1, 2, or years, or the wavelengths of a spectrum."""
    numbers = [n for n in map(number_in, row[:_MOST_COLUMNS]) if n is not None]
    steps = {round(second - first, 6) for first, second in pairwise(numbers)}
    if not steps or not (min(steps) > 0 or max(steps) < 0):
        return False
    is_even = len(steps) == 1 and (len(numbers) > 2 or list(row) == ["0", "1"])
    return is_even or len(numbers) > 6 or all(number in _YEARS for number in numbers)
