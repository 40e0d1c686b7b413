"""Which values are the same category, and the code of each."""

import re
import string
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from metacleo.columns.table import MISSING
from metacleo.sources.values.cells import GAP_WORDS, Cells, fold, number_text
from metacleo.sources.values.dates import read_date
from metacleo.sources.values.numerals import read_number

_MAY_BE_QUANTITY = re.compile(r"[\W\d]|[A-Z]{1,2}\$|[A-Za-z]{3}.{0,40}\d")  # 5, US$5, Jan 5
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_BOOLEANS = {"true": "1", "false": "0"}
TRUTHS = dict.fromkeys(("1", "yes", "y", "t"), "1") | dict.fromkeys(("0", "no", "n", "f"), "0")


def category_key(text: str) -> str:
    """The same text for every spelling of one value: "1.0" and "1", "TRUE" and "true"."""
    if text.isdigit():  # leading zeros and long ids stay exact
        return text
    if _MAY_BE_QUANTITY.match(text):
        for reading in read_number(text):
            if abs(reading) < 1e15:
                return number_text(reading)
        moments = {moment for moment in read_date(text)[:2] if moment == moment}
        if len(moments) == 1:
            return f"\0{moments.pop()}"
    folded = fold(text)
    return _BOOLEANS.get(folded, folded)


def ascii_lower(text: str) -> str:
    """All that an exported graph can do to a text's case on every system."""
    return text.translate(_ASCII_LOWER)


def category_keys(cells: Cells) -> list[str]:
    return [category_key(text) for text in cells.texts]


def key_counts(cells: Cells, keys: list[str]) -> Counter[str]:
    """How many rows each category has, gaps left out."""
    counts: Counter[str] = Counter()
    for key, count in zip(keys, cells.counts.tolist(), strict=True):
        if key:
            counts[key] += count
    return counts


@dataclass(frozen=True)
class Vocabulary:
    """Codes by key. It also knows what other programs make of a value: 7 of 007, True of yes."""

    codes: dict[str, int]
    size: int
    rare: int = MISSING  # the code of all other values, if some were too rare to be stored
    spellings: dict[str, int] = field(default_factory=dict)  # for an export, which has no keys

    @classmethod
    def of(cls, keys: list[str], aliases: Mapping[str, int] | None = None) -> Self:
        codes = {key: code for code, key in enumerate(keys)}
        others = {_unpadded(key): code for key, code in reversed(codes.items())}
        if all(key in TRUTHS for key in keys):
            truths = {TRUTHS[key]: code for key, code in codes.items()}
            others |= {word: truths[truth] for word, truth in TRUTHS.items() if truth in truths}
        return cls({**(aliases or {}), **others, **codes}, len(keys))

    @classmethod
    def learn(cls, cells: Cells, keys: list[str]) -> Self:
        """Commonest first, and ties by key, so that the order of rows does not matter."""
        counts = key_counts(cells, keys)
        ordered = sorted(counts, key=lambda key: (-counts[key], key))
        # Many readers turn NA and None into gaps. A column that had no other gaps gets them back.
        words = [code for code, key in enumerate(ordered) if key in GAP_WORDS]
        blanked = [code for code in words if ordered[code] in ("na", "none")] or words
        vocabulary = cls.of(ordered, {"": blanked[0]} if blanked and "" not in keys else None)
        pairs = zip(cells.texts, keys, strict=True)
        unusual = {
            text: vocabulary.codes[key] for text, key in pairs if key and ascii_lower(text) != key
        }
        return replace(vocabulary, spellings=unusual)

    def commonest(self, count: int) -> Self:
        """With one shared code for all categories but the first `count`."""
        codes, spellings = (
            {key: code for key, code in names.items() if code < count}
            for names in (self.codes, self.spellings)
        )
        return type(self)(codes, count + 1, count, spellings)

    def encode(self, cells: Cells, keys: list[str] | None = None) -> np.ndarray:
        keys = keys or category_keys(cells)
        codes = self.look_up(keys, self.rare)
        if self.rare != MISSING and "" not in self.codes:
            codes[[not key for key in keys]] = MISSING
        return codes[cells.rows]

    def look_up(self, keys: list[str], unknown: int = MISSING) -> np.ndarray:
        get = self.codes.get
        return np.array([get(key, get(_unpadded(key), unknown)) for key in keys], np.int32)


def _unpadded(key: str) -> str:
    return (key.lstrip("0") or "0") if key.isdigit() else key
