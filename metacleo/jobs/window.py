"""Keeps the latest rows of a table, such as those of its last twelve months."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from metacleo.checks.roles import Roles
from metacleo.checks.time_columns import TimeColumn, time_columns
from metacleo.columns.inference import parse_table
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.options import Options
from metacleo.sources.examples import Examples
from metacleo.sources.frames import NUMERIC, as_frame

_MONTHS, _DAYS = {"m": 1, "q": 3, "y": 12}, {"d": 1, "w": 7}
_CODED = {"%Y%m": (190_001, 210_012), "%Y%m%d": (19_000_101, 21_001_231)}


@dataclass(frozen=True)
class Window:
    count: int
    unit: str  # empty for rows

    @classmethod
    def of(cls, text: str) -> Self:
        parts = re.fullmatch(r"([1-9]\d{0,11}) ?([dwmqy]?)", str(text).strip().lower())
        if not parts:
            raise MetaCLEOError(
                f"{text!r} is no window. Give days, weeks, months, quarters or years, as in 90D, "
                "8W, 12M, 4Q or 2Y, or a number of rows."
            )
        return cls(int(parts[1]), parts[2])

    def __str__(self) -> str:
        return f"{self.count}{self.unit.upper()}"

    def latest(
        self, examples: Examples, options: Options, preferred: Sequence[str]
    ) -> tuple[Examples, Notice]:
        """It ends at the latest labelled row, by the option `time` or the `preferred` columns."""
        frame, is_labelled = as_frame(examples.X), examples.y.notna().to_numpy()
        found, gaps = _time_columns(frame, examples, options, preferred), ""
        if self.unit:
            when, steps = self._steps(frame, found)
            last = np.fmax.reduce(steps[is_labelled], initial=-np.inf)
            kept = np.flatnonzero(steps > last - self.count * (_MONTHS | _DAYS)[self.unit])
            if undated := np.isnan(steps).sum():
                gaps = f" Rows without a date are left out: {undated:,}."
            by = f"by {when.title}"
        else:
            order = np.argsort(found[0].filled, kind="stable") if found else np.arange(len(frame))
            kept = np.sort(order[is_labelled[order]][-self.count :])
            by = f"by {found[0].title}" if found else "in the order given"
        told = f"The window keeps the latest {len(kept):,} of {len(frame):,} rows, {by}.{gaps}"
        return examples.take(kept), notice("window", told)

    def _steps(self, frame: pd.DataFrame, found: list[TimeColumn]) -> tuple[TimeColumn, np.ndarray]:
        """Each row's day or calendar month, as a count."""
        for when in found:
            if len(when.names) == 2 and self.unit in _MONTHS:
                return when, when.values
            if when.kind == "date":
                dates = _dates(frame[when.names[0]], when.values)
                days = (dates - pd.Timestamp(0)).days
                steps = days if self.unit in _DAYS else 12 * dates.year + dates.month
                return when, steps.to_numpy(float)
        raise MetaCLEOError(
            f"The window {self} needs a column of dates, and none was found. Name it with --time, "
            "give the window as a number of rows, or name fewer files."
        )


def _time_columns(
    frame: pd.DataFrame, examples: Examples, options: Options, preferred: Sequence[str]
) -> list[TimeColumn]:
    """The likeliest first. A date's values are days."""
    roles = Roles.of(frame, None, options.time, options.column_kinds, (), ())
    parsed = parse_table(frame, roles.kinds, examples.styles)
    found = time_columns(parsed, exempt=())
    if named := roles.time:
        if same := [one for one in found if named in one.names]:
            return same
        times = parsed.times(named, roles.kinds.get(named))
        if parsed.schema.kinds[named] in ("date", "constant"):
            return [TimeColumn((named,), times / 86_400, "date")]
        return [TimeColumn((named,), times, "period")]
    found = [one for one in found if one.kind != "serial" or set(one.names) <= set(preferred)]
    return sorted(found, key=lambda one: not set(one.names) <= set(preferred))


def _dates(column: pd.Series, days: np.ndarray) -> pd.DatetimeIndex:
    """Of numbers such as 202401, the days are only about right."""
    for form, (low, high) in _CODED.items():
        if column.dtype.kind in NUMERIC and column.dropna().between(low, high).all():
            digits = column.round().astype("Int64").astype("string")
            return pd.DatetimeIndex(pd.to_datetime(digits, format=form, errors="coerce"))
    return pd.to_datetime(np.floor(days), unit="D")
