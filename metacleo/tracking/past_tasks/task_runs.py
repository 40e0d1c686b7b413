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
from metacleo.tracking.children import write_children
from metacleo.tracking.erasing import erase
from metacleo.tracking.models.logged import RUN_MODEL, log_model, log_unfitted, recipe_model_saver
from metacleo.tracking.pages.linking import page_of
from metacleo.tracking.pages.markdown import DESCRIPTION, run_page
from metacleo.tracking.pages.task_text import ensemble_text, task_text
from metacleo.tracking.runs import RunData, is_deleted, is_finished
from metacleo.tracking.store import Store

TASK_ID = "metacleo.task_id"
SUMMARY = "metacleo.summary"
ENSEMBLE_NAME = "metacleo.ensemble"
POOL_FILE = "pool.json"
# By its task's tags, a logged model is found even after its run was purged.
_MODEL_TAGS = (runs.TASK_NAME, TASK_ID, runs.HOLDS_ROWS, DESCRIPTION)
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
        written = _clear_unfinished(store, parent) if earlier else {}
        new = {one.name: one for one in record.ensembles if one.name not in written}
        written |= _write_ensembles(store, parent, summary, new, models or {})
        pages = {name: run_page(experiment_id, run_id) for name, run_id in written.items()}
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


def _clear_unfinished(store: Store, parent: Run) -> dict[str, str]:
    """Removes what an interrupted writer left half done; returns the ids of what it finished."""
    children = runs.children(store, parent, ViewType.ALL)
    for child in children:
        if not is_finished(child) and not is_deleted(child):
            store.client.set_terminated(child.info.run_id, "KILLED")
            with if_possible():  # not every writer may delete, and no reader uses a killed run
                erase(store, child)
    finished = filter(is_finished, children)
    return {child.data.tags.get(ENSEMBLE_NAME, ""): child.info.run_id for child in finished}


def _write_ensembles(
    store: Store,
    parent: Run,
    task: TaskSummary,
    ensembles: Mapping[str, EnsembleRecord],
    fitted: Mapping[str, Any],
) -> dict[str, str]:
    """Returns their runs' ids. All three mappings are by the ensembles' names."""

    def add_model(child: RunData, run_id: str) -> None:
        name = child.tags[ENSEMBLE_NAME]
        if name not in fitted:
            recipe = ensembles[name].recipe.model_dump(mode="json")
            return log_unfitted(store, run_id, recipe_estimator(task.task, recipe))
        tags = {key: child.tags[key] for key in _MODEL_TAGS} | {runs.FORMAT: str(FORMAT_VERSION)}
        about = RunData(name=RUN_MODEL, tags=tags, params=child.params)
        log_model(store, store.client.get_run(run_id), recipe_model_saver(fitted[name]), about)

    children = [_run_data(one, task, parent, one.name in fitted) for one in ensembles.values()]
    return dict(zip(ensembles, write_children(store, parent, children, add_model), strict=True))


def _run_data(ensemble: EnsembleRecord, task: TaskSummary, parent: Run, is_fitted: bool) -> RunData:
    recipe = ensemble.recipe
    return RunData(
        name=f"{task.name[:150]} {ensemble.name}",
        tags={
            runs.KIND: "ensemble",
            runs.TASK_NAME: task.name,
            TASK_ID: task.task_id,
            ENSEMBLE_NAME: ensemble.name,
            runs.HOLDS_ROWS: str(is_fitted and recipe.stores_rows).lower(),
            DESCRIPTION: ensemble_text(task, ensemble, page_of(parent), is_fitted),
        },
        params={**runs.recipe_outline(recipe), "fitted": is_fitted},
        metrics={**ensemble.metrics, **runs.profile_metrics(task.profile)},
        files=runs.recipe_file(recipe),
    )
