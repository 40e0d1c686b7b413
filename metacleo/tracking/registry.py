"""Winners in MLflow's model registry."""

import json
from contextlib import suppress
from dataclasses import dataclass

from mlflow.entities import Run
from mlflow.entities.model_registry import RegisteredModel

from metacleo.errors import MetaCLEOError
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.failures import Missing, NotAllowed, StoreFailure
from metacleo.tracking.pending_run import SOURCE_RUN, SUSPECTS, WINNER_TAGS
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import winner_id

CHAMPION, CHALLENGER = "champion", "challenger"


@dataclass(frozen=True)
class Version:
    name: str
    version: int
    alias: str

    @property
    def uri(self) -> str:
        return f"models:/{self.name}@{self.alias}"


def check_name(name: str) -> None:
    if not name.strip() or name != name.strip() or len(name) > 250 or set(name) & set("/:@?#"):
        raise MetaCLEOError(
            f"A model cannot be named {name!r}. Give up to 250 characters, without / : @ ? # "
            "and without outer spaces."
        )


def suspicion(suspects: list[str]) -> str:
    return (
        f"The model is not registered, because {', '.join(map(repr, suspects))} may give the "
        "label away. Run suggest again with --drop or --trust for each such column."
    )


@mlflow_calls()
def register_run(store: Store, run: Run, name: str, promote: bool) -> Version:
    """A run that is a version of this name already stays that version."""
    check_name(name)
    model_id, client, run_id = winner_id(run), store.client, run.info.run_id
    if SUSPECTS in run.data.tags:
        raise MetaCLEOError(suspicion(json.loads(run.data.tags[SUSPECTS])))
    model = _registered(store, name) or _created(store, name)
    versions = client.search_model_versions(f"run_id = '{run_id}'")
    version = next((one for one in versions if one.name == name), None)
    lineage = {k: v for k, v in run.data.tags.items() if k in WINNER_TAGS} | {SOURCE_RUN: run_id}
    version = version or client.create_model_version(
        name, f"models:/{model_id}", run_id, lineage, model_id=model_id
    )
    number = int(version.version)
    aliases = {alias: int(held) for alias, held in model.aliases.items()}
    is_first = CHAMPION not in aliases and not _has_version_before(store, name, number)
    alias = CHAMPION if promote or is_first or aliases.get(CHAMPION) == number else CHALLENGER
    client.set_registered_model_alias(name, alias, str(number))
    if alias == CHAMPION and aliases.get(CHALLENGER) == number:
        with suppress(NotAllowed), mlflow_calls():  # only the model's manager may
            client.delete_registered_model_alias(name, CHALLENGER)
    return Version(name, number, alias)


@mlflow_calls()
def other_champion(store: Store, name: str, run_id: str | None) -> str | None:
    """The champion's URI, unless there is none or it is the winner of that run."""
    model = _registered(store, name)
    if not model or CHAMPION not in model.aliases:
        return None
    version = store.client.get_model_version_by_alias(name, CHAMPION)
    return None if run_id and version.run_id == run_id else f"models:/{name}/{version.version}"


def _registered(store: Store, name: str) -> RegisteredModel | None:
    with suppress(Missing), mlflow_calls():
        return store.client.get_registered_model(name)
    return None


def _created(store: Store, name: str) -> RegisteredModel:
    try:
        with mlflow_calls():
            return store.client.create_registered_model(name)
    except StoreFailure:
        if model := _registered(store, name):  # another process was quicker
            return model
        raise


def _has_version_before(store: Store, name: str, number: int) -> bool:
    for earlier in range(number - 1, 0, -1):
        with suppress(Missing), mlflow_calls():
            return bool(store.client.get_model_version(name, str(earlier)))
    return False
