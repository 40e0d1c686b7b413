"""A result of any size, which waits in a temporary file until all of it is known."""

import pickle
import weakref
from collections.abc import Collection, Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile

import pandas as pd
import pyarrow as pa

from metacleo.errors import MetaCLEOError
from metacleo.sources.frames import NUMERIC, find_column
from metacleo.sources.joining import stacked
from metacleo.sources.source_table import SourceTable
from metacleo.sources.writing import as_text

_BYTES_IN_MEMORY = 2**23
_NUMBER_TYPES = (pa.int64(), pa.float64())


def with_kept(result: pd.DataFrame, table: SourceTable, keep: Collection[str]) -> SourceTable:
    """The table's columns `keep`, as they came, and then the `result` of its rows."""
    kept = list(dict.fromkeys(find_column(name, table.frame.columns) for name in keep))
    if clashing := set(kept) & set(result.columns):
        raise MetaCLEOError(f"Cannot keep {min(clashing)!r}: the output has such a column.")
    frame = pd.concat([table.as_written(kept)[kept], result], axis=1)
    return SourceTable(frame, written={n: table.written[n] for n in kept if n in table.written})


class Spool:
    """Gives its parts back as often as asked, all with the names and types of the whole table.

    The index counts the rows of all parts.
    """

    def __init__(self) -> None:
        self.rows = 0
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self._columns: dict[str, _ColumnType] = {}

    def add(self, part: SourceTable) -> None:
        self._columns = self._columns or {name: _ColumnType() for name in part.frame}
        for kind, (name, values) in zip(self._columns.values(), part.frame.items(), strict=True):
            kind.learn(values, is_written=name in part.written)
        index = pd.RangeIndex(self.rows, self.rows + len(part.frame))
        try:
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(part.frame.set_axis(index), self._file)
        except OSError as error:
            raise MetaCLEOError(
                f"Cannot keep the results in a temporary file: {error.strerror}. Set TMPDIR to a "
                "folder with more room."
            ) from None
        self.rows = index.stop

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for start in self._starts:
            self._file.seek(start)
            part = pickle.load(self._file)  # no other process can open the file
            pairs = zip(self._columns.items(), part.items(), strict=True)
            yield pd.DataFrame({name: kind.given(values) for (name, kind), (_, values) in pairs})


class _ColumnType:
    def __init__(self) -> None:
        self._examples: list[pd.Series] = []  # a value and a gap, in the type of all parts so far
        self._kinds: set[str] = set()  # of the parts that have values
        self._is_written = False  # whether some part has it as a file's text
        self._number_types = list(_NUMBER_TYPES)  # that would be written with the very same text

    def learn(self, values: pd.Series, is_written: bool) -> None:
        both = stacked([*self._examples, values[~values.isna().duplicated()]])
        self._examples = [both[~both.isna().duplicated()]]
        kind = "number" if values.dtype.kind in NUMERIC else values.dtype.kind
        self._kinds |= {kind} if values.notna().any() else set()
        self._is_written |= is_written
        possible = self._number_types if is_written or kind == "number" else []
        self._number_types = [one for one in possible if _fits(values, one)]

    def given(self, values: pd.Series) -> pd.Series:
        (examples,) = self._examples
        if self._is_written and self._number_types:
            gapped = {pa.int64(): pd.Int64Dtype()} if examples.hasnans else {}
            numbers = pa.array(values).cast(self._number_types[0])
            return numbers.to_pandas(types_mapper=gapped.get).set_axis(values.index)
        if len(self._kinds) > 1:
            return values.astype(object).map(as_text, na_action="ignore").astype("str")
        if values.dtype == examples.dtype:
            return values
        return stacked([examples, values])[len(examples) :].set_axis(values.index)


def _fits(values: pd.Series, number_type: pa.DataType) -> bool:
    given = pa.array(values)
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return given.cast(number_type).cast(given.type).equals(given)
    return False
