"""Warm studies against cold ones, and refined models against plain: python -m benchmarks.refinement

The cold study is the same code, started from naive Bayes over the whole space of five strong
learners. Both are compared by the Brier score of their best recipe on the same search rows.
"""

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks.tasks import CACHE, sample_of_families, task_index, train_and_test
from metacleo import MetaCLEOClassifier
from metacleo.checks.task import prepare_task
from metacleo.ensembles.latency import Latency
from metacleo.ensembles.recipe import Recipe
from metacleo.fitting import fit_table
from metacleo.options import REFINE_TRIALS, Options, no_progress
from metacleo.refinement.journal import Journal, TrialRecord
from metacleo.refinement.study import Study
from metacleo.refinement.trial_evaluator import TrialEvaluator
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
from metacleo.training.deadline import Deadline
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers

_COLD_LEARNERS = ("lightgbm", "catboost", "mlp", "kernel_ridge", "logistic_regression")
_COLD_TRIALS = 50
_cached = Memory(CACHE / "refinement", verbose=0).cache


class Losses(Journal):
    def __init__(self) -> None:
        self.briers: list[float] = []

    def write(self, record: TrialRecord) -> None:
        self.briers.append(record.brier)


@_cached
def cold_result(name: str) -> float:
    task = prepare_task(*train_and_test(name)[::2])
    (bayes,) = (member for member in SeedRepository().pool if member.learner == "gaussian_nb")
    start, deadline = Recipe(members=(bayes,), fusion="simple_average"), Deadline()
    with workers(-1) as executor:
        validation = Validation(task, 0, executor, deadline)
        validation.add({bayes: FitLimits()})
        evaluator = TrialEvaluator(
            validation, task.goal(Options()), Latency(validation, None), start
        )
        study = Study(validation, evaluator, [], _COLD_LEARNERS)
        return study.run(_COLD_TRIALS, Journal(), no_progress)[-1].brier


@_cached
def measure(name: str) -> dict:
    X, X_test, y, y_test = train_and_test(name)
    options = {"metric": "accuracy", "repository": SeedRepository([task_index().family[name]])}
    plain, warm = MetaCLEOClassifier(**options).fit(X, y), Losses()
    refining = Options(**options, refine_trials=REFINE_TRIALS)
    fit = fit_table(Examples(X, y, None, {}), refining, refining.repository, journal=warm)
    refined = MetaCLEOClassifier().adopt(fit.winner)
    reached = np.flatnonzero(np.array(warm.briers) <= cold_result(name))
    before, after = (model.winner_.evaluate(X_test, y_test) for model in (plain, refined))
    return {
        "task": name,
        "trials": reached[0] + 1 if len(reached) else np.inf,
        "replaced": refined.leaderboard_.candidate[0] == "refined",
        **{key: before[key] for key in ("log_loss", "accuracy")},
        **{f"refined_{key}": after[key] for key in ("log_loss", "accuracy")},
    }


def main() -> None:
    sizes = {
        "small": sample_of_families("300 <= rows <= 1600 and features <= 30 and classes <= 4", 20),
        "larger": sample_of_families("1600 < rows <= 6000 and features <= 40 and classes <= 6", 10),
    }
    parts = {
        size: pd.DataFrame(map(measure, names)).set_index("task") for size, names in sizes.items()
    }
    parts["all"] = pd.concat(parts.values())
    print(parts["all"].round(4).to_string())
    # Trials are those that a warm study needs to reach the cold one's result.
    summary = {
        size: {**part.mean(), "trials": part.trials.median()} for size, part in parts.items()
    }
    print(pd.DataFrame(summary).round(4).to_string())


if __name__ == "__main__":
    main()
