"""A tracking store, reached through its own client so that MLflow's global state stays as it is."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from getpass import getuser
from itertools import batched, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

from mlflow.artifacts import download_artifacts, list_artifacts
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from sqlalchemy import make_url

from metacleo.errors import MetaCLEOError
from metacleo.tracking.calls import tracking_uri
from metacleo.tracking.connection.connecting import check_server, connect, database_file
from metacleo.tracking.connection.databricks import experiment_path, is_unity_catalog
from metacleo.tracking.connection.relocation import artifact_root
from metacleo.tracking.failures import Undeleted

LONGEST_NAME = 250  # of a run
_PAGE = 1000
_METRICS, _PARAMS = 800, 100  # the most in one request


def require_server() -> None:
    """Refuses a dead server or a wrong login before any slow work, and creates nothing."""
    check_server(tracking_uri())


def require_store() -> None:
    """Refuses, too, to make an empty SQLite store just to find nothing in it."""
    require_server()
    database = database_file(tracking_uri())
    if database and not database.exists():
        raise MetaCLEOError(
            f"There is no MLflow store at {database}. Run this in the folder where the model "
            "was suggested, or set MLFLOW_TRACKING_URI."
        )


def find_models() -> None:
    """Lets MLflow resolve a model's URI, also in a store that was moved."""
    require_store()
    if database_file(tracking_uri()):
        Store()


def existing_store() -> Store:
    require_store()
    return Store()


def all_pages(search: Callable[..., Any]) -> list[Any]:
    found = list(page := search())
    while page.token:
        found += (page := search(page_token=page.token))
    return found


class Store:
    """The store at `uri`, by default MLflow's own; a SQLite store is created if need be."""

    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or tracking_uri()
        self.database = database_file(self.uri)
        if self.database:  # MLflow keeps one connection per URI, wherever the process moves
            self.uri = make_url(self.uri).set(database=self.database.as_posix()).render_as_string()
        self.client = connect(self.uri)

    @cached_property
    def login(self) -> str | None:
        """The user's name on a server."""
        if not self.uri.startswith("http"):
            return None
        # Private: no public call tells which login MLflow uses, which may come from its own file.
        return (
            unquote(urlsplit(self.uri).username or "") or get_default_host_creds(self.uri).username
        )

    @property
    def authorship(self) -> dict[str, str]:
        """The tags that `mlflow.start_run` would add, and a client does not."""
        program = Path(next(iter(sys.argv), "")).name
        tags = {"mlflow.source.name": program or "python", "mlflow.source.type": "LOCAL"}
        with suppress(OSError):  # a container's user may have no name
            tags["mlflow.user"] = self.login or getuser()
        return tags

    def new_run(self, experiment_id: str, name: str, tags: Mapping[str, str] = {}) -> Run:
        tags = self.authorship | dict(tags)
        return self.client.create_run(experiment_id, None, tags, name[:LONGEST_NAME])

    def find_experiment(self, name: str) -> Experiment | None:
        experiment = self.client.get_experiment_by_name(experiment_path(self.uri, name))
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
        path = experiment_path(self.uri, name)
        artifacts = artifact_root(self.database) if self.database else None
        tags = {"mlflow.experimentKind": "custom_model_development"}  # the UI opens on its runs
        try:
            return self.client.get_experiment(self.client.create_experiment(path, artifacts, tags))
        except MlflowException:
            if found := self.find_experiment(name):  # another process was quicker
                return found
            raise

    def experiments(self) -> list[str]:
        return [one.experiment_id for one in all_pages(self.client.search_experiments)]

    def runs(self, experiment_id: str, where: str, view: int = ViewType.ACTIVE_ONLY) -> list[Run]:
        """Oldest first. `where` must hold no text of a user's."""
        order = ["attributes.start_time ASC"]
        return all_pages(
            partial(self.client.search_runs, [experiment_id], where, view, _PAGE, order)
        )

    def versions(self, name: str) -> list[ModelVersion]:
        """Oldest first. A name with quotes is unfit for a filter."""
        where = None if set(name) & set("'\"\\") else f"name = '{name}'"
        found = all_pages(partial(self.client.search_model_versions, where))
        if is_unity_catalog():  # whose searches give no tags
            found = [self.client.get_model_version(name, one.version) for one in found]
        return sorted((v for v in found if where or v.name == name), key=lambda v: int(v.version))

    def log_batch(
        self, run_id: str, metrics: list[Metric], params: list[Param], tags: list[RunTag]
    ) -> None:
        # Private: the public call gives the user's active model every metric that names none.
        store = self.client._tracking_client.store
        batches = (
            batched(metrics, _METRICS, strict=False),
            *(batched(some, _PARAMS, strict=False) for some in (params, tags)),
        )
        for batch in zip_longest(*batches, fillvalue=()):
            store.log_batch(run_id, *map(list, batch))

    def download(self, artifact_uri: str, folder: Path) -> Path:
        return Path(download_artifacts(artifact_uri, dst_path=str(folder), tracking_uri=self.uri))

    def read_artifact(self, run: Run, name: str) -> bytes:
        # By URI, since by run id MLflow would first ask the store where the run's files lie.
        return self.read_file(run.info.artifact_uri, name)

    def read_file(self, root: str, name: str) -> bytes:
        """Empty if the artifacts at `root` have no such file. An outage is an error."""
        with TemporaryDirectory() as folder:
            try:
                path = download_artifacts(f"{root}/{name}", dst_path=folder, tracking_uri=self.uri)
                return Path(path).read_bytes()
            except MlflowException, OSError:
                listed = list_artifacts(root, tracking_uri=self.uri)
                if any(Path(file.path).name == name for file in listed):
                    raise
                return b""

    def delete_artifacts(self, artifact_uri: str, path: str | None = None) -> None:
        # Private: the only public way is `mlflow gc`, a command that purges the runs as well.
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        repository = get_artifact_repository(artifact_uri, self.uri)
        repository.delete_artifacts(path)
        # On Databricks that call may do nothing, and say nothing.
        listed = repository.list_artifacts()
        if any(_holds_file(repository, one) for one in listed if path in (None, one.path)):
            raise Undeleted([artifact_uri])


def _holds_file(repository: Any, entry: Any) -> bool:
    """Some S3 stores go on listing a folder that is empty."""
    below = repository.list_artifacts(entry.path) if entry.is_dir else None
    return below is None or any(_holds_file(repository, one) for one in below)
