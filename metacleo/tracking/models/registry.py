"""Winners in MLflow's model registry."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from metacleo.errors import MetaCLEOError
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.connection.databricks import check_catalog_name, version_tag
from metacleo.tracking.failures import Missing, NotAllowed, StoreFailure
from metacleo.tracking.lease import sole_registrar
from metacleo.tracking.models.labels import Label
from metacleo.tracking.pages.linking import describe_version
from metacleo.tracking.runs import HOLDS_ROWS, PICKLED, SOURCE_RUN, SUSPECTS
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.finding import winner_id

CHAMPION, CHALLENGER = "champion", "challenger"
PROMOTION = "metacleo.promotion"  # of a version: pending, promoted, declined or not asked
DECLINED = "metacleo.declined"  # of a version: why
_WINNER_TAGS = ("metacleo.score", "metacleo.metric", "metacleo.digest", HOLDS_ROWS, PICKLED)
_PENDING = "pending"  # until the version has its alias
_NAME = re.compile(r"[^\s/:@?#]([^/:@?#]{0,248}[^\s/:@?#])?")

# Is given the champion's version, or 0 if there is none. Says why it must stay, if it must.
Objector = Callable[[int], str | None]


@dataclass(frozen=True)
class Version:
    name: str
    version: int
    alias: str
    declined: str | None = None  # why it was not promoted as asked

    @property
    def uri(self) -> str:
        return f"models:/{self.name}@{self.alias}"


def check_name(name: str) -> None:
    if not (_NAME.fullmatch(name) and name.isprintable()) or name in (".", ".."):
        raise MetaCLEOError(
            f"A model cannot be named {name!r}. Give up to 250 characters, without / : @ ? #, "
            "tabs, line breaks or outer spaces."
        )
    check_catalog_name(name)


def check_request(name: str | None, promote: bool) -> None:
    """Of a job that registers its model only if it is given a name."""
    if name is not None:
        check_name(name)
    elif promote:
        raise MetaCLEOError("--promote needs --register NAME: the model to promote it in.")


def suspicion(suspects: list[str]) -> str:
    return (
        f"The model is not registered, because {', '.join(map(repr, suspects))} may give the "
        "label away. Run suggest again with --drop or --trust for each such column."
    )


@mlflow_calls()
def register_run(
    store: Store,
    run: Run,
    name: str,
    promote: bool,
    *,
    new_label: bool = False,
    objector: Objector = lambda champion: None,
) -> Version:
    """A run that is a version of this name already stays that version."""
    check_name(name)
    model_id = winner_id(run)
    if SUSPECTS in run.data.tags:
        raise MetaCLEOError(suspicion(json.loads(run.data.tags[SUSPECTS])))
    _ensure_model(store, name)
    with sole_registrar(store, name):
        versions, aliases = store.versions(name), _aliases(store, name)
        version = _made_before(versions, run)
        if not new_label and (promote or version is None):
            check_label(store, name, Label.of_run(run))
        version = version or _new_version(store, run, name)
        number, champion = int(version.version), aliases.get(CHAMPION, 0)
        earlier = [one for one in versions if int(one.version) < number]
        is_due = champion == number or (not champion and all(map(_is_pending, earlier)))
        declined = objector(champion) if promote and not is_due else None
        alias = CHAMPION if is_due or (promote and not declined) else CHALLENGER
        store.client.set_registered_model_alias(name, alias, str(number))
        if alias == CHAMPION and aliases.get(CHALLENGER) == number:
            with suppress(NotAllowed), mlflow_calls():  # only the model's manager may
                store.client.delete_registered_model_alias(name, CHALLENGER)
        result = Version(name, number, alias, declined)
        if promote or _is_pending(version):
            _record(store, result)
        describe_version(store, version, version.model_id or model_id, declined)
    return result


@mlflow_calls()
def champion_of(store: Store, name: str) -> ModelVersion | None:
    number = _aliases(store, name).get(CHAMPION)
    return store.client.get_model_version(name, str(number)) if number else None


@mlflow_calls()
def check_label(store: Store, name: str, label: Label) -> None:
    """Refuses another label than the champion's, or else than the latest version's."""
    version = champion_of(store, name) or next(reversed(store.versions(name)), None)
    if not (version and version.run_id):
        return
    with suppress(Missing, NotAllowed), mlflow_calls():
        if (held := Label.of_run(store.client.get_run(version.run_id))).differs_from(label):
            raise MetaCLEOError(
                f"The registered model {name!r} predicts {held}, and this one {label}. Choose "
                "another name, or add --new-label."
            )


def _made_before(versions: list[ModelVersion], run: Run) -> ModelVersion | None:
    """The run's version, or that of an equal fit whose registration was killed."""
    own = [one for one in versions if one.run_id == run.info.run_id]
    lineage = _lineage(run).items()
    unfinished = [one for one in versions[-1:] if _is_pending(one) and lineage <= one.tags.items()]
    return next(iter(own + unfinished), None)


def _new_version(store: Store, run: Run, name: str) -> ModelVersion:
    run_id, model_id = run.info.run_id, winner_id(run)
    tags = _lineage(run) | {version_tag(SOURCE_RUN): run_id, version_tag(PROMOTION): _PENDING}
    source = f"models:/{model_id}"
    return store.client.create_model_version(name, source, run_id, tags, model_id=model_id)


def _lineage(run: Run) -> dict[str, str]:
    return {version_tag(key): tag for key, tag in run.data.tags.items() if key in _WINNER_TAGS}


def _is_pending(version: ModelVersion) -> bool:
    return version.tags.get(version_tag(PROMOTION)) == _PENDING


def _record(store: Store, version: Version) -> None:
    outcome = "promoted" if version.alias == CHAMPION else "not asked"
    tags = {DECLINED: version.declined} if version.declined else {}
    for key, value in (tags | {PROMOTION: "declined" if version.declined else outcome}).items():
        store.client.set_model_version_tag(
            version.name, str(version.version), version_tag(key), value
        )


def _aliases(store: Store, name: str) -> dict[str, int]:
    model = _registered(store, name)
    return {alias: int(held) for alias, held in model.aliases.items()} if model else {}


def _registered(store: Store, name: str) -> RegisteredModel | None:
    with suppress(Missing), mlflow_calls():
        return store.client.get_registered_model(name)
    return None


def _ensure_model(store: Store, name: str) -> None:
    if _registered(store, name):
        return
    try:
        with mlflow_calls():
            store.client.create_registered_model(name)
    except StoreFailure:
        if not _registered(store, name):  # or else another process was quicker
            raise
