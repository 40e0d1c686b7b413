"""Keeps the latest rows of a table, such as those of its last twelve months."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from metacleo.checks.time.time_columns import TimeColumn
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.options import Options
from metacleo.sampling.clock import Clock
from metacleo.sampling.survey import Rows
from metacleo.sources.examples import Examples
from metacleo.sources.frames import NUMERIC
from metacleo.sources.streaming.batch import Batch

_MONTHS, _DAYS = {"m": 1, "q": 3, "y": 12}, {"d": 1, "w": 7}
_CODED = {"%Y%m": (190_001, 210_012), "%Y%m%d": (19_000_101, 21_001_231)}


@dataclass(frozen=True)
class Window:
    """It ends at the latest labelled row, by the option `time` or else the `preferred` columns."""

    count: int
    unit: str  # empty for rows
    preferred: Sequence[str] = ()

    @classmethod
    def of(cls, text: str, preferred: Sequence[str] = ()) -> Self:
        parts = re.fullmatch(r"([1-9]\d{0,11}) ?([dwmqy]?)", str(text).strip().lower())
        if not parts:
            raise MetaCLEOError(
                f"{text!r} is no window. Give days, weeks, months, quarters or years, as in 90D, "
                "8W, 12M, 4Q or 2Y, or a number of rows."
            )
        return cls(int(parts[1]), parts[2], preferred)

    def __str__(self) -> str:
        return f"{self.count}{self.unit.upper()}"

    def of_table(self, examples: Examples, options: Options) -> tuple[Examples, Notice]:
        clock = self._chosen(Clock.all_in(examples, options, self.preferred))
        rows, is_labelled = len(examples.y), examples.y.notna().to_numpy()
        times = self._times(clock.parsed.frame, clock.column) if clock else np.zeros(rows)
        places, undated = np.arange(rows), int(np.isnan(times).sum())
        end = self._latest(times[is_labelled], places[is_labelled])
        kept = np.flatnonzero(self._holds(times, places, *end) & (is_labelled | bool(self.unit)))
        return examples.take(kept), self._notice(len(kept), rows, undated, clock)

    def of_parts(
        self, rows: Rows, pilot: Examples, options: Options
    ) -> tuple[Callable[[Batch], np.ndarray], Callable[[int], Notice]]:
        clock = self._chosen(Clock.all_in_few(pilot, options, self.preferred))

        def moments(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
            places = batch.start + np.arange(len(batch))
            if not clock:
                return np.zeros(len(batch)), places
            frame = batch.columns(clock.column.names)
            return self._times(frame, clock.in_other_rows(frame)), places

        end, count, undated = (np.empty(0), np.empty(0, int)), 0, 0
        for part in rows:
            (times, places), known = moments(part.batch), part.labels.notna().to_numpy()
            end = self._latest(np.r_[end[0], times[known]], np.r_[end[1], places[known]])
            count, undated = count + len(times), undated + int(np.isnan(times).sum())
        return (
            lambda batch: self._holds(*moments(batch), *end),
            lambda kept: self._notice(kept, count, undated, clock),
        )

    def _chosen(self, clocks: list[Clock]) -> Clock | None:
        for clock in clocks:
            has_months = len(clock.column.names) == 2 and self.unit in _MONTHS
            if not self.unit or has_months or clock.column.kind == "date":
                return clock
        if not self.unit:
            return None
        raise MetaCLEOError(
            f"The window {self} needs a column of dates, and none was found. Name it with --time, "
            "give the window as a number of rows, or name fewer files."
        )

    def _times(self, frame: pd.DataFrame, when: TimeColumn) -> np.ndarray:
        """Each row's day or calendar month as a count, or for a window of rows its time."""
        if not self.unit:
            return np.nan_to_num(when.values, nan=-np.inf)
        if len(when.names) == 2:
            return when.values
        dates = _dates(frame[when.names[0]], when.values)
        days = (dates - pd.Timestamp(0)).days
        return (days if self.unit in _DAYS else 12 * dates.year + dates.month).to_numpy(float)

    def _latest(self, times: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labelled rows that decide where the window begins, in order."""
        order = np.argsort(np.nan_to_num(times, nan=-np.inf), kind="stable")
        latest = order[-1:] if self.unit else order[-self.count :]
        return times[latest], places[latest]

    def _holds(
        self, times: np.ndarray, places: np.ndarray, latest: np.ndarray, their_places: np.ndarray
    ) -> np.ndarray:
        if not len(latest):
            raise MetaCLEOError("No row has a label: every one is blank or NaN.")
        if self.unit:
            return times > latest[0] - self.count * (_MONTHS | _DAYS)[self.unit]
        return (times > latest[0]) | ((times == latest[0]) & (places >= their_places[0]))

    def _notice(self, kept: int, rows: int, undated: int, clock: Clock | None) -> Notice:
        by = f"by {clock.column.title}" if clock else "in the order given"
        gaps = f" Rows without a date are left out: {undated:,}." if undated else ""
        return notice(
            "window", f"The window keeps the latest {kept:,} of {rows:,} rows, {by}.{gaps}"
        )


def _dates(column: pd.Series, days: np.ndarray) -> pd.DatetimeIndex:
    """Numbers such as 202401 are read again, since their `days` are only approximate."""
    for form, (low, high) in _CODED.items():
        if column.dtype.kind in NUMERIC and column.dropna().between(low, high).all():
            digits = column.round().astype("Int64").astype("string")
            return pd.DatetimeIndex(pd.to_datetime(digits, format=form, errors="coerce"))
    return pd.to_datetime(np.floor(days), unit="D")
