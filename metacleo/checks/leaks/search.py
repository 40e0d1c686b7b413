"""What the searches for leaks share. A leak is a column that is known only once the label is."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metacleo.checks.leaks.presence import Presence
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice

SAMPLE_ROWS = 1_000
FEW_SUSPECTS = 10  # more may just mean that the task is easy

_OF_LEAK = (
    "It was probably recorded once the answer was known, so it is left out of the model and the "
    "score. If you will really have it before you know the answer, name it in --trust."
)
_OF_SUSPECT = (
    "That may be real, so it is kept. If it is only known once the answer is, the score is too "
    "good to be true: name it in --drop. If you will have it beforehand, name it in --trust."
)


class Verdict(NamedTuple):
    column: str
    is_certain: bool  # a leak, which is left out; else a suspect, which is kept
    reason: str

    def notice(self) -> Notice:
        advice = _OF_LEAK if self.is_certain else _OF_SUSPECT
        return notice("leak", f"Column {self.column!r} {self.reason}. {advice}", self.column)


@dataclass(frozen=True)
class LeakSearch:
    table: Table
    presence: Presence
    y: np.ndarray  # of all the table's rows
    rows: np.ndarray  # those to search, in random order
    trusted: Collection[str]

    def split(self, verdicts: Iterable[Verdict]) -> tuple[list[Verdict], list[Verdict]]:
        """The leaks and the suspects, with one verdict for each column that is not trusted."""
        first: dict[str, Verdict] = {}
        for verdict in sorted(verdicts, key=lambda verdict: not verdict.is_certain):
            if verdict.column not in self.trusted:
                first.setdefault(verdict.column, verdict)
        leaks = [verdict for verdict in first.values() if verdict.is_certain]
        return leaks, list(first.values())[len(leaks) :]
