"""First contact with a store: a quick answer if it is down, and one creator if it is new."""

import os
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests.adapters import HTTPAdapter, Retry
from sqlalchemy import NullPool, create_engine, make_url, text

from metacleo.tracking.calls import mlflow_calls, users_setting
from metacleo.tracking.connection.addresses import check_address
from metacleo.tracking.connection.relocation import relocate, settle_default_experiment
from metacleo.tracking.failures import StoreFailure

_PATIENCE_SECONDS = 4
_OLDEST_SERVER = "3.0"
_ANY_QUESTION = "/api/2.0/mlflow/experiments/search?max_results=1"


def database_file(uri: str) -> Path | None:
    """The file of a SQLite store."""
    check_address(uri)
    return Path(make_url(uri).database or "").resolve() if uri.startswith("sqlite:") else None


def connect(uri: str) -> MlflowClient:
    """Two processes that create a database at once would break each other's migrations."""
    check_server(uri)
    with mlflow_calls():
        if database := database_file(uri):
            with FileLock(f"{database}.lock"):
                if not database.exists():
                    _create(database)
                relocate(database)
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
    check_address(uri)
    if not uri.startswith(("http:", "https:")):
        return
    with mlflow_calls():
        if silence := _silence(uri) or _silence_to_mlflow(uri):
            raise StoreFailure(
                f"The MLflow server at {uri} does not answer ({type(silence).__name__}). "
                "Start it, or correct MLFLOW_TRACKING_URI."
            )


def _silence(uri: str) -> OSError | None:
    """Asked directly: making MLflow this impatient would cut short every thread's requests."""
    seconds = int(users_setting("MLFLOW_HTTP_REQUEST_TIMEOUT") or _PATIENCE_SECONDS)
    retries = int(users_setting("MLFLOW_HTTP_REQUEST_MAX_RETRIES") or 0)
    with requests.Session() as session:
        session.mount("http", HTTPAdapter(max_retries=Retry(retries, other=0, backoff_factor=2)))
        session.cert = os.environ.get("MLFLOW_TRACKING_CLIENT_CERT_PATH")
        try:
            session.get(uri.rstrip("/") + _ANY_QUESTION, timeout=seconds, allow_redirects=False)
        except requests.exceptions.SSLError:
            pass  # something answers, and MLflow knows which certificates to trust
        except OSError as error:
            return error
    return None


def _silence_to_mlflow(uri: str) -> OSError | None:
    """Any other fault, such as a refused login, is raised."""
    try:
        experiments = MlflowClient(uri).search_experiments(max_results=1)
    except MlflowException as error:
        if not isinstance(error.__context__, OSError):
            raise
        return error.__context__
    _check_age(uri, experiments[0].experiment_id if experiments else "0")
    return None


def _check_age(uri: str, experiment_id: str) -> None:
    """By what it can do, since not every server tells its version."""
    try:
        MlflowClient(uri).search_logged_models([experiment_id], max_results=1)
    except MlflowException as error:
        if error.error_code == "ENDPOINT_NOT_FOUND":
            raise StoreFailure(
                f"The MLflow server at {uri} is too old: it has no logged models. metacleo needs "
                f"a server of MLflow {_OLDEST_SERVER} or later."
            ) from None


def _create(database: Path) -> None:
    """Apart, since a database whose creator was killed could never be opened."""
    with TemporaryDirectory(prefix=".", dir=database.parent, ignore_cleanup_errors=True) as folder:
        new = Path(folder, "new.db")
        MlflowClient(make_url("sqlite://").set(database=new.as_posix()).render_as_string())
        settle_default_experiment(closed := Path(shutil.copy(new, f"{new}.closed")), database)
        closed.replace(database)
