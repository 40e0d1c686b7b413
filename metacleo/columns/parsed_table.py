"""A training table after its one parsing. The checks ask it, and parse nothing themselves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.columns.detection.fit_units import fit_units
from metacleo.columns.kinds import Finding, as_given, given_kinds, quantities
from metacleo.columns.parsers import unreadable
from metacleo.columns.schema import Schema
from metacleo.columns.spellings import Spellings
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError, Notice
from metacleo.sources.frames import NUMERIC
from metacleo.sources.values.cells import Cells, cells_of


@dataclass(frozen=True)
class ParsedTable:
    frame: pd.DataFrame
    schema: Schema
    table: Table
    notices: list[Notice]
    findings: dict[str, Finding]  # of the columns that are not plain numbers
    styles: Mapping[str, str]

    def cells(self, name: str) -> Cells:
        finding = self.findings.get(name)
        return finding.cells if finding else cells_of(name, self.frame[name])

    def entity_codes(self, name: str) -> np.ndarray:
        """A code per row, equal for the spellings of one value. Each gap has its own."""
        cells, finding = self.cells(name), self.findings.get(name)
        keys = np.array(((finding and finding.spellings) or Spellings.of(cells)).keys, object)
        codes = pd.factorize(keys, sort=True)[0][cells.rows]
        gaps = (keys == "")[cells.rows]
        codes[gaps] = len(keys) + np.arange(gaps.sum())
        return np.unique(codes, return_inverse=True)[1]

    def times(self, name: str, kind: str | None = None) -> np.ndarray:
        """Each row's date in seconds, or its number; NaN for a gap. `kind` is the user's."""
        given = given_kinds({name: kind} if kind else None, [name]).get(name, ("", None))
        if self.frame[name].dtype.kind in NUMERIC and given[0] != "date":
            return self.frame[name].to_numpy(float, na_value=np.nan)
        cells, finding = self.cells(name), self.findings.get(name)
        readings = (finding and finding.readings) or as_given(cells, *given).readings
        if not (readings := readings or quantities(cells, fit_units(cells))):
            raise MetaCLEOError(
                f"Column {name!r} cannot order the rows: it needs dates or numbers."
            )
        style = given[1] or readings.shown_style or self.styles.get(readings.kind)
        if readings.strays.any():
            raise unreadable(cells, readings.strays, readings.kind)
        return readings.rows(style)
