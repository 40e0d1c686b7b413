"""Deleting a run together with its models and files, which MLflow would keep."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from mlflow.artifacts import list_artifacts
from mlflow.entities import LoggedModel, Run

from metacleo.tracking.failures import Undeleted
from metacleo.tracking.runs import is_deleted
from metacleo.tracking.store import Store, all_pages


class Leftovers(AbstractContextManager["Leftovers"]):
    """Files that a store does not delete stop nothing else, and are named at the end."""

    def __init__(self) -> None:
        self._folders: list[str] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except Undeleted as failure:
            self._folders += failure.folders

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._folders and not error:
            raise Undeleted(self._folders)


@dataclass(frozen=True)
class Erasure:
    """The runs go last, so that a repeat finds whatever an interruption left."""

    runs: tuple[Run, ...] = ()
    models: tuple[LoggedModel, ...] = ()

    def folders(self, store: Store) -> list[str]:
        """Also those of models that were deleted in MLflow, which no search finds."""
        known = {model.model_id for model in self.models}
        unlisted = [
            f"{_root(run)}/models/{output.model_id}/artifacts"
            for run in self.runs
            for output in (run.outputs.model_outputs if run.outputs else [])
            if output.model_id not in known
        ]
        listed = [model.artifact_location for model in self.models]
        return [*listed, *unlisted, *(run.info.artifact_uri for run in self.runs)]

    def size(self, store: Store) -> int:
        return sum(_size(store, folder) for folder in self.folders(store))

    def carry_out(self, store: Store) -> None:
        with Leftovers() as leftovers:
            for folder in self.folders(store):
                with leftovers.noted():
                    store.delete_artifacts(folder)
            for model in self.models:
                store.client.delete_logged_model(model.model_id)
            for run in self.runs:
                if not is_deleted(run):
                    store.client.delete_run(run.info.run_id)


def erase(store: Store, run: Run) -> None:
    where = f"source_run_id = '{run.info.run_id}'"
    models = all_pages(partial(store.client.search_logged_models, [run.info.experiment_id], where))
    Erasure((run,), tuple(models)).carry_out(store)


def by_source_run(models: Iterable[LoggedModel]) -> dict[str, list[LoggedModel]]:
    grouped: dict[str, list[LoggedModel]] = {}
    for model in models:
        grouped.setdefault(model.source_run_id or "", []).append(model)
    return grouped


def _root(run: Run) -> str:
    return run.info.artifact_uri.removesuffix(f"/{run.info.run_id}/artifacts")


def _size(store: Store, folder: str) -> int:
    return sum(
        _size(store, f"{folder}/{file.path.rpartition('/')[2]}")
        if file.is_dir
        else file.file_size or 0
        for file in list_artifacts(folder, tracking_uri=store.uri)
    )
