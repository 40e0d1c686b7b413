"""What a model's URI stands for at this moment: a version, and its files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from mlflow.artifacts import download_artifacts

from metacleo.errors import MetaCLEOError
from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.runs import KIND, RunData
from metacleo.tracking.store import existing_store, find_models
from metacleo.tracking.suggestions.finding import logged_model_id

_MOVING = re.compile(r"models:/+([^/]+)(?:@([^/@]+)|/(?i:latest))")
_OF_RUN = re.compile(r"runs:/+(\w+)/model/?")


@dataclass(frozen=True)
class Resolved:
    given: str
    name: str
    version: int

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.version}"


@mlflow_calls()
def resolve(model_uri: str) -> Resolved | None:
    """None unless the URI names an alias or the latest version."""
    if not (parts := _MOVING.fullmatch(model_uri)):
        return None
    store, (name, alias) = existing_store(), parts.groups()
    if alias:
        versions = [store.client.get_model_version_by_alias(name, alias)]
    elif not (versions := store.versions(name)):
        raise MetaCLEOError(f"There is no version of a model named {name!r}.")
    return Resolved(model_uri, name, int(versions[-1].version))


@mlflow_calls()
def download_model(model_uri: str, folder: str) -> Path:
    if model_uri.startswith(("models:", "runs:")):
        find_models()
    return Path(download_artifacts(_of_winner(model_uri) or model_uri, dst_path=folder))


def _of_winner(model_uri: str) -> str | None:
    """MLflow takes `runs:/ID/model` for a model named `model`, and a winner is named otherwise."""
    if not (parts := _OF_RUN.fullmatch(model_uri)):
        return None
    run = existing_store().client.get_run(parts[1])
    model_id = logged_model_id(run) if run.data.tags.get(KIND) == "suggestion" else None
    return model_id and f"models:/{model_id}"


def record_in_launchers_run(resolved: Resolved) -> None:
    """In the run that `mlflow run` made for this command, if there is one."""
    if run_id := os.environ.get("MLFLOW_RUN_ID"):
        with if_possible():
            store = existing_store()
            tags = {"metacleo.model_version": resolved.uri}
            RunData(tags=tags).write(store, store.client.get_run(run_id))
