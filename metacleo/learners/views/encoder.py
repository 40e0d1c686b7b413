"""The interface of a view's building block."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metacleo.columns.table import Table
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.targets.scores import are_amounts, right_answers

Split = tuple[np.ndarray, np.ndarray]  # rows to fit on, rows to score

SAMPLE_ROWS = 20_000  # enough to estimate a scale or a quantile
_FARTHEST = 5  # standard deviations


@dataclass(frozen=True)
class Supervision:
    """The labels of the training rows, of which any prefix is a fair sample."""

    y: np.ndarray
    weights: np.ndarray
    n_classes: int
    seed: int
    splits: Callable[..., list[Split]]  # five, or at most as many as it is told
    min_rows: int  # whatever an encoder keeps about cells must sum up so many rows

    @property
    def of_amounts(self) -> bool:
        return are_amounts(self.y)

    def answers(self, rows: int | None = None) -> np.ndarray:
        """Of the first rows: a column for each class, or the amount with its huge values cut."""
        return right_answers(self.y[:rows], self.n_classes).clip(-_FARTHEST, _FARTHEST)


class Encoder:
    """Turns a table, and the blocks made of it so far, into one more block."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        """Fit to the training rows. `blocks` are the view's inputs, then its guides."""

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        raise NotImplementedError

    def of_training_rows(
        self, table: Table, labels: Supervision, *blocks: np.ndarray
    ) -> np.ndarray:
        """The block for the training rows, in which a row must not see its own label."""
        return self.forward(NUMPY, table, *blocks)


class Joined(Encoder):
    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        filled = [block for block in blocks if block.shape[1]]
        if not filled:
            return xp.zeros_per_row(table.numbers, 1)
        return filled[0] if len(filled) == 1 else xp.hstack(filled)
