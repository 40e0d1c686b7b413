"""What a user should know about a finished fit."""

from metacleo.checks.task import Task
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.errors import Notice, notice
from metacleo.training.score import Score
from metacleo.training.validation import Validation


def fit_notices(validation: Validation, score: Score, metric_asked: str) -> list[Notice]:
    notices = [
        notice("member", f"The member {member.name} was skipped. {reason}")
        for member, reason in validation.failures.items()
    ]
    if metric_asked == "auto" and score.metric != "accuracy":
        message = (
            "One class is rare, so the score is balanced accuracy: the share of each class that "
            "is found, averaged over the classes. Set metric to choose another."
        )
        notices.append(notice("metric", message))
    if not score.beats_guessing:
        message = "The model is not clearly better than always predicting the commonest class."
        notices.append(notice("baseline", message))
    if validation.was_cut:
        message = (
            "Time ran out, so some work was cut short and another run may give another model. "
            "A larger time_budget may give a better one."
        )
        notices.append(notice("deadline", message))
    return notices


def latency_notices(is_met: bool) -> list[Notice]:
    message = "Even the quickest member takes longer than max_latency_ms to predict one row."
    return [] if is_met else [notice("latency", message)]


def with_suspects_scored(task: Task, score: Score, without: Score) -> list[Notice]:
    """The task's notices; those about a suspect column also give the score without the suspects."""
    names = " and ".join(map(repr, task.suspects))
    addition = f" Without {names}, {score.metric} is {without:.3f} instead of {score:.3f}."
    return [
        notice(n["kind"], n["message"] + addition, n["column"])
        if n["kind"] == "leak" and n["column"] in task.suspects
        else n
        for n in task.notices
    ]


def storage_notices(ensemble: FittedEnsemble, stored_rows: bool) -> list[Notice]:
    notices = []
    if ensemble.recipe.stores_rows and not stored_rows:
        message = (
            "The model holds rows of the table, because its recipe has a knn or rbf_svm member or "
            "another that keeps them. With strategy auto it would hold none."
        )
        notices.append(notice("rows", message))
    if parts := ensemble.pickled_parts:
        message = (
            f"The model holds a pickle, because there is no graph for {' or '.join(parts)}. "
            "Loading it runs code, so load it only from a store that you trust."
        )
        notices.append(notice("pickle", message))
    return notices
