"""Writing a table to a database in one transaction."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd
import sqlalchemy as sql
from pandas.api.types import infer_dtype
from sqlalchemy.exc import SQLAlchemyError

from metacleo.errors import MetaCLEOError, listed
from metacleo.sources.databases.address import Address
from metacleo.sources.writing import Parts, as_text

_PART_ROWS = 10_000
_ZONED = sql.DateTime(timezone=True)
_TYPES = {
    "boolean": sql.Boolean,
    "integer": sql.BigInteger,
    "floating": sql.Double,
    "date": sql.Date,
    "datetime": sql.DateTime,
    "datetime64": sql.DateTime,
}


def check_table(destination: str, if_exists: str | None, inputs: Iterable[Address] = ()) -> None:
    """Refuses, before any slow work, a table that could not be written."""
    address = Address.of(destination)
    if not address.table:
        raise MetaCLEOError("End the address with the table's name, as in sqlite:///my.db#scores.")
    if any(_identity(address) == _identity(source) for source in inputs):
        raise MetaCLEOError("It is an input, and would be overwritten.")
    if address.file and not address.file.exists() and address.file.parent.is_dir():
        return  # connecting would create it
    with address.connected() as connection:
        _existing(connection, address, if_exists)


def write_rows(parts: Parts, destination: str, if_exists: str | None) -> None:
    """`replace` deletes the old rows, so the table keeps its indexes, views and permissions."""
    address = Address.of(destination)
    with address.connected() as connection:
        if connection.dialect.name == "sqlite":  # its driver would commit a new table at once
            connection.exec_driver_sql("begin immediate")
        existing, table = _existing(connection, address, if_exists), _table(connection, address)
        for name, kind in (types := _types_of(parts)).items():
            table.append_column(sql.Column(name, kind))
        if existing is None:
            table.create(connection)
        elif absent := [name for name in types if name not in existing]:
            raise MetaCLEOError(f"The table has no column {listed(absent)}.")
        elif if_exists == "replace":
            connection.execute(table.delete())
        try:
            for part in parts:
                for start in range(0, len(part), _PART_ROWS):
                    connection.execute(
                        table.insert(), _rows(part[start : start + _PART_ROWS], table)
                    )
            connection.commit()
        except BaseException:
            with suppress(SQLAlchemyError):
                connection.rollback()
                if existing is None:  # MySQL and Oracle cannot roll a new table back
                    table.drop(connection, checkfirst=True)
            raise


def _identity(address: Address) -> tuple[Any, ...]:
    url = address.url
    return address.table, address.file.resolve() if address.file else (url.host, url.database)


def _table(connection: sql.Connection, address: Address) -> sql.Table:
    schema, name = address.schema_and_name(connection)
    return sql.Table(name, sql.MetaData(), schema=schema)


def _existing(
    connection: sql.Connection, address: Address, if_exists: str | None
) -> list[str] | None:
    """The columns of the table, if there is one and it may be changed."""
    (schema, name), inspector = address.schema_and_name(connection), sql.inspect(connection)
    if not inspector.has_table(name, schema):
        return None
    if if_exists not in ("replace", "append"):
        raise MetaCLEOError("The table exists. Add --if-exists replace, or --if-exists append.")
    return [column["name"] for column in inspector.get_columns(name, schema)]


def _types_of(parts: Parts) -> dict[str, Any]:
    """A part that is all blank has no say in a column's type. If others disagree, it is text."""
    of_blanks: dict[str, Any] = {}
    of_values: dict[str, Any] = {}
    for name, values in (column for part in parts for column in part.items()):
        found = of_values if values.notna().any() else of_blanks
        if found.setdefault(str(name), kind := _type_of(values)) is not kind:
            found[str(name)] = sql.Text
        of_blanks.setdefault(str(name), kind)  # which keeps the columns' order
    return of_blanks | of_values


def _type_of(values: pd.Series) -> Any:
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return _ZONED
    kind = infer_dtype(values, skipna=True)
    if kind == "integer" and values.dropna().astype(float).abs().max() >= 2**63:
        return sql.Text
    if kind == "datetime" and any(moment.tzinfo for moment in values.dropna()):
        return _ZONED
    return _TYPES.get(kind, sql.Text)


def _rows(part: pd.DataFrame, table: sql.Table) -> list[dict[str, Any]]:
    cells = {}
    for (_, values), column in zip(part.items(), table.columns, strict=True):
        plain = as_text if isinstance(column.type, sql.Text) else lambda value: value
        known = zip(values.tolist(), values.notna().tolist(), strict=True)
        cells[column.name] = [plain(value) if is_known else None for value, is_known in known]
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
