"""The version that a model's URI stands for at this moment."""

import os
import re
from dataclasses import dataclass

from metacleo.errors import MetaCLEOError
from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.models.logged import model_of_run
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import existing_store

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
def winners_uri(model_uri: str) -> str:
    """MLflow takes `runs:/ID/model` for a model of that name, and a winner has a telling one."""
    parts = _OF_RUN.fullmatch(model_uri)
    return (model_of_run(existing_store(), parts[1]) if parts else None) or model_uri


def record_in_launchers_run(resolved: Resolved) -> None:
    """In the run that `mlflow run` made for this command, if there is one."""
    if run_id := os.environ.get("MLFLOW_RUN_ID"):
        with if_possible():
            store = existing_store()
            tags = {"metacleo.model_version": resolved.uri}
            RunData(tags=tags).write(store, store.client.get_run(run_id))
