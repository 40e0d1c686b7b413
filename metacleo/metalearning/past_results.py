"""The pool's results on past tasks, as arrays with one row per task."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from metacleo.learners.member import Member
from metacleo.repository.catalogue import Repository
from metacleo.repository.records import TaskSummary
from metacleo.repository.seed import SeedRepository
from metacleo.training.shape import Shape

BRIER_FLOOR = 0.004  # differences among all but perfect scores count for little


@dataclass(frozen=True)
class PastResults:
    pool: list[Member]
    tasks: list[TaskSummary]
    shapes: np.ndarray  # columns in the order of `Shape`
    accuracy: np.ndarray
    rounds: np.ndarray
    fit_seconds: np.ndarray
    predict_seconds: np.ndarray
    megabytes: np.ndarray
    selection_gram: np.ndarray
    scoring_gram: np.ndarray

    @classmethod
    def of(cls, repository: Repository) -> Self:
        """That of the seed tasks, unless `repository` is a part of the seed."""
        seed = repository if isinstance(repository, SeedRepository) else SeedRepository()
        tasks = seed.tasks()
        shapes, arrays = seed.results([task.task_id for task in tasks])
        return cls(seed.pool, tasks, np.array([Shape(**shape) for shape in shapes]), **arrays)

    def without(self, task_id: str) -> Self:
        return self.take(np.flatnonzero([task.task_id != task_id for task in self.tasks]))

    def best_members(self, task_id: str) -> list[Member]:
        """The pool by Brier score on one task; nothing if its results are not here."""
        losses = dict(
            zip((task.task_id for task in self.tasks), self.relative_losses(), strict=True)
        )
        return [self.pool[place] for place in np.argsort(losses.get(task_id, []), kind="stable")]

    def take(self, rows: np.ndarray) -> Self:
        arrays = {f.name: getattr(self, f.name)[rows] for f in fields(self) if f.type is np.ndarray}
        return replace(self, tasks=[self.tasks[row] for row in rows], **arrays)

    @cached_property
    def pooled_gram(self) -> np.ndarray:
        """Over the out-of-fold and the held-out rows together, which is less noisy than either."""
        return (2 * self.selection_gram + self.scoring_gram) / 3

    def relative_losses(self) -> np.ndarray:
        """Each member's log Brier score on held-out rows, less that of the task's best member."""
        losses = log_brier(np.diagonal(self.scoring_gram, axis1=1, axis2=2))
        return losses - losses.min(axis=1, keepdims=True)


def among(grams: np.ndarray, members: list[int]) -> np.ndarray:
    return grams[:, np.array(members)[:, None], members].astype(np.float64)


def log_brier(brier: np.ndarray | float) -> np.ndarray:
    return np.log(brier + BRIER_FLOOR)
