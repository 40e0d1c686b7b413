"""A SQLAlchemy URL that may end in `#TABLE`, and a connection whose failures show no password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError, StatementError

from metacleo.errors import MetaCLEOError

_SECRET_SETTING = re.compile("pass|pwd|secret|token|key|credential|odbc_connect|dsn|conninfo", re.I)
_PATIENCE_SECONDS = "10"
_LONGEST_CAUSE = 400


@dataclass(frozen=True, repr=False)
class Address:
    url: URL
    table: str | None  # `name` or `schema.name`

    @classmethod
    def of(cls, text: str) -> Self:
        login, at, rest = text.rpartition("@")  # a password may hold a `#`
        rest, _, table = rest.partition("#")
        try:
            url = make_url(login + at + rest)
        except ArgumentError, ValueError:
            url = None
        if url is None or (url.password and "@" in f"{url.host}{url.database}"):
            raise MetaCLEOError(
                "A database's address has the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
                "or sqlite:///FILE. Write an @ in a password as %40."
            )
        return cls(url, table or None)

    def __str__(self) -> str:
        """Without secrets, and as it can be typed again."""
        url, secret = self.url, list(filter(_SECRET_SETTING.search, self.url.query))
        public = URL.create(url.drivername, url.username, None, url.host, url.port, None, url.query)
        start, mark, settings = str(public.difference_update_query(secret)).partition("?")
        database = f"/{url.database}" if url.database else ""
        return f"{start}{database}{mark}{settings}" + (f"#{self.table}" if self.table else "")

    @property
    def file(self) -> Path | None:
        """Of a SQLite database."""
        is_file = self.url.get_backend_name() == "sqlite" and "uri" not in self.url.query
        return Path(self.url.database or "").expanduser() if is_file else None

    def with_table(self, table: str | None) -> Self:
        """The address's own table comes first."""
        return replace(self, table=self.table or table)

    def schema_and_name(self, connection: Connection) -> tuple[str | None, str]:
        schema, dot, name = str(self.table).partition(".")
        is_split = dot and not inspect(connection).has_table(str(self.table))
        return (schema, name) if is_split else (None, str(self.table))

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        """Whatever is not committed is rolled back."""
        url = self.url.set(database=str(self.file)) if self.file else self.url
        if url.get_backend_name() == "postgresql" and "pg8000" not in url.drivername:
            url = url.set(query={"connect_timeout": _PATIENCE_SECONDS, **url.query})
        try:
            with create_engine(url, poolclass=NullPool).connect() as connection:
                yield connection
        except NoSuchModuleError:
            raise MetaCLEOError(
                f"{url.drivername!r} is no kind of database that SQLAlchemy knows here. Correct "
                "the address, or install the package that has this dialect."
            ) from None
        except ImportError as error:
            package = {"psycopg": "psycopg[binary]", "psycopg2": "psycopg2-binary"}
            raise MetaCLEOError(
                f"The driver for {url.drivername} is missing. Install the package "
                f"{package.get(str(error.name), error.name)!r}."
            ) from None
        except (SQLAlchemyError, UnicodeError) as error:
            raise MetaCLEOError(f"The database failed: {self._cause(error)}.") from None

    def _cause(self, error: Exception) -> str:
        """The driver's own words, without the statement and its rows."""
        cause = str(error.orig if isinstance(error, StatementError) else error)
        settings = self.url.normalized_query
        secrets = [one for key in filter(_SECRET_SETTING.search, settings) for one in settings[key]]
        for secret in filter(None, [self.url.password, *secrets]):
            cause = cause.replace(secret, "...")
        return " ".join(cause.split())[:_LONGEST_CAUSE].rstrip(".")
