"""A tracking store, reached through its own client so that MLflow's global state stays as it is."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from filelock import FileLock
from mlflow.artifacts import download_artifacts
from mlflow.entities import Experiment, Run, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from metacleo.errors import MetaCLEOError

# MLflow takes these from the environment only. A value that the user has set wins.
_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own 7 wait four minutes for a dead server
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # a uv.lock nearby would replace a model's requirements
}
_PAGE = 1000


@contextmanager
def mlflow_calls() -> Iterator[None]:
    """Applies our settings for a while, and words MLflow's failures for a user."""
    added = {name: value for name, value in _SETTINGS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    except (MlflowException, SQLAlchemyError, OSError) as error:
        cause = without_login(" ".join(str(error).split()))
        raise MetaCLEOError(f"MLflow failed: {cause}") from None
    finally:
        for name in added:
            os.environ.pop(name, None)


def without_login(text: str) -> str:
    """`text` without the user and password of any URI in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def database_file(uri: str) -> Path | None:
    """The file of a SQLite store."""
    return Path(make_url(uri).database or "").resolve() if uri.startswith("sqlite:") else None


def require_store() -> None:
    """Refuses to make an empty SQLite store just to find nothing in it."""
    database = database_file(mlflow.get_tracking_uri())
    if database and not database.exists():
        raise MetaCLEOError(
            f"There is no MLflow store at {database}. Run this in the folder where the model "
            "was suggested, or set MLFLOW_TRACKING_URI."
        )


def existing_store() -> "Store":
    require_store()
    return Store()


class Store:
    """The store at `uri`, by default MLflow's own; a SQLite store is created if need be."""

    @mlflow_calls()
    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or mlflow.get_tracking_uri()
        self.database = database_file(self.uri)
        self.artifacts = self.database.parent / "mlruns" / "metacleo" if self.database else None
        if self.database:  # MLflow keeps one connection per URI, wherever the process moves
            self.uri = make_url(self.uri).set(database=self.database.as_posix()).render_as_string()
        # Two processes that create a database at once break each other's migrations.
        with FileLock(f"{self.database}.lock") if self.database else nullcontext():
            self.client = mlflow.MlflowClient(self.uri)

    def find_experiment(self, name: str) -> Experiment | None:
        experiment = self.client.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage != "active":
            raise MetaCLEOError(
                f"The MLflow experiment {name!r} was deleted. Name another one, or restore it: "
                f"mlflow experiments restore --experiment-id {experiment.experiment_id}"
            )
        return experiment

    def experiment(self, name: str) -> Experiment:
        """The experiment of that name, created if need be."""
        if found := self.find_experiment(name):
            return found
        artifacts = str(self.artifacts) if self.artifacts else None
        tags = {"mlflow.experimentKind": "custom_model_development"}  # the UI opens on its runs
        try:
            return self.client.get_experiment(self.client.create_experiment(name, artifacts, tags))
        except MlflowException:
            if found := self.find_experiment(name):  # another process was quicker
                return found
            raise

    def runs(self, experiment_id: str, where: str, view: int = ViewType.ACTIVE_ONLY) -> list[Run]:
        """Every page of a search, oldest run first. `where` must hold no text of a user's."""
        found: list[Run] = []
        token = None
        while True:
            page = self.client.search_runs(
                [experiment_id], where, view, _PAGE, ["attributes.start_time ASC"], token
            )
            found += page
            if not (token := page.token):
                return found

    def read_artifact(self, run: Run, name: str) -> bytes:
        with TemporaryDirectory() as folder:
            address = f"{run.info.artifact_uri}/{name}"
            copy = download_artifacts(address, dst_path=folder, tracking_uri=self.uri)
            return Path(copy).read_bytes()
