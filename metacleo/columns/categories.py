"""Which values are the same category, and the code of each."""

import re
import string
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from metacleo.columns.table import MISSING
from metacleo.sources.values.cells import GAP_WORDS, Cells, fold, number_text, tidy
from metacleo.sources.values.dates import read_date
from metacleo.sources.values.numerals import read_number

_MAY_BE_QUANTITY = re.compile(r"[\W\d]|[A-Z]{1,2}\$|[A-Za-z]{3}.{0,40}\d")  # 5, US$5, Jan 5
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_EXACT = "\1"  # starts the key of a value that only its own spelling stands for
_BOOLEANS = {"true": "1", "false": "0"}
TRUTHS = dict.fromkeys(("1", "yes", "y", "t"), "1") | dict.fromkeys(("0", "no", "n", "f"), "0")


def category_key(text: str) -> str:
    """The same for all that may spell one value: "1.0" and "1", "TRUE" and "true"."""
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


def exact_key(text: str) -> str:
    return _EXACT + text


def ascii_lower(text: str) -> str:
    """All that an exported graph can do to a text's case on every system."""
    return text.translate(_ASCII_LOWER)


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
    exact: dict[str, int] = field(default_factory=dict)  # by text, where values differ only in it

    @classmethod
    def of(cls, keys: list[str], aliases: Mapping[str, int] | None = None) -> Self:
        exact = {key[1:]: code for code, key in enumerate(keys) if key.startswith(_EXACT)}
        codes = {key: code for code, key in enumerate(keys) if not key.startswith(_EXACT)}
        others = {unpadded(key): code for key, code in reversed(codes.items())}
        if all(key in TRUTHS for key in keys):
            truths = {TRUTHS[key]: code for key, code in codes.items()}
            others |= {word: truths[truth] for word, truth in TRUTHS.items() if truth in truths}
        return cls({**(aliases or {}), **others, **codes}, len(keys), exact=exact)

    @classmethod
    def of_texts(cls, texts: list[str], aliases: Mapping[str, int] | None = None) -> Self:
        """Each text is a category of its own, and its place is its code."""
        pairs = [(text, category_key(text)) for text in texts]
        alike = Counter(unpadded(key) for _, key in pairs)
        keys = [exact_key(text) if alike[unpadded(key)] > 1 else key for text, key in pairs]
        spellings = {text: code for code, text in enumerate(texts) if text != keys[code]}
        return replace(cls.of(keys, aliases), spellings=spellings)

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
            text: vocabulary.codes[key]
            for text, key in pairs
            if key and key in vocabulary.codes and ascii_lower(text) != key
        }
        return replace(vocabulary, spellings=unusual)

    def only(self, kept: Container[int]) -> Self:
        """Without the names of other codes."""
        codes, spellings, exact = (
            {key: code for key, code in names.items() if code in kept}
            for names in (self.codes, self.spellings, self.exact)
        )
        return replace(self, codes=codes, spellings=spellings, exact=exact)

    def commonest(self, count: int) -> Self:
        """With one shared code for all categories but the first `count`."""
        return replace(self.only(range(count)), size=count + 1, rare=count)

    def encode(self, cells: Cells) -> np.ndarray:
        return self.look_up(cells.texts, self.rare)[cells.rows]

    def look_up(self, texts: list[str], unknown: int = MISSING) -> np.ndarray:
        def code(text: str) -> int:
            for spelling in (text, tidy(text)) if self.exact else ():
                if spelling in self.exact:
                    return self.exact[spelling]
            key = category_key(text)
            return self.codes.get(key, self.codes.get(unpadded(key), unknown if key else MISSING))

        return np.array([code(text) for text in texts], np.int32)


def unpadded(key: str) -> str:
    return (key.lstrip("0") or "0") if key.isdigit() else key
