"""Extra columns for trees, which cannot combine columns by themselves."""

import numpy as np

from metacleo.columns.table import Table
from metacleo.graph.operations import Array, Operations
from metacleo.learners.views.encoder import Encoder, Supervision
from metacleo.learners.views.scaling import LARGEST


class Formulas(Encoder):
    """Differences, ratios and products of the numbers that matter most."""

    _OPERANDS = 7

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        importances = blocks[0][:2000, : table.numbers.shape[1]].std(axis=0)
        operands = np.argsort(-importances, kind="stable")[: self._OPERANDS]
        self.first, self.second = operands[np.array(np.triu_indices(len(operands), 1))]

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        first, second = table.numbers[:, self.first], table.numbers[:, self.second]
        with np.errstate(all="ignore"):
            results = [first - second, first / second, first * second]
            return xp.hstack([part.astype(np.float32) for part in results]).clip(-LARGEST, LARGEST)


class Leading(Encoder):
    """The first columns of a block that is ordered by importance."""

    def __init__(self, count: int) -> None:
        self.count = count

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        return blocks[0][:, : self.count]
