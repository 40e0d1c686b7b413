"""The members that read a table's texts. Past tasks know nothing of them, so rules plan them."""

from collections.abc import Iterable

from metacleo.learners.member import Member
from metacleo.learners.text.term_weights import row_sizes
from metacleo.learners.views.words import INNER_FOLDS
from metacleo.training.validation import FitLimits, Validation

TEXT_SHARE = 0.6  # of the budget
_LINEAR = Member(learner="text_svm", view="squashed", params={"C": 0.4, "others": 0.1})
_TREES = Member(
    learner="lightgbm",
    view="worded",
    params={"learning_rate": 0.06, "num_leaves": 8, "feature_fraction": 0.5, "lambda_l2": 5.0},
)
_MOST_CLASSES_FOR_TREES = 8
# Reference seconds for each character: to weigh kept terms, to count them anew, and for each score.
_WEIGHING, _COUNTING, _SOLVING = 0.4e-6, 1.2e-6, 0.2e-6
_FEWEST_ROWS = 300


def text_members(validation: Validation) -> list[Member]:
    """The trees come second: only where the budget lets both members learn from every row."""
    if not validation.task.table.texts:
        return []
    has_few_classes = len(validation.task.target) <= _MOST_CLASSES_FOR_TREES
    is_affordable = _share_of_rows(validation, [_LINEAR, _TREES]) >= 1
    return [_LINEAR, _TREES] if has_few_classes and is_affordable else [_LINEAR]


def text_limits(validation: Validation, members: Iterable[Member]) -> dict[Member, FitLimits]:
    """For those of `members` that read text: a sample, if all rows would take too long."""
    if not (readers := [member for member in members if member.reads_text]):
        return {}
    share, task = min(1, _share_of_rows(validation, readers)), validation.task
    rows = max(round(share * len(task)), _FEWEST_ROWS, 10 * len(task.target))
    return {m: FitLimits(rows, share * _fit_seconds(validation, m)) for m in readers}


def _share_of_rows(validation: Validation, members: list[Member]) -> float:
    fits = 1 + sum(len(fold.training_rows) for fold in validation.folds) / len(validation.task)
    seconds = fits * sum(_fit_seconds(validation, member) for member in members)
    return TEXT_SHARE * validation.deadline.seconds / seconds


def _fit_seconds(validation: Validation, member: Member) -> float:
    """Of one fit on all rows."""
    table, classes = validation.task.table, len(validation.task.target)
    size = float(row_sizes(table.texts, len(table), table.width).sum())
    solves = (1 if classes == 2 else classes) * (INNER_FOLDS if member.view == _TREES.view else 1)
    are_kept = all(column.corpus.keeps_terms for column in table.texts.values())
    return size * ((_WEIGHING if are_kept else _COUNTING) + _SOLVING * solves)
