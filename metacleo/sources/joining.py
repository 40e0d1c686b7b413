"""Several files, or the parts of a query, as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from metacleo.errors import MetaCLEOError, listed
from metacleo.sources.frames import NUMERIC, locate
from metacleo.sources.limits import check_shape
from metacleo.sources.source_table import SourceTable
from metacleo.sources.writing import as_text


def joined_files(tables: Mapping[str, SourceTable]) -> SourceTable:
    """The columns are matched by name. One that a file lacks is blank in its rows.

    Each of the notes names its file.
    """
    (first_name, first), *others = tables.items()
    notes = [f"{source}: {note}" for source, table in tables.items() for note in table.notes]
    if not others:
        return replace(first, notes=tuple(notes))
    names, parts = list(first.frame), []
    for source, table in tables.items():
        own = list(table.frame)
        places = zip(names, locate(names, own), strict=True)
        spelling = {own[place]: name for name, place in places if place is not None}
        if 2 * len(spelling) <= max(len(own), len(first.frame.columns)):
            raise MetaCLEOError(
                f"{source} is not the same table as {first_name}: its columns are {listed(own)}."
            )
        names += [name for name in own if name not in spelling]
        written = {spelling.get(name, name): text for name, text in table.written.items()}
        parts.append(replace(table, frame=table.frame.rename(columns=spelling), written=written))
    notes += [
        f"{source} has no column {listed(absent)}, which is blank in its rows."
        for source, part in zip(tables, parts, strict=True)
        if (absent := [name for name in names if name not in part.frame])
    ]
    return replace(joined(parts), notes=tuple(notes))


def joined(parts: Sequence[SourceTable]) -> SourceTable:
    if len(parts) == 1:
        return parts[0]
    names = list(dict.fromkeys(name for part in parts for name in part.frame))
    check_shape(sum(len(part.frame) for part in parts), len(names))
    types = [set(zip(part.column_names, part.frame.dtypes, strict=True)) for part in parts]
    alike = [name for name, _ in set.intersection(*types)]  # these are joined at once, for speed
    frame = pd.concat([part.frame[alike] for part in parts], ignore_index=True)
    columns = {name: frame[name] if name in frame else _column(name, parts) for name in names}
    styles = {kind: style for part in parts for kind, style in part.styles.items()}
    agreed = {k: s for k, s in styles.items() if all(p.styles.get(k, s) == s for p in parts)}
    texts = [name for name in names if any(name in part.written for part in parts)]
    written = {name: _written(name, parts) for name in texts}
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    frame = pd.DataFrame(columns, copy=False)
    return replace(parts[0], frame=frame, styles=agreed, written=written, notes=notes)


def stacked(columns: Sequence[pd.Series]) -> pd.Series:
    """One below the other. A part that is all blank does not affect the type."""
    starts = pd.Series([0, *map(len, columns)]).cumsum().tolist()
    filled = [
        column.set_axis(pd.RangeIndex(start, start + len(column)))
        for start, column in zip(starts, columns, strict=False)
        if column.notna().any()
    ]
    if not filled:
        return pd.concat(columns, ignore_index=True)
    if any(column.dtype.kind == "f" for column in filled):
        filled = [one.astype(float) if one.dtype.kind in NUMERIC else one for one in filled]
    whole = pd.concat(filled)
    if len(whole) < starts[-1] and whole.dtype.kind in "iub":
        whole = whole.convert_dtypes()  # to a type that has gaps
    return whole.reindex(pd.RangeIndex(starts[-1]))


def _column(name: str, parts: Sequence[SourceTable]) -> pd.Series:
    """Text if the parts disagree about its type, as when only one file has the code 007."""
    columns = [_of_part(name, part) for part in parts]
    kinds = {
        "number" if column.dtype.kind in NUMERIC else column.dtype.kind
        for column in columns
        if column.notna().any()
    }
    if len(kinds) <= 1:
        return stacked(columns)
    texts = [
        column if column.dtype.kind == "O" else _texts(name, part).to_pandas().where(column.notna())
        for column, part in zip(columns, parts, strict=True)
    ]
    return stacked(texts)


def _of_part(name: str, part: SourceTable) -> pd.Series:
    if name in part.frame:
        return part.frame[name].reset_index(drop=True)
    return pd.Series(float("nan"), pd.RangeIndex(len(part.frame)))


def _texts(name: str, part: SourceTable) -> pa.ChunkedArray:
    if name in part.written:
        return part.written[name].cast(pa.large_string())
    cells = _of_part(name, part).astype(object).map(as_text, na_action="ignore").astype(object)
    return pa.chunked_array([pa.array(cells, pa.large_string(), from_pandas=True)])


def _written(name: str, parts: Sequence[SourceTable]) -> pa.ChunkedArray:
    chunks = [chunk for part in parts for chunk in _texts(name, part).chunks]
    return pa.chunked_array(chunks, pa.large_string())
