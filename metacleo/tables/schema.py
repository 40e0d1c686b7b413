"""What each column holds, decided once at fit time and applied to any rows later."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.tables.categories import category_keys
from metacleo.tables.cells import cells_of
from metacleo.tables.encoders import DateEncoder, Encoder, Features, NumberEncoder
from metacleo.tables.frames import dtype_kinds, locate
from metacleo.tables.identifiers import numbers_identify
from metacleo.tables.kinds import Finding, as_given, detect, find_readings, given_kinds
from metacleo.tables.learning import learn
from metacleo.tables.readings import STYLE_KEYS, common_style
from metacleo.tables.table import Table

_NUMERIC = "iuf"
_FEW_ROWS = 16  # up to here, one array of objects is quicker than a Series per column
_LEFT_OUT = {
    "identifier": "names each row and says nothing about new ones",
    "constant": "has the same value in every row",
}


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
            if dtypes[place] in _NUMERIC and self.kinds[name] == "number"
        ]
        few = frame.to_numpy(object) if len(frame) <= _FEW_ROWS else None
        block = _block(frame if few is None else few, [places[name] for name in plain])
        features: dict[str, Features] = dict(zip(plain, _as_features(block), strict=True))
        for name, place in places.items():
            if name not in features:
                column = frame.iloc[:, place] if few is None else few[:, place]
                features[name] = self.encoders[name].encode(cells_of(name, column))
        return self._table(features, len(frame))

    def _places(self, frame: pd.DataFrame) -> dict[str, int]:
        given = [str(name) for name in frame.columns.tolist()]
        found = dict(zip(self.encoders, locate(self.columns, given), strict=True))
        places = {name: place for name, place in found.items() if place is not None}
        if not places and given == [str(place) for place in range(len(self.kinds))]:
            return {name: place for place, name in enumerate(self.kinds) if name in found}
        if missing := [repr(name) for name in found if name not in places]:
            raise MetaCLEOError(f"Columns that the model needs are missing: {', '.join(missing)}.")
        return places

    def _table(self, features: Mapping[str, Features], rows: int) -> Table:
        numbers, codes = [np.empty((0, rows))], [np.empty((0, rows), np.int32)]
        number_sources: list[str] = []
        levels = {}
        for name, encoder in self.encoders.items():
            own_numbers, own_codes = features[name]
            if own_numbers is not None:
                numbers.append(own_numbers.T)
                number_sources += [name] * own_numbers.shape[1]
            if own_codes is not None:
                codes.append(own_codes[None])
                levels[name] = max(1, encoder.vocabulary.size)  # type: ignore[union-attr]
        joined = np.concatenate(numbers).T
        joined[np.isinf(joined)] = np.nan
        return Table(
            joined,
            np.concatenate(codes).T,
            tuple(levels.values()),
            tuple(number_sources),
            tuple(levels),
        )


def _block(source: pd.DataFrame | np.ndarray, places: list[int]) -> np.ndarray:
    if isinstance(source, pd.DataFrame):
        part = source if places == list(range(source.shape[1])) else source.iloc[:, places]
        return part.to_numpy(float, na_value=np.nan)
    return np.where(pd.isna(source[:, places]), np.nan, source[:, places]).astype(float)


def _as_features(block: np.ndarray) -> list[Features]:
    return [(column, None) for column in block.T[:, :, None]]


def infer_schema(
    frame: pd.DataFrame, column_kinds: Mapping[str, str] | None = None
) -> tuple[Schema, Table, list[Notice]]:
    """The schema of `frame` (from `as_frame`), its features, and what a user should know."""
    names = frame.columns.tolist()
    given = given_kinds(column_kinds, names)
    numeric = [place for place, kind in enumerate(dtype_kinds(frame)) if kind in _NUMERIC]
    plain = [p for p in numeric if given.get(names[p], ("number",))[0] == "number"]
    block = _block(frame, plain)
    kinds = _numeric_kinds([names[place] for place in plain], block)
    features = dict(zip(kinds, _as_features(block), strict=True))
    findings = {
        name: _find(frame[name], given.get(name), bool(numeric))
        for name in names
        if name not in kinds
    }
    kinds |= {name: finding.kind for name, finding in findings.items()}
    kinds = {name: given[name][0] if name in given else kinds[name] for name in names}
    notices = _left_out(kinds, given)
    if set(kinds.values()) == {"constant"}:  # a model needs a column, if only to learn the shares
        kinds[names[0]] = "category"
        findings[names[0]] = _find(frame[names[0]], ("category", None), True)
    styles = {kind: _table_style(frame, findings.values(), kind) for kind in STYLE_KEYS}
    encoders: dict[str, Encoder] = {}
    plain_encoder = NumberEncoder(styles["number"])
    for name in (name for name in names if kinds[name] not in _LEFT_OUT):
        encoders[name] = plain_encoder
        if name in findings:
            learned = learn(findings[name], styles.get(kinds[name]))
            encoders[name], features[name] = learned.encoder, learned.features
            notices += learned.notices
    schema = Schema(kinds, encoders)
    return schema, schema._table(features, len(frame)), notices


def _find(column: pd.Series, given: tuple[str, str | None] | None, typed: bool) -> Finding:
    cells = cells_of(str(column.name), column)
    if given:
        return as_given(cells, *given)
    return detect(cells, isinstance(column.dtype, pd.CategoricalDtype), typed)


def _numeric_kinds(names: list[str], block: np.ndarray) -> dict[str, str]:
    constant = (block.min(axis=0) == block.max(axis=0)) | ~np.isfinite(block).any(axis=0)
    kinds = {}
    for name, same, values in zip(names, constant.tolist(), block.T, strict=True):
        kinds[name] = (
            "constant" if same else "identifier" if numbers_identify(name, values) else "number"
        )
    return kinds


def _table_style(frame: pd.DataFrame, findings: Collection[Finding], kind: str) -> str | None:
    shown = [
        found.readings.shown_style for found in findings if found.readings and found.kind == kind
    ]
    return common_style([frame.attrs.get(STYLE_KEYS[kind]), *shown])


def _left_out(kinds: Mapping[str, str], given: Collection[str]) -> list[Notice]:
    notices = []
    for kind, reason in _LEFT_OUT.items():
        names = [name for name in kinds if kinds[name] == kind and name not in given]
        way_back = " To use it, set its kind in column_kinds." if kind == "identifier" else ""
        if len(names) > 5:
            listed = ", ".join(map(repr, names[:5]))
            message = f"{len(names):,} columns are left out, as each {reason}: {listed} and more."
            notices.append(notice(kind, message))
        else:
            notices += [
                notice(kind, f"Column {name!r} is left out: it {reason}.{way_back}", name)
                for name in names
            ]
    return notices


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
    if series.dtype.kind in _NUMERIC and given[0] != "date":
        return series.to_numpy(float, na_value=np.nan)
    cells = cells_of(name, series)
    readings = as_given(cells, *given).readings or find_readings(cells)
    if readings is None:
        raise MetaCLEOError(f"Column {name!r} cannot order the rows: it needs dates or numbers.")
    style = given[1] or readings.shown_style or series.attrs.get(STYLE_KEYS[readings.kind])
    readings.rows(style)
    return (DateEncoder if readings.kind == "date" else NumberEncoder)(style).values(cells)
