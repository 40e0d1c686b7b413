"""A suggestion's run and its winner, by the run's id."""

from mlflow.entities import Run

from metacleo.errors import MetaCLEOError
from metacleo.tracking import runs
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.store import Store


@mlflow_calls()
def find_suggestion(store: Store, run_id: str) -> Run:
    run = store.client.get_run(run_id)
    if run.data.tags.get(runs.KIND) != "suggestion" or runs.is_deleted(run):
        raise MetaCLEOError(f"Run {run_id} was deleted, or is not one that `suggest` printed.")
    return run


def winner_id(run: Run) -> str:
    if not (model_id := logged_model_id(run)):
        raise MetaCLEOError(
            f"Run {run.info.run_id} ended without a model. Repeat its command: finished trials "
            "are kept."
        )
    return model_id


def logged_model_id(run: Run) -> str | None:
    models = run.outputs.model_outputs if run.outputs else []
    return models[0].model_id if models else None


@mlflow_calls()
def winner_uri(store: Store, run_id: str) -> str:
    return f"models:/{winner_id(find_suggestion(store, run_id))}"
