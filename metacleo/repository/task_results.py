"""A task's results as arrays, which is how a repository hands them to the planner."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np

from metacleo.learners.member import Member
from metacleo.repository.records import PER_MEMBER, PoolResults, StoredMember, TaskSummary
from metacleo.training.shape import Shape


@dataclass(frozen=True)
class TaskResults:
    task: TaskSummary
    keys: tuple[str, ...]  # of the members, by `result_keys`
    shape: Shape
    values: np.ndarray  # (`PER_MEMBER`, members), with NaN for what was not measured
    grams: np.ndarray  # (`GRAMS`, members, members); the same twice if no rows were held out

    @classmethod
    def of(cls, task: TaskSummary, stored: PoolResults) -> Self:
        size = len(stored.members)
        values = [getattr(stored, name) or [np.nan] * size for name in PER_MEMBER]
        grams = [stored.selection_gram, stored.scoring_gram or stored.selection_gram]
        return cls(
            task,
            result_keys(stored.members, stored.revisions),
            Shape(**stored.shape),
            np.array(values, np.float32),
            np.array(grams, np.float32).reshape(len(grams), size, size),
        )


def result_keys(
    members: Iterable[Member | StoredMember], revisions: Iterable[int] | None
) -> tuple[str, ...]:
    """Only results with the same key are compared: the same settings, and the same revision."""
    pairs = zip(members, revisions or repeat(1), strict=False)
    return tuple(f"{member.name}@{revision}" for member, revision in pairs)


def current_revisions(members: Iterable[Member]) -> list[int]:
    return [member.definition.revision for member in members]
