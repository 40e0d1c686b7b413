"""What a score means, in words for someone with no training in machine learning."""

from dataclasses import dataclass
from typing import Literal

from metacleo.checks.task import Task
from metacleo.options import METRICS
from metacleo.targets.metrics import shown, sign_of
from metacleo.training.score import Score

_NAMES = {
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "cost": "cost per row",
    "brier": "Brier score",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "rmsle": "RMSLE",
    "poisson": "Poisson deviance",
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
    "rmse": "RMSE is the typical error on {1}, in the label's unit. Large errors count for more.",
    "mae": "MAE is the mean error on {1}, in the label's unit.",
    "r2": "R² says that it accounts for about {:.0f}% of how the amount varies among {}.",
    "rmsle": "RMSLE is the typical error on {1} as a ratio: 0.1 is about 10% off.",
    "poisson": "Poisson deviance measures how far off its counts are on {1}. Lower is better.",
}
_OWN_MEANING = "The metric is your own, as expected on {1}. Higher is better."
_UP_TO_ONE = (*METRICS["classification"], "cost", "r2")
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
    sentences = [_MEANINGS.get(score.metric, _OWN_MEANING).format(percent, rows)]
    if task.group_column:
        sentences.append(f"That holds for a {task.group_column!r} that it has never seen.")
    size = max(abs(score.baseline), 1 if score.metric in _UP_TO_ONE else 0)
    if high - low > _WIDE_INTERVAL * size:
        cause = "more rows would narrow it down" if task.dates is None else "periods differ"
        sentences.append(f"The figure is rough: {cause}.")
    if not score.beats_guessing:
        sentences.append("These columns may say little about the label, or the rows are too few.")
        return Verdict("poor", "The model is not clearly better than guessing.", sentences)
    if task.suspects:
        return Verdict(
            "doubtful", "The model beats guessing, if that column can be trusted.", sentences
        )
    return Verdict("good", "The model is clearly better than guessing.", sentences)


def metric_name(metric: str) -> str:
    return _NAMES.get(metric, metric.replace("_", " "))


def metric_value(value: float, metric: str) -> str:
    return f"{value:.1%}" if metric in ("accuracy", "balanced_accuracy") else shown(value)


def restriction_cost(score: Score, unrestricted: float | None) -> str:
    cost = 0 if unrestricted is None else sign_of(score.metric) * (unrestricted - score)
    amount = metric_value(cost, score.metric).replace("%", " points")
    return f"they cost {amount}" if cost > 0 else "they cost nothing"
