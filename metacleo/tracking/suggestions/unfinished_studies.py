"""The trials of a run that has no model yet: it is still going, or was interrupted."""

from mlflow.entities import ViewType

from metacleo.refinement.journal import StudyRecord
from metacleo.targets.metrics import sign_of
from metacleo.tracking import runs
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.finding import find_suggestion
from metacleo.tracking.suggestions.trials import read_trial


@mlflow_calls()
def unfinished_study(store: Store, run_id: str) -> StudyRecord | None:
    run = find_suggestion(store, run_id)
    children = [] if runs.is_finished(run) else runs.children(store, run, ViewType.ACTIVE_ONLY)
    trials = [
        read_trial(store, child)
        for child in children
        if child.data.tags.get(runs.KIND) == "trial" and runs.is_finished(child)
    ]
    if not trials:
        return None
    objective = str(trials[-1].objective)
    return StudyRecord(
        name=f"metacleo-{run_id}",
        direction="maximize" if sign_of(objective) > 0 else "minimize",
        attributes={"objective": objective},
        trials=sorted(trials, key=lambda trial: trial.number),
    )
