"""Finding and removing all that is left of a task, whatever state it is in."""

from collections.abc import Callable
from functools import partial

from mlflow.entities import Run, ViewType

from metacleo.tracking import runs
from metacleo.tracking.erasing import Erasure, Leftovers, erase
from metacleo.tracking.models.logged import logged_models
from metacleo.tracking.pages.markdown import DESCRIPTION
from metacleo.tracking.past_tasks.task_runs import SUMMARY, TASK_ID, task_runs
from metacleo.tracking.store import Store, all_pages


def written_names(store: Store, experiment_id: str) -> dict[str, str]:
    """By id, also of tasks that are half written or deleted, or whose runs were purged."""
    tags = [model.tags for model in logged_models(store, experiment_id)]
    names = {one[TASK_ID]: one[runs.TASK_NAME] for one in tags if TASK_ID in one}
    found = store.runs(experiment_id, f"tags.`{runs.KIND}` = 'task'", ViewType.ALL)
    return names | {run.data.tags.get(TASK_ID, ""): run.info.run_name for run in found}


def erase_task(store: Store, experiment_id: str, task_id: str, mark: Callable[[], None]) -> None:
    """The ensembles go before `mark`, so that whoever may not delete is refused before a change."""
    parents, of_task = task_runs(store, experiment_id, task_id), f"tags.`{TASK_ID}` = '{task_id}'"
    ensembles = f"{of_task} and tags.`{runs.KIND}` = 'ensemble'"
    with Leftovers() as leftovers:
        for child in store.runs(experiment_id, ensembles, ViewType.ALL):
            with leftovers.noted():
                erase(store, child)
        orphans = all_pages(partial(store.client.search_logged_models, [experiment_id], of_task))
        with leftovers.noted():
            Erasure(models=tuple(orphans)).carry_out(store)
        mark()
        for parent in parents:
            with leftovers.noted():
                _erase_parent(store, parent)


def _erase_parent(store: Store, parent: Run) -> None:
    run_id = parent.info.run_id
    for key in {SUMMARY, DESCRIPTION} & set(parent.data.tags):
        if runs.is_deleted(store.client.get_run(run_id)):  # MLflow lets nobody change such a run
            store.client.restore_run(run_id)
        store.client.delete_tag(run_id, key)
    erase(store, store.client.get_run(run_id))
