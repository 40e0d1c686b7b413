"""A column as its distinct values in text form, so that each is parsed once whatever its type."""

import unicodedata
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

# A gap in any column.
GAPS = frozenset({"", "?", "n/a", "#n/a", "<na>", "nan", "nat", "null", "(null)", "\\n"})
# A gap among numbers or dates, but a value like any other among categories.
GAP_WORDS = frozenset(
    {"na", "n.a.", "none", "nil", "missing", "unknown", "(blank)", "not available", "."}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
ANY_GAP = GAPS | GAP_WORDS


@dataclass(frozen=True)
class Cells:
    name: str
    texts: list[str]  # trimmed, and empty for a gap; two may be equal
    rows: np.ndarray  # each row's place in `texts`
    spelled: np.ndarray  # whether each of `texts` was given as text, rather than as a number

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self.texts))

    def cite(self, wrong: np.ndarray) -> str:
        """Words that point at the first row whose text is marked in `wrong`."""
        row = int(np.argmax(wrong[self.rows]))
        return f"Column {self.name!r} has {self.texts[self.rows[row]][:80]!r} in row {row + 1}"


def cells_of(name: str, column: pd.Series | np.ndarray) -> Cells:
    if len(column) == 1:  # a served request, where hashing would cost more than all the rest
        rows, values = np.zeros(1, np.intp), list(column)
    else:
        try:
            rows, distinct = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # lists and dicts cannot be hashed
            rows, distinct = np.arange(len(column)), column
        values = distinct.tolist()
    spelled = np.array([isinstance(value, str) for value in values], bool)
    return Cells(name, [cell_text(value) for value in values], rows, spelled)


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


def fold(text: str) -> str:
    """`text` without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
