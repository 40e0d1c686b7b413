"""Which rows validate a task, and the views of each fold."""

import math
from dataclasses import dataclass, field
from threading import Lock
from typing import Self

import numpy as np

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError
from metacleo.learners.views.cache import Matrices, TrainingMatrices
from metacleo.learners.views.encoder import Split, Supervision
from metacleo.options import DEFAULT_BUDGET
from metacleo.training.splitting import Splitter

_FOLDS = 5
# So many validation rows settle weights and score well enough: tall tables skip further folds.
_ENOUGH_ROWS = 6000
_FEWEST_ROWS = 1500
_ROWS_TO_WEIGH = 1500
_ENOUGH_OF_A_RARE_CLASS = 300
_ENOUGH_GROUPS = 200
_LARGEST_FOLD = 40_000
_MOST_CELLS = 2_000_000  # probabilities of one member on one fold
_ROWS_TO_LEARN_A_CLASS = 5
_CONTEMPORARY_PARTS = 8  # one of so many parts of the training rows is set aside
_MOST_CONTEMPORARIES = 3000
CACHED_VIEW_BYTES = 500e6


def validation_splits(task: Task, splitter: Splitter, seconds: float = math.inf) -> list[Split]:
    """The fewer `seconds`, the fewer rows validate, so that more members can be fitted."""
    count = max(_FOLDS, min(20, math.ceil(len(task) / _LARGEST_FOLD)))
    if splitter.looks_forward:
        # Each looks a fifth of the table ahead. The first would train on too little to be telling.
        splits = splitter.split(_FOLDS - 1)[-3:][::-1]
        if task.target.kind == "classification":
            splits = _of_learned_classes(task, splits) or splits
    else:
        splits = splitter.split(count)[:_FOLDS]
    if not splits:
        raise MetaCLEOError(
            "No rows can be set aside to check the model, because they all belong to one group "
            "or one point in time. Add more rows, or check the options group and time."
        )
    minutes = seconds / DEFAULT_BUDGET if math.isfinite(seconds) else 1
    wanted = max(_FEWEST_ROWS, _ENOUGH_ROWS * minutes ** (0.5 if minutes < 1 else 1.5))
    most = int(_MOST_CELLS * min(1, minutes)) // len(task.target)
    most = int(np.clip(most, _FEWEST_ROWS, _LARGEST_FOLD * (1 if splitter.looks_forward else 2)))
    splits = [(known, held[:: math.ceil(len(held) / most)]) for known, held in splits]
    wanted = min(wanted, most / 2)
    for used in range(1, len(splits)):
        if _are_enough(task, np.concatenate([held for _, held in splits[:used]]), wanted):
            return splits[:used]
    return splits


def _of_learned_classes(task: Task, splits: list[Split]) -> list[Split]:
    """Without the rows of a class that arose after a split, which the final model does know."""
    fewest = np.minimum(np.bincount(task.y) / 10, _ROWS_TO_LEARN_A_CLASS)
    kept = []
    for known, held in splits:
        is_learned = np.bincount(task.y[known], minlength=len(fewest)) >= fewest
        if is_learned.sum() > 1 and is_learned[task.y[held]].any():
            kept.append((known, held[is_learned[task.y[held]]]))
    return kept


def folds_for_known_members(splitter: Splitter, folds: list[Fold]) -> int:
    """How many folds it takes to weigh and score members that need not be searched for."""
    for used in range(2, len(folds)):
        y = splitter.strata[np.concatenate([fold.held_rows for fold in folds[:used]])]
        if len(y) >= _ROWS_TO_WEIGH and len(y) - np.bincount(y).max() >= _ROWS_TO_WEIGH / 5:
            return used
    return len(folds)


def _are_enough(task: Task, rows: np.ndarray, wanted: float) -> bool:
    minority = len(rows) - np.bincount(task.target.strata(task.y[rows])).max()
    groups = len(rows) if task.groups is None else len(np.unique(task.groups[rows]))
    plenty = len(rows) >= wanted and minority >= _ENOUGH_OF_A_RARE_CLASS
    return plenty and groups >= _ENOUGH_GROUPS


@dataclass(frozen=True, eq=False)
class Fold:
    """Places of rows in a task."""

    training_rows: np.ndarray  # any prefix of them is a fair sample
    held_rows: np.ndarray
    seed: int
    # Looking forward: rows from the time of the training rows that are not trained on either.
    contemporary_rows: np.ndarray = field(default_factory=lambda: np.arange(0))

    @classmethod
    def of(cls, splitter: Splitter, split: Split, place: int = 0) -> Self:
        known, held = split
        if not (splitter.looks_forward and len(held)):
            return cls(splitter.fair_order(known), held, splitter.seed)
        parts = max(_CONTEMPORARY_PARTS, len(known) // _MOST_CONTEMPORARIES)
        aside = splitter.take(known).folds(parts) == place + 1
        return cls(splitter.fair_order(known[~aside]), held, splitter.seed, known[aside])


class FoldViews:
    """The views of a fold, each made when first needed and then shared by its members."""

    def __init__(self, task: Task, fold: Fold) -> None:
        self._task, self.fold = task, fold
        self._views: dict[int, tuple[TrainingMatrices, Matrices]] = {}
        self._lock = Lock()

    def of_first(self, rows: int) -> tuple[TrainingMatrices, Matrices]:
        """Views of the first `rows` training rows, and of the held rows."""
        size = min(rows, len(self.fold.training_rows))
        with self._lock:
            if size not in self._views:
                if not self._views:  # every sample is a slice of this one copy
                    self._training = self._task.take(self.fold.training_rows)
                    self._held = self._task.table.take(self.fold.held_rows)
                training = _training_matrices(self._training.take(slice(size)), self.fold.seed)
                self._views[size] = training, Matrices(self._held, training.encoders)
            return self._views[size]

    def keep_within(self, size: float) -> None:
        with self._lock:
            for training, held in self._views.values():
                training.keep_within(0.8 * size / len(self._views))
                held.keep_within(0.2 * size / len(self._views))


def _training_matrices(task: Task, seed: int) -> TrainingMatrices:
    weights, split = task.weights / task.weights.mean(), Splitter.of(task, seed).split
    labels = Supervision(task.y, weights, len(task.target), seed, split, task.min_rows)
    return TrainingMatrices(task.table, labels)
