"""First contact with a store: a quick answer if it is down, and one creator if it is new."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy import NullPool, create_engine, make_url, text

from metacleo.tracking.failures import StoreFailure, mlflow_calls

_PATIENCE_SECONDS = 4


def database_file(uri: str) -> Path | None:
    """The file of a SQLite store."""
    return Path(make_url(uri).database or "").resolve() if uri.startswith("sqlite:") else None


def connect(uri: str) -> MlflowClient:
    """Two processes that create a database at once would break each other's migrations."""
    check_server(uri)
    with mlflow_calls():
        if database := database_file(uri):
            with FileLock(f"{database}.lock"):
                if not database.exists():
                    _create(database)
                return MlflowClient(uri)
        if not uri.startswith("postgresql"):
            return MlflowClient(uri)
        patience = {"connect_timeout": _PATIENCE_SECONDS}
        with create_engine(uri, poolclass=NullPool, connect_args=patience).connect() as connection:
            connection.execute(text("select pg_advisory_lock(hashtext('metacleo'))"))
            return MlflowClient(uri)


@cache
def check_server(uri: str) -> None:
    """Fails within seconds if `uri` names a server that is down or refuses the login."""
    if not uri.startswith(("http:", "https:")):
        return
    impatient = {
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": str(_PATIENCE_SECONDS),
    }
    with mlflow_calls(**impatient):
        try:
            MlflowClient(uri).search_experiments(max_results=1)
        except MlflowException as error:
            if not isinstance(error.__context__, OSError):
                raise
            raise StoreFailure(
                f"The MLflow server at {uri} does not answer ({type(error.__context__).__name__}). "
                "Start it, or correct MLFLOW_TRACKING_URI."
            ) from None


def _create(database: Path) -> None:
    """Apart, since a database whose creator was killed could never be opened."""
    with TemporaryDirectory(prefix=".", dir=database.parent, ignore_cleanup_errors=True) as folder:
        new = Path(folder, "new.db")
        MlflowClient(make_url("sqlite://").set(database=new.as_posix()).render_as_string())
        Path(shutil.copy(new, f"{new}.closed")).replace(database)
