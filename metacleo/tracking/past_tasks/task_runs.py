"""Writing a task to the repository: a parent run, finished last, and a child run per ensemble."""

from collections.abc import Mapping
from typing import Any

from mlflow.entities import Run, ViewType

from metacleo.ensembles.estimator import recipe_estimator
from metacleo.errors import MetaCLEOError
from metacleo.repository.records import EnsembleRecord, TaskRecord, TaskSummary
from metacleo.repository.remembering import rounded
from metacleo.runtime.model_files import FORMAT_VERSION
from metacleo.tracking import runs
from metacleo.tracking.calls import if_possible
from metacleo.tracking.erasing import erase
from metacleo.tracking.models.logged import log_model, recipe_model_saver
from metacleo.tracking.pages.linking import page_of
from metacleo.tracking.pages.markdown import DESCRIPTION
from metacleo.tracking.pages.task_text import ensemble_text, task_text
from metacleo.tracking.runs import RunData, is_deleted, is_finished
from metacleo.tracking.store import Store

TASK_ID = "metacleo.task_id"
SUMMARY = "metacleo.summary"
ENSEMBLE_NAME = "metacleo.ensemble"
POOL_FILE = "pool.json"
_TAG_LIMIT = 8000  # MLflow cuts a longer tag


def task_runs(store: Store, experiment_id: str, task_id: str) -> list[Run]:
    """The parent runs of one task, also the deleted and the unfinished."""
    if not task_id.isalnum():  # it goes into a filter
        raise MetaCLEOError(f"{task_id!r} is not a task id.")
    where = f"tags.`{runs.KIND}` = 'task' and tags.`{TASK_ID}` = '{task_id}'"
    return store.runs(experiment_id, where, ViewType.ALL)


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
        parent = store.new_run(experiment_id, summary.name, tags)
    with runs.finishing(store, parent):
        written = _clear_unfinished(store, parent) if earlier else set()
        pages = {}
        for ensemble in record.ensembles:
            if ensemble.name not in written:
                model = (models or {}).get(ensemble.name)
                run = _write_ensemble(store, parent, summary, ensemble, model)
                pages[ensemble.name] = page_of(run)
        RunData(
            tags={DESCRIPTION: task_text(record, pages)},
            params=summary.model_dump(
                include={"family", "rows", "columns", "classes", "validation"}
            ),
            files={POOL_FILE: record.pool.model_dump_json()} if record.pool else {},
        ).write(store, parent)
    return True


def _summary_tag(summary: TaskSummary) -> str:
    text = summary.model_copy(update={"profile": rounded(summary.profile)}).model_dump_json()
    if len(text) > _TAG_LIMIT:
        raise MetaCLEOError(
            f"The summary of task {summary.name[:80]!r} has {len(text):,} characters, and MLflow "
            f"keeps {_TAG_LIMIT:,}. Shorten its name, source or credit."
        )
    return text


def _clear_unfinished(store: Store, parent: Run) -> set[str]:
    """Removes what an interrupted writer left half done; returns the ensembles it finished."""
    children = runs.children(store, parent, ViewType.ALL)
    for child in children:
        if not is_finished(child) and not is_deleted(child):
            store.client.set_terminated(child.info.run_id, "KILLED")
            with if_possible():  # not every writer may delete, and no reader uses a killed run
                erase(store, child)
    return {child.data.tags.get(ENSEMBLE_NAME, "") for child in children if is_finished(child)}


def _write_ensemble(
    store: Store, parent: Run, task: TaskSummary, ensemble: EnsembleRecord, model: Any
) -> Run:
    recipe, fitted = ensemble.recipe, model is not None
    shared = {
        runs.HOLDS_ROWS: str(fitted and recipe.stores_rows).lower(),
        DESCRIPTION: ensemble_text(task, ensemble, page_of(parent), fitted),
    }
    data = RunData(
        name=f"{task.name[:150]} {ensemble.name}",
        tags={
            runs.KIND: "ensemble",
            runs.TASK_NAME: task.name,
            TASK_ID: task.task_id,
            ENSEMBLE_NAME: ensemble.name,
            **shared,
        },
        params={**runs.recipe_outline(recipe), "fitted": fitted},
        metrics={**ensemble.metrics, **runs.profile_metrics(task.profile)},
        files=runs.recipe_file(recipe),
    )
    estimator = model if fitted else recipe_estimator(task.task, recipe.model_dump(mode="json"))
    # By its task's tags, a model is found even after its run was purged.
    tags = {runs.TASK_NAME: task.name, TASK_ID: task.task_id, runs.FORMAT: str(FORMAT_VERSION)}
    with data.as_child(store, parent) as run:
        # The name lets `mlflow.sklearn.load_model` find it as `runs:/ID/model`.
        about = RunData(name="model", tags=shared | tags, params=data.params)
        log_model(store, run, recipe_model_saver(estimator), about)
    return run
