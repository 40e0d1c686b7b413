"""Each view of a set of rows is computed once and shared by all members and threads."""

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Lock

import numpy as np

from metacleo.columns.five_rows import smoothed
from metacleo.columns.table import Table
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.machine import work_seconds
from metacleo.learners.views import VIEWS
from metacleo.learners.views.encoder import Encoder, Supervision
from metacleo.learners.views.screening import Screen


def blocks_of(views: Iterable[str], guides: bool = False) -> set[str]:
    """The views, and all that they are made of."""
    found = set()
    for name in views:
        view = VIEWS[name]
        found |= {name} | blocks_of(view.inputs + (view.guides if guides else ()), guides)
    return found


@dataclass(frozen=True, eq=False)
class Encoders:
    """What was learned from some training rows, without those rows."""

    screen: Screen
    by_name: dict[str, Encoder]


class Matrices:
    """Views of new rows."""

    def __init__(self, table: Table, encoders: Encoders, xp: Operations = NUMPY) -> None:
        self.encoders, self.xp = encoders, xp
        self.table = encoders.screen.apply(xp, table)
        self._seconds: dict[str, float] = {}  # what each block cost by itself
        self._matrices: dict[str, Array] = {}
        self._locks = {name: Lock() for name in VIEWS}

    def __getitem__(self, name: str) -> np.ndarray:
        with self._locks[name]:
            matrix = self._matrices.get(name)
            if matrix is None:
                blocks = [self[needed] for needed in self._needs(name)]
                start = work_seconds()
                matrix = self.xp.ascontiguousarray(self._make(name, blocks), np.float32)
                self._matrices[name] = matrix
                self._seconds.setdefault(name, work_seconds() - start)
            return matrix

    def seconds_for(self, name: str) -> float:
        """The processor time of a view and all its blocks, as if nothing were shared."""
        return sum(self._seconds.get(block, 0.0) for block in blocks_of([name], guides=True))

    def bytes_for(self, name: str) -> int:
        blocks = [self[block] for block in blocks_of([name])]
        return sum({id(block): block.nbytes for block in blocks}.values())

    def keep_within(self, size: float) -> None:
        """Forget the largest matrices until at most `size` bytes are held."""
        sizes = {name: matrix.nbytes for name, matrix in self._matrices.copy().items()}
        while sum(sizes.values()) > size:
            largest = max(sizes, key=sizes.__getitem__)
            del sizes[largest], self._matrices[largest]

    def _needs(self, name: str) -> tuple[str, ...]:
        return VIEWS[name].inputs

    def _make(self, name: str, blocks: list[np.ndarray]) -> np.ndarray:
        return self.encoders.by_name[name].forward(self.xp, self.table, *blocks)


class TrainingMatrices(Matrices):
    """Views of the training rows; asking for one fits its encoders."""

    def __init__(self, table: Table, labels: Supervision) -> None:
        super().__init__(table, Encoders(Screen.fit(table, labels), {}))
        self.labels = labels

    def categorical(self, name: str) -> list[int]:
        """The columns of a view that a learner should treat as categories."""
        return list(range(len(self.table.levels))) if name == "native" else []

    def _needs(self, name: str) -> tuple[str, ...]:
        return VIEWS[name].inputs + (() if name in self.encoders.by_name else VIEWS[name].guides)

    def _make(self, name: str, blocks: list[np.ndarray]) -> np.ndarray:
        view, encoders = VIEWS[name], self.encoders.by_name
        if name not in encoders:
            encoder = view.make()
            encoder.learn(self.table, self.labels, *blocks)
            encoders[name] = encoder
        inputs = blocks[: len(view.inputs)]
        block = encoders[name].of_training_rows(self.table, self.labels, *inputs)
        if view.smoothed:
            return smoothed(block.astype(np.float32, copy=False), self.labels.min_rows)
        return block
