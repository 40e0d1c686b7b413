"""What a user should know about a finished fit."""

from collections import Counter
from typing import Any

import numpy as np

from metacleo.checks.task import Task
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.errors import Notice, listed, notice
from metacleo.targets.labels import UNKNOWN_LABEL, match_labels
from metacleo.targets.metrics import guess_of, shown
from metacleo.training.score import Score
from metacleo.training.validation import Validation


def fit_notices(validation: Validation, score: Score, metric_asked: object) -> list[Notice]:
    notices = [
        notice("member", f"The member {member.name} was skipped. {reason}")
        for member, reason in validation.failures.items()
    ]
    if metric_asked == "auto" and score.metric == "balanced_accuracy":
        message = (
            "One class is rare, so the score is balanced accuracy: the share of each class that "
            "is found, averaged over the classes. Set metric to choose another."
        )
        notices.append(notice("metric", message))
    if not score.beats_guessing:
        guess = guess_of(score.metric, validation.task.target.kind)
        message = f"The model is not clearly better than {guess}."
        notices.append(notice("baseline", message))
    notices += _unscored_class_notices(validation)
    if validation.was_cut:
        message = (
            "Time ran out, so some work was cut short and another run may give another model. "
            "A larger time_budget may give a better one."
        )
        notices.append(notice("deadline", message))
    return notices


def _unscored_class_notices(validation: Validation) -> list[Notice]:
    task = validation.task
    if not validation.splitter.looks_forward or task.target.kind == "regression":
        return []
    is_scored = np.isin(task.y, validation.y) | ~task.target.is_ordinary(task.y)
    names = task.target.names[np.unique(task.y[~is_scored])].tolist()
    message = (
        f"The score does not cover {listed(names)}: the table has no later rows of it to test on, "
        "or no earlier ones to learn from. The model is fitted on all rows, and can predict it."
    )
    return [notice("time", message)] if names else []


def shuffled_notices(later: Score, shuffled: Score | None) -> list[Notice]:
    if shuffled is None or shuffled.interval[0] <= later <= shuffled.interval[1]:
        return []
    message = (
        f"On shuffled rows {later.metric.replace('_', ' ')} would be {shown(shuffled)}, but on "
        f"later rows it is {shown(later)}. The score is the one on later rows."
    )
    return [notice("time", message)]


def unknown_label_notices(classes: np.ndarray, labels: Any) -> list[Notice]:
    """For test rows of a class that training lacked."""
    if not len(classes):
        return []
    counts = Counter(map(str, np.asarray(labels)[match_labels(classes, labels) == UNKNOWN_LABEL]))
    message = (
        f"{counts.total():,} test rows have a label that no training row has, so they count as "
        f"errors: {listed([name for name, _ in counts.most_common()], counts)}."
    )
    return [notice("unknown_label", message)] if counts else []


def latency_notices(is_met: bool) -> list[Notice]:
    message = "Even the quickest member takes longer than max_latency_ms to predict one row."
    return [] if is_met else [notice("latency", message)]


def text_model_notices(task: Task, ensemble: FittedEnsemble, is_given: bool) -> list[Notice]:
    if not is_given or (task.encoder and any(m.reads_text for m in ensemble.recipe.members)):
        return []
    cause = "none of the model's members reads it" if task.table.texts else "no column is text"
    return [notice("text_model", f"The text_model is not used, since {cause}.")]


def with_suspects_scored(task: Task, score: Score, without: Score) -> list[Notice]:
    """The task's notices; those about a suspect column also give the score without the suspects."""
    names = " and ".join(map(repr, task.suspects))
    addition = f" Without {names}, {score.metric} is {shown(without)} instead of {shown(score)}."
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
