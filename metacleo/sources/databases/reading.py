"""The rows of a table or a query, part by part. Reading changes nothing in the database."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sqlalchemy import Connection, CursorResult, column, inspect, select, table, text

from metacleo.errors import MetaCLEOError, listed, unknown_name
from metacleo.sources.databases.address import Address
from metacleo.sources.frames import EXACT_FLOATS, unique_names
from metacleo.sources.source_table import SourceTable

_PART_CELLS = 500_000
_FETCHED_ROWS = 5000


def database_parts(source: str, name: str | None, query: str | None) -> Iterator[SourceTable]:
    """At least one part, which may be empty."""
    address = Address.of(source).with_table(name)
    if name and query:
        raise MetaCLEOError("Give --table or --query, and not both.")
    if address.file and not address.file.is_file():
        raise MetaCLEOError(f"There is no SQLite file {str(address.file)!r}.")
    with address.connected() as connection:
        rows = _selected(_read_only(connection), address, query)
        names, count = unique_names(rows.keys()), 0
        title = address.table or f"query of {str(address.url.database).rpartition('/')[2]}"
        while (part := rows.fetchmany(max(1, _PART_CELLS // len(names)))) or not count:
            count += len(part)
            columns = map(_typed, zip(*part, strict=True) if part else [()] * len(names))
            yield SourceTable(pd.DataFrame(dict(zip(names, columns, strict=True))), name=title)
            if not part:
                return


def _read_only(connection: Connection) -> Connection:
    """Other databases only roll back."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("pragma query_only = on")
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("set transaction read only")
    return connection


def _selected(connection: Connection, address: Address, query: str | None) -> CursorResult[Any]:
    streaming = {"stream_results": True, "max_row_buffer": _FETCHED_ROWS}
    if query and not address.table:
        as_typed = streaming | {"no_parameters": True}  # or `%` and `:` would need escaping
        rows = connection.exec_driver_sql(query.strip().rstrip(";"), execution_options=as_typed)
        if not rows.returns_rows:
            raise MetaCLEOError("The query must be one that gives rows, such as a SELECT.")
        return rows
    inspector = inspect(connection)
    schema, name = address.schema_and_name(connection)
    if not (address.table and inspector.has_table(name, schema)):
        known = inspector.get_table_names(schema) + inspector.get_view_names(schema)
        if address.table:
            raise unknown_name("table", name, known)
        found = f" It has {listed(sorted(known))}." if known else ""
        raise MetaCLEOError(f"Say what to read from the database with --table or --query.{found}")
    # Without an order, a second reading might give other folds and another digest.
    key = inspector.get_pk_constraint(name, schema)["constrained_columns"]
    statement = select(text("*")).select_from(table(name, schema=schema))
    return connection.execute(statement.order_by(*map(column, key)), execution_options=streaming)


def _typed(cells: Sequence[Any]) -> pd.Series:
    """A driver's Python values, with the type that a Parquet file would give them."""
    values = pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)
    kind, has_gaps = infer_dtype(values, skipna=True), values.hasnans
    if kind == "empty":
        return pd.Series(np.nan, values.index)
    if kind == "integer" and values.dropna().abs().max() < 2**63:
        return values.astype("Int64" if has_gaps else "int64")
    if kind == "boolean":
        return values.astype("boolean" if has_gaps else "bool")
    if kind == "decimal":
        return _of_decimals(values)
    if kind in ("floating", "mixed-integer-float"):
        return values.astype(float)
    if kind in ("datetime", "date", "timedelta"):
        # Python's own dates stay where pandas has no type for them, as with several zones.
        return values.infer_objects()
    return values.map(_plain, na_action="ignore").infer_objects()


def _of_decimals(values: pd.Series) -> pd.Series:
    """Whole numbers stay exact, since they may be ids."""
    known = values.dropna()
    if all(number.as_tuple().exponent == 0 for number in known):
        return _typed([None if pd.isna(number) else int(number) for number in values])
    numbers = values.astype(float)
    is_too_long = (np.isfinite(numbers) & (numbers.abs() >= EXACT_FLOATS)).any()
    return values.map(str, na_action="ignore") if is_too_long else numbers


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [float(one) if isinstance(one, Decimal) else one for one in value]
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return value if isinstance(value, dict) else str(value)
