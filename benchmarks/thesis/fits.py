"""What the experiments are computed from. Each task's fits are cached, so a run resumes."""

import pandas as pd
from joblib import Memory
from sklearn.ensemble import AdaBoostClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from benchmarks.tasks import CACHE, stock_forest, task_index, train_and_test
from metacleo import MetaCLEOClassifier
from metacleo.checks.task import prepare_task
from metacleo.ensembles.fitted import member_probabilities
from metacleo.ensembles.selection import Selection
from metacleo.metalearning.strategies import Searcher
from metacleo.options import Options, no_progress
from metacleo.repository.seed import SeedRepository
from metacleo.targets.labels import match_labels
from metacleo.training.deadline import Deadline
from metacleo.training.refitting import final_models
from metacleo.training.validation import Validation
from metacleo.training.workers import workers

THEIRS, OURS = "thesis's protocol", "our protocol"
_cached = Memory(CACHE / "thesis", verbose=0).cache


class WithoutTask(SeedRepository):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def tasks(self) -> list:
        return [task for task in super().tasks() if task.name != self._name]


def thesis_tasks() -> pd.DataFrame:
    return task_index().dropna(subset="thesis_task_id").sort_values("rows")


@_cached
def ensembles_of(name: str) -> pd.DataFrame:
    """All 12 ensembles of each protocol's nearest task: how they did there, and how here."""
    X, X_test, y, y_test = train_and_test(name)
    task, deadline = prepare_task(X, y), Deadline()
    options = Options(strategy="nearest", top_h=12, metric="accuracy")
    repositories = {THEIRS: WithoutTask(name), OURS: SeedRepository([task_index().family[name]])}
    with workers(-1) as executor:
        validation = Validation(task, 0, executor, deadline)
        searches = {
            protocol: Searcher(validation, repository, options, no_progress).run()
            for protocol, repository in repositories.items()
        }
        members = list(validation.members)
        models = final_models(validation, members)
        on_test = member_probabilities(
            [models[member] for member in members],
            [validation.members[member].calibration for member in members],
            task.schema.parse(X_test),
        )
        selection, rows = Selection(validation, task.goal(options)), []
        for protocol, search in searches.items():
            nearest = search.neighbors[0].task
            past = {one.name: one.metrics for one in SeedRepository().ensembles(nearest.task_id)}
            for candidate in search.candidates:
                recipe, trial = candidate.recipe, selection.scored(candidate.recipe)
                fused = selection.fusion(recipe).fuse(
                    on_test[[*map(members.index, recipe.members)]]
                )
                right = trial.rule(trial.calibration(fused)) == match_labels(
                    task.target.names, y_test
                )
                rows.append(
                    past[candidate.name]
                    | {"task": name, "protocol": protocol, "nearest": nearest.name}
                    | {
                        "validated": trial.metrics["accuracy"],
                        "validated_brier": trial.metrics["brier"],
                    }
                    | {"name": candidate.name, "test": right.mean()}
                )
    return pd.DataFrame(rows)


@_cached
def baselines_of(name: str) -> dict[str, float]:
    X, X_test, y, y_test = train_and_test(name)
    adaboost = make_pipeline(stock_forest()[0], SimpleImputer(), AdaBoostClassifier(random_state=0))
    models = {"random forest": stock_forest(), "AdaBoost": adaboost}
    return {peer: model.fit(X, y).score(X_test, y_test) for peer, model in models.items()}


@_cached
def auto_of(name: str) -> float:
    X, X_test, y, y_test = train_and_test(name)
    repository = SeedRepository([task_index().family[name]])
    return (
        MetaCLEOClassifier(metric="accuracy", repository=repository).fit(X, y).score(X_test, y_test)
    )
