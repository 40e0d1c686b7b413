"""A column as its distinct values in text form, so that each is parsed once whatever its type."""

import unicodedata
from dataclasses import dataclass
from datetime import date, time, timedelta, tzinfo
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic_core import to_json

# A gap in any column.
GAPS = frozenset({"", "?", "n/a", "#n/a", "<na>", "nan", "nat", "null", "(null)", "\\n"})
# A gap among numbers or dates, but a value like any other among categories.
GAP_WORDS = frozenset(
    {"na", "n.a.", "none", "nil", "missing", "unknown", "(blank)", "not available", "."}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
ANY_GAP = GAPS | GAP_WORDS
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_CURLY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b\ufeff")


@dataclass(frozen=True)
class Cells:
    name: str
    texts: list[str]  # trimmed, and empty for a gap; two may be equal
    rows: np.ndarray  # each row's place in `texts`
    spelled: np.ndarray  # whether each of `texts` was given as text, rather than as a number
    index: pd.Index | None = None  # keeps a row's number when others were dropped
    seconds: np.ndarray | None = None  # of each text since 1970, if the dtype is one of dates
    zone: tzinfo | None = None  # of that dtype

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self.texts))

    def cite(self, wrong: np.ndarray) -> str:
        """Words that point at the first row whose text is marked in `wrong`."""
        row = int(np.argmax(wrong[self.rows]))
        text = self.texts[self.rows[row]]
        if self.index is not None and self.index.dtype.kind == "i":
            row = self.index[row]
        return f"Column {self.name!r} has {text[:80]!r} in row {row + 1}"


def cells_of(
    name: str, column: pd.Series | np.ndarray, index: pd.Index | None = None, version: int = 2
) -> Cells:
    """To a parser of `version` 1, a list is whatever `str` makes of it."""
    if isinstance(column, pd.Series):
        index = column.index
        if column.dtype.kind == "M":
            return _date_cells(name, column)
    if len(column) == 1:  # a served request, where hashing would cost more than all the rest
        rows, values = np.zeros(1, np.intp), list(column)
    else:
        try:
            rows, distinct = pd.factorize(column, use_na_sentinel=False)
        except TypeError, NotImplementedError:  # lists and dicts cannot be hashed
            hashable = [v if isinstance(v, str | Number) else _text(v, version) for v in column]
            rows, distinct = pd.factorize(np.fromiter(hashable, object), use_na_sentinel=False)
        values = distinct.tolist()
    spelled = np.array([isinstance(value, str) for value in values], bool)
    return Cells(name, [_text(value, version) for value in values], rows, spelled, index)


def _text(value: Any, version: int) -> str:
    """A list is written in JSON, since numpy's own text is rounded and cut short."""
    if version == 1 or not isinstance(value, _LISTS):
        return cell_text(value)
    items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
    return to_json(items, fallback=_plain_item, bytes_mode="hex").decode()


def _plain_item(item: Any) -> Any:
    return item.tolist() if isinstance(item, np.ndarray | np.generic) else cell_text(item)


def _date_cells(name: str, column: pd.Series) -> Cells:
    rows, moments = pd.factorize(column.to_numpy("datetime64[us]"), use_na_sentinel=False)
    texts = pa.array(moments).cast(pa.string()).fill_null("").to_pylist()
    seconds = np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / 1e6)
    zone = getattr(column.dtype, "tz", None)
    return Cells(name, texts, rows, np.zeros(len(texts), bool), column.index, seconds, zone)


def cell_text(value: Any) -> str:
    """One spelling for a value, so that 1, 1.0 and "1" are the same."""
    if isinstance(value, str):
        text = value.strip()
        return "" if len(text) < 7 and text.lower() in GAPS else text
    if isinstance(value, float | np.floating):
        return number_text(float(value))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return number_text(value.total_seconds())
    if isinstance(value, bytes):
        return cell_text(value.decode(errors="replace"))
    return str(value)


def number_text(number: float) -> str:
    if number != number:
        return ""
    return str(int(number)) if number.is_integer() and abs(number) < 1e18 else repr(number)


def tidy(text: str) -> str:
    """`text` without differences of spacing, typography or Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_CURLY)
    return " ".join(text.split())


def fold(text: str) -> str:
    """`text` without those differences, or any of case."""
    return tidy(text).casefold()
