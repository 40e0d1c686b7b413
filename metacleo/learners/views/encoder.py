"""The interface of a view's building block."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metacleo.columns.table import Table

Split = tuple[np.ndarray, np.ndarray]  # rows to fit on, rows to score

SAMPLE_ROWS = 20_000  # enough to estimate a scale or a quantile


@dataclass(frozen=True)
class Supervision:
    """The labels of the training rows, of which any prefix is a fair sample."""

    y: np.ndarray
    weights: np.ndarray
    n_classes: int
    seed: int
    splits: Callable[[], list[Split]]


class Encoder:
    """Turns a table, and the blocks made of it so far, into one more block."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        """Fit to the training rows. `blocks` are the view's inputs, then its guides."""

    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def transform_training(
        self, table: Table, labels: Supervision, *blocks: np.ndarray
    ) -> np.ndarray:
        """The block for the training rows, in which a row must not see its own label."""
        return self.transform(table, *blocks)


class Joined(Encoder):
    def transform(self, table: Table, *blocks: np.ndarray) -> np.ndarray:
        filled = [block for block in blocks if block.shape[1]]
        if not filled:
            return np.zeros((len(table), 1))
        return filled[0] if len(filled) == 1 else np.hstack(filled)
