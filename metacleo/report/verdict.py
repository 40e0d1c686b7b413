"""What a score means, in words for someone with no training in machine learning."""

from dataclasses import dataclass
from typing import Literal

from metacleo.checks.task import Task
from metacleo.training.score import Score

METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
    "cost": "cost per row",
}
_MEANINGS = {
    "accuracy": "Expect it to be right for about {:.0f} of every 100 {}.",
    "balanced_accuracy": (
        "Expect it to be right for about {:.0f} of every 100 {} of a class, on average over the "
        "classes, so that a rare class counts as much as a common one."
    ),
    "f1": (
        "F1 is high only if the model both finds the cases and raises few false alarms. "
        "Expect about {:.0f} points of 100 on {}."
    ),
    "roc_auc": (
        "In about {:.0f} of 100 pairs of {}, expect it to give a row that is in a class a higher "
        "probability of it than a row that is not."
    ),
    "average_precision": (
        "Going down the list from the likeliest case, expect on average about {:.0f} of every 100 "
        "flagged {} to be real cases."
    ),
    "log_loss": "Log loss measures how far off its probabilities are on {1}. Lower is better.",
    "cost": "The cost of its errors on {1} is counted in false alarms. Lower is better.",
}
_WIDE_INTERVAL = 0.15


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "doubtful", "poor"]
    headline: str
    sentences: list[str]


def verdict(score: Score, task: Task) -> Verdict:
    low, high = score.interval
    rows = "new rows" if task.times is None else "later rows"
    percent = 99 if 0.99 < score < 1 else 100 * score  # never rounded up to perfect
    sentences = [_MEANINGS[score.metric].format(percent, rows)]
    if task.group_column:
        sentences.append(f"That holds for a {task.group_column!r} that it has never seen.")
    if high - low > _WIDE_INTERVAL:
        cause = "more rows would narrow it down" if task.dates is None else "periods differ"
        sentences.append(f"The figure is rough: {cause}.")
    if not score.beats_guessing:
        sentences.append("These columns may say little about the label, or the rows are too few.")
        return Verdict("poor", "The model is not clearly better than guessing.", sentences)
    if task.suspects:
        headline = "The model beats guessing, but a column may be giving the answer away."
        return Verdict("doubtful", headline, [*sentences, "Read the warnings before you use it."])
    return Verdict("good", "The model is clearly better than guessing.", sentences)
