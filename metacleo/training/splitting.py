"""The one splitter behind every inner split: folds, encoding, fusion and thresholds."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from metacleo.checks.task import Task
from metacleo.learners.views.encoder import Split
from metacleo.targets.strata import Strata

SplitKind = Literal["shuffled", "grouped", "forward"]


@dataclass(frozen=True)
class Splitter:
    """Stratifies by label, keeps each group on one side, and never trains on later rows."""

    strata: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    seed: int
    dates: np.ndarray | None = None  # the times, even where they do not decide the splits

    @classmethod
    def of(cls, task: Task, seed: int) -> Self:
        return cls(task.target.strata(task.y), task.groups, task.times, seed, task.dates)

    def take(self, rows: np.ndarray) -> Self:
        groups, times, dates = (
            None if values is None else values[rows]
            for values in (self.groups, self.times, self.dates)
        )
        return type(self)(self.strata[rows], groups, times, self.seed, dates)

    @property
    def looks_forward(self) -> bool:
        return self.times is not None and self.times.min() < self.times.max()

    @property
    def kind(self) -> SplitKind:
        if self.looks_forward:
            return "forward"
        return "shuffled" if self.groups is None else "grouped"

    def split(self, count: int = 5) -> list[Split]:
        """At most `count` splits, in time order if there is one; none if the rows are one group."""
        if self.looks_forward:
            splits = self._forward(count)
        else:
            folds = self.folds(count)
            splits = [(folds != fold, folds == fold) for fold in range(count)]
        return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in splits if a.any() and b.any()]

    def blocks(self) -> list[Split]:
        """Splits that hold every row once, for choices so small that later rows may inform them."""
        parts = self.periods(5) if self.looks_forward else self.folds(5)
        masks = [parts == part for part in np.unique(parts)]
        return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in masks if not held.all()]

    def periods(self, count: int) -> np.ndarray:
        """Each row's place among at most `count` stretches of time with about as many rows each."""
        assert self.dates is not None
        return np.searchsorted(np.sort(self.dates), self.dates) * count // len(self.dates)

    def fair_order(self, rows: np.ndarray) -> np.ndarray:
        """The rows, shuffled so that every prefix has each class in its proportion."""
        rows = np.random.default_rng(self.seed).permutation(rows)
        strata = Strata.of(self.strata[rows])
        turns = strata.ranks / np.repeat(strata.sizes, strata.sizes)
        return rows[strata.order[np.argsort(turns, kind="stable")]]

    def folds(self, count: int) -> np.ndarray:
        """Each row's fold, regardless of time: groups are dealt like cards, by label and size."""
        groups = np.arange(len(self.strata)) if self.groups is None else self.groups
        _, first, member_of, sizes = np.unique(
            groups, return_index=True, return_inverse=True, return_counts=True
        )
        shuffle = np.random.default_rng(self.seed).permutation(len(sizes))
        folds = np.empty(len(sizes), int)
        folds[np.lexsort((shuffle, -sizes, self.strata[first]))] = np.arange(len(sizes)) % count
        return folds[member_of]

    def _forward(self, count: int) -> list[Split]:
        assert self.times is not None
        moments = np.sort(self.times)
        starts = moments[np.arange(1, count + 1) * len(moments) // (count + 1)]
        starts = np.unique(np.maximum(starts, moments[moments > moments[0]][0]))
        blocks = np.searchsorted(starts, self.times, side="right")
        return [
            self._without_shared_groups(blocks < block, blocks == block, block)
            for block in range(1, len(starts) + 1)
        ]

    def _without_shared_groups(self, earlier: np.ndarray, later: np.ndarray, block: int) -> Split:
        if self.groups is None:
            return earlier, later
        held = np.unique(self.groups[later])
        if np.isin(self.groups[earlier], held).mean() > 0.5:
            held = held[block % 3 :: 3]  # the same groups recur, so only some can be scored
        is_held = np.isin(self.groups, held)
        return earlier & ~is_held, later & is_held
