"""What each column holds, decided once at fit time and applied to any rows later."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from metacleo.autologging import without_autologging
from metacleo.columns.categories import category_keys
from metacleo.columns.inference import infer
from metacleo.columns.kinds import as_given, given_kinds
from metacleo.columns.parsers import DateEncoder, Encoder, Features, NumberEncoder, plain_features
from metacleo.columns.table import Table
from metacleo.errors import MetaCLEOError, Notice
from metacleo.sources.frames import NUMERIC, dtype_kinds, locate, number_block
from metacleo.sources.values.ambiguous_values import STYLE_KEYS, find_readings
from metacleo.sources.values.cells import cells_of

_FEW_ROWS = 16  # up to here, one array of objects is quicker than a Series per column


@dataclass(frozen=True)
class Schema:
    kinds: dict[str, str]  # of every column that was given
    encoders: dict[str, Encoder]  # of the columns in use

    @property
    def columns(self) -> list[str]:
        """The columns that `parse` needs."""
        return list(self.encoders)

    def without(self, names: Collection[str]) -> Self:
        dropped = set(names)
        kept = {name: encoder for name, encoder in self.encoders.items() if name not in dropped}
        return replace(self, encoders=kept)

    def example(self) -> pd.DataFrame:
        """One made-up row, which shows nothing of the training data."""
        made_up = {"number": 0.0, "date": "2000-01-31"}
        return pd.DataFrame([{name: made_up.get(self.kinds[name], "a") for name in self.encoders}])

    def parse(self, frame: pd.DataFrame) -> Table:
        """The features of `frame`, whose columns are matched by name."""
        places, dtypes = self._places(frame), dtype_kinds(frame)
        plain = [
            name
            for name, place in places.items()
            if dtypes[place] in NUMERIC and self.kinds[name] == "number"
        ]
        few = frame.to_numpy(object) if len(frame) <= _FEW_ROWS else None
        block = number_block(frame if few is None else few, [places[name] for name in plain])
        features = plain_features(plain, block)
        for name, place in places.items():
            if name not in features:
                column = frame.iloc[:, place] if few is None else few[:, place]
                features[name] = self.encoders[name].encode(cells_of(name, column, frame.index))
        return _joined(self.encoders, features, len(frame))

    def _places(self, frame: pd.DataFrame) -> dict[str, int]:
        given = [str(name) for name in frame.columns.tolist()]
        found = dict(zip(self.encoders, locate(self.columns, given), strict=True))
        places = {name: place for name, place in found.items() if place is not None}
        if not places and given == [str(place) for place in range(len(self.kinds))]:
            return {name: place for place, name in enumerate(self.kinds) if name in found}
        if missing := [repr(name) for name in found if name not in places]:
            raise MetaCLEOError(f"Columns that the model needs are missing: {', '.join(missing)}.")
        return places


@without_autologging()
def infer_schema(
    frame: pd.DataFrame, column_kinds: Mapping[str, str] | None = None
) -> tuple[Schema, Table, list[Notice]]:
    """The schema of `frame` (from `as_frame`), its features, and what a user should know."""
    found = infer(frame, column_kinds)
    table = _joined(found.encoders, found.features, len(frame))
    return Schema(found.kinds, found.encoders), table, found.notices


def _joined(encoders: Mapping[str, Encoder], features: Mapping[str, Features], rows: int) -> Table:
    numbers, codes = [np.empty((0, rows))], [np.empty((0, rows), np.int32)]
    sources: list[str] = []
    levels = {}
    for name, encoder in encoders.items():
        own_numbers, own_codes = features[name]
        if own_numbers is not None:
            numbers.append(own_numbers.T)
            sources += [name] * own_numbers.shape[1]
        if own_codes is not None and encoder.vocabulary:
            codes.append(own_codes[None])
            levels[name] = max(1, encoder.vocabulary.size)
    joined = np.concatenate(numbers).T
    joined[np.isinf(joined)] = np.nan
    return Table(
        joined, np.concatenate(codes).T, tuple(levels.values()), tuple(sources), tuple(levels)
    )


def entity_codes(series: pd.Series) -> np.ndarray:
    """A code per row, equal for values that differ only in spelling. Each gap has its own."""
    cells = cells_of(str(series.name), series)
    keys = np.array(category_keys(cells), object)
    codes = pd.factorize(keys, sort=True)[0][cells.rows]
    gaps = (keys == "")[cells.rows]
    codes[gaps] = len(keys) + np.arange(gaps.sum())
    return np.unique(codes, return_inverse=True)[1]


def time_order(series: pd.Series, name: str, kind: str | None = None) -> np.ndarray:
    """Each row's date in seconds, or its number; NaN for a gap. `kind` is from `column_kinds`."""
    given = given_kinds({name: kind} if kind else None, [name]).get(name, ("", None))
    if series.dtype.kind in NUMERIC and given[0] != "date":
        return series.to_numpy(float, na_value=np.nan)
    cells = cells_of(name, series)
    readings = as_given(cells, *given).readings or find_readings(cells)
    if readings is None:
        raise MetaCLEOError(f"Column {name!r} cannot order the rows: it needs dates or numbers.")
    style = given[1] or readings.shown_style or series.attrs.get(STYLE_KEYS[readings.kind])
    readings.rows(style)  # an ambiguity is reported with the option that settles it at fit time
    return (DateEncoder if readings.kind == "date" else NumberEncoder)(style).values(cells)
