"""The columns that date a table's rows, and how to read them alike in each of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from metacleo.checks.roles import Roles
from metacleo.checks.time.time_columns import TimeColumn, time_columns
from metacleo.columns.detection.inference import parse_table
from metacleo.columns.parsed_table import ParsedTable
from metacleo.options import Options
from metacleo.sources.examples import Examples
from metacleo.sources.frames import NUMERIC, as_frame
from metacleo.sources.values.ambiguous_values import readings_of
from metacleo.sources.values.cells import cells_of
from metacleo.sources.values.dates import DAY

_ENOUGH_CELLS, _FEWEST_ROWS = 150_000, 200  # to find the columns by


@dataclass(frozen=True)
class Clock:
    """A time column of some rows, whose values are days if it holds dates."""

    column: TimeColumn
    parsed: ParsedTable

    @classmethod
    def all_in(cls, examples: Examples, options: Options, preferred: Sequence[str]) -> list[Self]:
        """The likeliest first: that of the option `time`, or else the `preferred` columns."""
        frame = as_frame(examples.X)
        roles = Roles.of(frame, None, options.time, options.column_kinds, (), ())
        parsed = parse_table(frame, roles.kinds, examples.styles)
        found = time_columns(parsed, exempt=())
        if named := roles.time:
            found = [one for one in found if named in one.names] or [_named(parsed, named, roles)]
        else:
            found = [one for one in found if one.kind != "serial" or set(one.names) <= {*preferred}]
            found.sort(key=lambda one: not set(one.names) <= set(preferred))
        return [cls(column, parsed) for column in found]

    @classmethod
    def all_in_few(
        cls, examples: Examples, options: Options, preferred: Sequence[str] = ()
    ) -> list[Self]:
        """By a few of the rows, from start to end."""
        rows, columns = examples.X.shape
        step = 1 + rows // max(_FEWEST_ROWS, _ENOUGH_CELLS // columns)
        return cls.all_in(examples.take(np.arange(0, rows, step)), options, preferred)

    def in_other_rows(self, frame: pd.DataFrame) -> TimeColumn:
        """A value that cannot be read is a gap."""
        *year, name = self.column.names
        known, values = self.column.values, self._numbers(frame[name])
        if year:
            years = pd.to_numeric(frame[year[0]], errors="coerce").to_numpy(float, na_value=np.nan)
            values = 12 * years + values
        elif self.parsed.frame[name].dtype.kind in NUMERIC and self.column.kind == "date":
            with np.errstate(all="ignore"):  # a Unix time counts seconds, or smaller units
                unit = np.nanmedian(self._numbers(self.parsed.frame[name]) / known)
            values = values / max(1, np.rint(unit))
        return replace(self.column, values=values)

    def _numbers(self, column: pd.Series) -> np.ndarray:
        if column.dtype.kind in NUMERIC:
            return column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind == "M":
            since = column.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")
            return since.dt.total_seconds().to_numpy() / DAY
        cells = cells_of(name := str(column.name), column)
        finding = self.parsed.findings.get(name)
        if like := finding and finding.readings:
            readings = readings_of(cells, like.kind, None, like.notation)
            values, _ = readings.settle(like.shown_style or self.parsed.styles.get(like.kind))
            return values[cells.rows] / (DAY if like.kind == "date" else 1)
        texts = pd.Series(cells.texts)
        if self.column.kind == "period" and finding:  # the names of months
            months = pd.Series((self.column.values - 1) % 12 + 1)
            texts = texts.map(
                months.groupby(np.take(finding.cells.texts, finding.cells.rows)).max()
            )
        elif self.column.kind == "serial":
            texts = texts.str.replace(r"^\D*", "", regex=True)
        return pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)[cells.rows]


def _named(parsed: ParsedTable, name: str, roles: Roles) -> TimeColumn:
    times = parsed.times(name, roles.kinds.get(name))
    if parsed.schema.kinds[name] in ("date", "constant"):
        return TimeColumn((name,), times / DAY, "date")
    return TimeColumn((name,), times, "period")
