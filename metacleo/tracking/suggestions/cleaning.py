"""Which old suggestions can go, each with its children and models."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from mlflow.entities import LoggedModel, Run, ViewType

from metacleo.errors import MetaCLEOError
from metacleo.tracking import runs
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.connection.databricks import is_unity_catalog
from metacleo.tracking.erasing import Erasure, by_source_run
from metacleo.tracking.failures import Missing
from metacleo.tracking.models.logged import logged_models
from metacleo.tracking.store import Store, all_pages

_CHILDREN = ("candidate", "trial")
_LONGEST_JOB = 86_400  # seconds after which a run that never ended was surely killed
_ID = re.compile(r"(?:m-)?[0-9a-f]{32}")


@dataclass(frozen=True)
class OldSuggestion:
    """Its own run may be purged already, and only children or a model be left."""

    run_id: str
    name: str
    ended: float  # Unix time
    erasure: Erasure
    is_shared: bool  # with a run or model that somebody else added

    @property
    def ids(self) -> set[str]:
        erasure = self.erasure
        models = (model.model_id for model in erasure.models)
        return {self.run_id, *models, *(run.info.run_id for run in erasure.runs)}


@mlflow_calls()
def registered_ids(store: Store) -> set[str]:
    """Of every run and model that a version names, however it was registered."""
    if is_unity_catalog():
        raise MetaCLEOError("Nothing can be cleaned: Unity Catalog cannot list all its versions.")
    versions = all_pages(store.client.search_model_versions)
    named = (f"{one.run_id} {one.model_id} {one.source}" for one in versions)
    return {found for text in named for found in _ID.findall(text)}


@mlflow_calls()
def old_suggestions(store: Store, experiment_id: str, before: float) -> list[OldSuggestion]:
    """Oldest first."""
    where = f"tags.`{runs.KIND}` = 'suggestion'"
    parents = {run.info.run_id: run for run in store.runs(experiment_id, where, ViewType.ALL)}
    filters = [f"tags.`{runs.KIND}` = '{kind}'" for kind in _CHILDREN]
    ours = [run for one in filters for run in store.runs(experiment_id, one, ViewType.ALL)]
    models = by_source_run(logged_models(store, experiment_id))
    purged = set(_purged(store, parents, ours, models))
    if not parents and not purged:
        return []
    children: dict[str, list[Run]] = {}
    for run in store.runs(experiment_id, f"tags.`{runs.PARENT}` LIKE '%'", ViewType.ALL):
        children.setdefault(run.data.tags[runs.PARENT], []).append(run)
    found = [
        _suggestion(run_id, parents.get(run_id), children.get(run_id, []), models)
        for run_id in [*parents, *purged]
    ]
    return sorted((one for one in found if one.ended < before), key=lambda one: one.ended)


def _purged(
    store: Store, parents: dict[str, Run], children: list[Run], models: dict[str, list[LoggedModel]]
) -> Iterator[str]:
    """The ids of suggestions whose runs `mlflow gc` has removed."""
    of_children = {run.data.tags[runs.PARENT] for run in children if runs.PARENT in run.data.tags}
    of_models = {key for key, some in models.items() if key and any(map(_is_winner, some))}
    for run_id in (of_children | of_models) - parents.keys():
        if not _exists(store, run_id) and (
            run_id in of_children or all(_was_suggested(store, one) for one in models[run_id])
        ):
            yield run_id


def _suggestion(
    run_id: str, run: Run | None, children: list[Run], models: dict[str, list[LoggedModel]]
) -> OldSuggestion:
    own = models.get(run_id, [])
    is_shared = not all(map(_is_winner, own)) or any(
        child.data.tags.get(runs.KIND) not in _CHILDREN or child.info.run_id in models
        for child in children
    )
    members = (*children, run) if run else tuple(children)
    times = [*map(_ended, members), *(model.creation_timestamp / 1000 for model in own)]
    name = run.info.run_name if run else ""
    return OldSuggestion(run_id, name, max(times), Erasure(members, tuple(own)), is_shared)


def _ended(run: Run) -> float:
    if run.info.end_time and run.info.status != "RUNNING":
        return run.info.end_time / 1000
    started = run.info.start_time / 1000
    return started if time.time() - started > _LONGEST_JOB else float("inf")


def _exists(store: Store, run_id: str) -> bool:
    with suppress(Missing), mlflow_calls():
        return bool(store.client.get_run(run_id))
    return False


def _is_winner(model: LoggedModel) -> bool:
    return "metacleo.score" in model.tags


def _was_suggested(store: Store, model: LoggedModel) -> bool:
    """A user's own `log_model` has the same tags, but its summary does not name its run."""
    if not _is_winner(model) or runs.FORMAT not in model.tags:
        return _is_winner(model)  # format 1 had no such call
    with suppress(ValueError):
        summary = json.loads(store.read_file(f"{model.artifact_location}/data", "summary.json"))
        return bool(summary["run_id"] == model.source_run_id)
    return False
