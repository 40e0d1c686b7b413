"""Writing a task to the repository: a parent run, finished last, and a child run per ensemble."""

from collections.abc import Mapping
from typing import Any

from mlflow.entities import Run, ViewType
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from metacleo.ensembles.estimator import RecipeClassifier
from metacleo.errors import MetaCLEOError
from metacleo.repository.records import EnsembleRecord, TaskRecord, TaskSummary
from metacleo.tracking import runs
from metacleo.tracking.models import log_model, recipe_model_saver
from metacleo.tracking.store import Store

TASK_ID = "metacleo.task_id"
SUMMARY = "metacleo.summary"
ENSEMBLE_NAME = "metacleo.ensemble"
POOL_FILE = "pool.json"
_TAG_LIMIT = 8000  # MLflow cuts a longer tag


def task_runs(store: Store, experiment_id: str, task_id: str) -> list[Run]:
    """The parent runs of one task, also the deleted and the unfinished."""
    if not task_id.isalnum():
        raise MetaCLEOError(f"{task_id!r} is not a task id.")
    where = f"tags.`{runs.KIND}` = 'task' and tags.`{TASK_ID}` = '{task_id}'"
    return store.runs(experiment_id, where, ViewType.ALL)


def ensemble_runs(store: Store, parent: Run, view: int) -> list[Run]:
    where = f"tags.`{runs.KIND}` = 'ensemble' and tags.`{runs.PARENT}` = '{parent.info.run_id}'"
    return store.runs(parent.info.experiment_id, where, view)


def is_finished(run: Run) -> bool:
    return run.info.status == "FINISHED"


def is_deleted(run: Run) -> bool:
    return run.info.lifecycle_stage != "active"


def write_task(
    store: Store, experiment_id: str, record: TaskRecord, models: Mapping[str, Any] | None
) -> bool:
    """Writes the task, or completes a half-written one. False if it was written before."""
    summary = record.summary
    earlier = task_runs(store, experiment_id, summary.task_id)
    if any(map(is_finished, earlier)):
        return False
    parent = next((run for run in earlier if not is_deleted(run)), None)
    if parent is None:
        tags = {runs.KIND: "task", TASK_ID: summary.task_id, SUMMARY: _summary_tag(summary)}
        parent = store.client.create_run(experiment_id, tags=tags, run_name=summary.name[:250])
    with runs.finishing(store, parent):
        written = _clear_unfinished(store, parent) if earlier else set()
        for ensemble in record.ensembles:
            if ensemble.name not in written:
                model = models[ensemble.name] if models else None
                _write_ensemble(store, parent, summary, ensemble, model)
        shape = summary.model_dump(include={"family", "rows", "columns", "classes"})
        runs.log_values(store, parent, params=shape)
        if record.pool:
            store.client.log_text(parent.info.run_id, record.pool.model_dump_json(), POOL_FILE)
    return True


def _summary_tag(summary: TaskSummary) -> str:
    rounded = {name: float(f"{value:.6g}") for name, value in summary.profile.items()}
    text = summary.model_copy(update={"profile": rounded}).model_dump_json()
    if len(text) > _TAG_LIMIT:
        raise MetaCLEOError(
            f"The summary of task {summary.name[:80]!r} has {len(text):,} characters, and MLflow "
            f"keeps {_TAG_LIMIT:,}. Shorten its name, source or credit."
        )
    return text


def _clear_unfinished(store: Store, parent: Run) -> set[str]:
    """Removes what an interrupted writer left half done; returns the ensembles it finished."""
    children = ensemble_runs(store, parent, ViewType.ALL)
    for child in children:
        if not is_finished(child) and not is_deleted(child):
            _delete_models(store, child)
            store.client.set_terminated(child.info.run_id, "KILLED")
            store.client.delete_run(child.info.run_id)
    return {child.data.tags[ENSEMBLE_NAME] for child in children if is_finished(child)}


def _write_ensemble(
    store: Store, parent: Run, task: TaskSummary, ensemble: EnsembleRecord, model: Any
) -> None:
    recipe, fitted = ensemble.recipe, model is not None
    holds_rows = fitted and recipe.stores_rows
    tags = {
        runs.KIND: "ensemble",
        runs.TASK_NAME: task.name,
        runs.HOLDS_ROWS: str(holds_rows).lower(),
        TASK_ID: task.task_id,
        ENSEMBLE_NAME: ensemble.name,
    }
    run = runs.child_run(store, parent, f"{task.name[:150]} {ensemble.name}", tags)
    with runs.finishing(store, run):
        metrics = {**ensemble.metrics, **runs.profile_metrics(task.profile)}
        params = {**runs.recipe_outline(recipe), "fitted": fitted}
        runs.log_values(store, run, metrics=metrics, params=params)
        runs.log_recipe(store, run, recipe)
        estimator = model if fitted else RecipeClassifier(recipe=recipe.model_dump(mode="json"))
        save = recipe_model_saver(estimator, fitted=fitted)
        log_model(store, run, save, {runs.HOLDS_ROWS: tags[runs.HOLDS_ROWS]})


def erase_task(store: Store, parent: Run) -> None:
    """Deletes the runs, and at once their files and summary, which MLflow would keep."""
    for run in (parent, *ensemble_runs(store, parent, ViewType.ALL)):
        _delete_models(store, run)
        get_artifact_repository(run.info.artifact_uri, store.uri).delete_artifacts()
        if run is parent and SUMMARY in run.data.tags and not is_deleted(run):
            store.client.delete_tag(run.info.run_id, SUMMARY)
        if not is_deleted(run):
            store.client.delete_run(run.info.run_id)


def _delete_models(store: Store, run: Run) -> None:
    where = f"source_run_id = '{run.info.run_id}'"
    for model in store.client.search_logged_models([run.info.experiment_id], where):
        get_artifact_repository(model.artifact_location, store.uri).delete_artifacts()
        store.client.delete_logged_model(model.model_id)
