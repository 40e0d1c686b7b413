"""Refuses a tracking URI that MLflow would misread. Its own errors quote parts of the login."""

from urllib.parse import urlsplit

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

from metacleo.errors import MetaCLEOError, public_uri

_DATABASES = ("mssql", "mysql", "postgresql", "sqlite")
_DRIVERS = {"MySQLdb": "mysqlclient", "psycopg": "psycopg[binary]", "psycopg2": "psycopg2-binary"}
_ESCAPE = "In a password, write / ? # [ ] @ and a space as %2F %3F %23 %5B %5D %40 and %20."


def check_address(uri: str) -> None:
    scheme = uri.partition(":")[0].strip().lower()
    if scheme.partition("+")[0] in _DATABASES:
        _check_database(uri)
    elif scheme in ("http", "https") or (public_uri(uri) != uri and "://" not in uri):
        _check_server(uri)


def _check_server(uri: str) -> None:
    try:
        parts = urlsplit(uri)
        is_sound = uri.startswith(("http://", "https://")) and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or set("?#\\") & set(uri) or "@" in parts.path:
        raise MetaCLEOError(
            "The tracking URI is malformed. A server's has the form http://HOST:PORT, with a login "
            "in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or a token in "
            f"MLFLOW_TRACKING_TOKEN. {_ESCAPE}"
        )


def _check_database(uri: str) -> None:
    try:
        url = make_url(uri)
        if url.password and "@" in f"{url.host}{url.database}":
            raise ValueError
        url.get_dialect().import_dbapi()
    except NoSuchModuleError:
        raise MetaCLEOError(
            f"The tracking URI names the driver {url.drivername!r}, which SQLAlchemy does not know."
        ) from None
    except ArgumentError, ValueError:
        raise MetaCLEOError(
            "The tracking URI is malformed. A database's has the form sqlite:///FILE or "
            f"postgresql://USER:PASSWORD@HOST:PORT/DATABASE. {_ESCAPE}"
        ) from None
    except ImportError as error:
        raise MetaCLEOError(
            f"The tracking URI needs a driver for {url.drivername}. Install the package "
            f"{_DRIVERS.get(str(error.name), error.name)!r}."
        ) from None
