"""The columns that a user named in the options group, time, drop, trust and column_kinds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from metacleo.checks.time.time_columns import TimeColumn
from metacleo.columns.parsed_table import ParsedTable
from metacleo.errors import MetaCLEOError
from metacleo.options import AUTO
from metacleo.sources.frames import NUMERIC, find_column
from metacleo.sources.values.dates import DAY


@dataclass(frozen=True)
class Roles:
    """The options that name columns, each name spelled as the table spells it."""

    group: str | None
    time: str | None
    finds_time: bool
    kinds: dict[str, str]
    drop: set[str]
    trust: set[str]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        group: str | None,
        time: str | None,
        kinds: Mapping[str, str] | None,
        drop: Sequence[str],
        trust: Sequence[str],
    ) -> Self:
        known = dict.fromkeys(frame.columns.tolist())

        def column(name: str) -> str:
            return name if name in known else find_column(name, known)

        is_named = time in known or str(time).lower() != "none"
        is_named &= time != AUTO
        roles = cls(
            None if group is None else column(group),
            column(time) if time and is_named else None,
            time == AUTO,
            {column(name): kind for name, kind in (kinds or {}).items()},
            set(map(column, drop)),
            set(map(column, trust)),
        )
        if both := sorted(roles.drop & roles.trust):
            raise MetaCLEOError(f"Column {both[0]!r} is in both --drop and --trust. Choose one.")
        if len(roles.left_out) == frame.shape[1]:
            raise MetaCLEOError("No column is left to learn from: each is dropped or is the group.")
        if roles.time and frame[roles.time].dtype.kind in NUMERIC:
            roles.kinds.setdefault(roles.time, "number")  # though it may look like a row counter
        return roles

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are no features, each with the kind to show for it."""
        return dict.fromkeys(self.drop, "dropped") | ({self.group: "group"} if self.group else {})

    @property
    def kinds_to_parse(self) -> dict[str, str]:
        """Left-out columns are parsed as identifiers, so an array's others keep their places."""
        return self.kinds | dict.fromkeys(self.left_out, "identifier")

    def entities(self, parsed: ParsedTable) -> np.ndarray | None:
        if self.group is None:
            return None
        codes = parsed.entity_codes(self.group)
        if not codes.any():
            raise MetaCLEOError(
                f"The group column {self.group!r} has the same value in every row, so no group "
                "would be left to test the model on."
            )
        return codes

    def time_column(self, parsed: ParsedTable) -> TimeColumn | None:
        if self.time is None:
            return None
        times = parsed.times(self.time, self.kinds.get(self.time))
        known = np.isfinite(times)
        if not known.any() or not np.ptp(times[known]):
            raise MetaCLEOError(
                f"The time column {self.time!r} needs at least two different dates or numbers, "
                "so that the model can be tested on later rows."
            )
        unit = DAY if parsed.schema.kinds[self.time] == "date" else 1
        return TimeColumn((self.time,), np.where(known, times / unit, np.nan), "date")
