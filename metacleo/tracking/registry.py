"""Winners in MLflow's model registry."""

import json
from dataclasses import dataclass

from mlflow.entities import Run
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from metacleo.errors import MetaCLEOError
from metacleo.tracking.store import Store, mlflow_calls
from metacleo.tracking.suggestion import SUSPECTS, lineage_tags, winner_id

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
    model = _registered(store, name) or client.create_registered_model(name)
    versions = client.search_model_versions(f"run_id = '{run_id}'")
    version = next((one for one in versions if one.name == name), None)
    version = version or client.create_model_version(
        name, f"models:/{model_id}", run_id, lineage_tags(run), model_id=model_id
    )
    number = int(version.version)
    aliases = {alias: int(held) for alias, held in model.aliases.items()}
    is_first = all(int(one.version) == number for one in model.latest_versions or [])
    alias = CHAMPION if promote or is_first or aliases.get(CHAMPION) == number else CHALLENGER
    client.set_registered_model_alias(name, alias, str(number))
    if alias == CHAMPION and aliases.get(CHALLENGER) == number:
        client.delete_registered_model_alias(name, CHALLENGER)
    return Version(name, number, alias)


@mlflow_calls()
def champion_uri(store: Store, name: str) -> str | None:
    model = _registered(store, name)
    return (
        f"models:/{name}/{model.aliases[CHAMPION]}" if model and CHAMPION in model.aliases else None
    )


def _registered(store: Store, name: str) -> RegisteredModel | None:
    try:
        return store.client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None
