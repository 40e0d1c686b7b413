"""A member as fitted on one set of rows. A large model waits on disk until it is needed."""

import pickle
import weakref
from contextlib import suppress
from dataclasses import dataclass, replace
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, Self

import numpy as np

from metacleo.graph.operations import Array, Operations
from metacleo.learners.definition import Model, Step, rough_probabilities
from metacleo.learners.views.cache import Encoders, Matrices
from metacleo.training.transforms import LabelTransform

_MOST_BYTES_HELD = 4e6


@dataclass(frozen=True)
class MeanAnswer:
    """The model of rows that offer nothing to learn: one class, or no differences."""

    answer: np.ndarray

    def forward(self, xp: Operations, X: Array) -> Array:
        return xp.zeros_per_row(X, len(self.answer)) + self.answer


class ModelHandle:
    """Holds a model in memory, or in a temporary file without a name that ends with the handle."""

    def __init__(self, model: Model | Step, may_spill: bool = True) -> None:
        self._model: Model | Step | None = model
        self._lock = Lock()
        self.has_graph = hasattr(model, "forward")
        self.nodes: int = getattr(model, "nodes", 0) if self.has_graph else 0  # of its trees
        if may_spill and self.has_graph and getattr(model, "nbytes", 0) > _MOST_BYTES_HELD:
            with suppress(OSError):  # on a full disk it stays in memory
                self._file = TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                with open(self._file.fileno(), "wb", closefd=False) as writer:
                    pickle.dump(model, writer, protocol=5)
                self._model = None

    def load(self) -> Model | Step:
        if self._model is not None:
            return self._model
        with self._lock, open(self._file.fileno(), "rb", closefd=False) as reader:
            reader.seek(0)
            return pickle.load(reader)

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it takes its model along."""
        return type(self), (self.load(),)


@dataclass(frozen=True)
class FittedMember:
    view: str
    encoders: Encoders
    handle: ModelHandle
    seen: np.ndarray  # for each class, whether the learner was shown it
    transform: LabelTransform | None = None  # for amounts
    weight: int = 1  # among the models of its member

    def in_memory(self) -> Self:
        return replace(self, handle=ModelHandle(self.handle.load(), may_spill=False))

    def forward(self, matrices: Matrices) -> Array:
        xp, X, texts = matrices.xp, matrices[self.view], matrices.table.texts
        return self.restored(rough_probabilities(xp, self.handle.load(), X, texts), matrices)

    def restored(self, learned: Array, matrices: Matrices) -> Array:
        """The answers for the task, from those for what the learner was shown."""
        if self.transform:
            return self.transform.decode(learned, matrices)
        if self.seen.all():
            return learned
        return matrices.xp.take(learned, (np.cumsum(self.seen) - 1).clip(0), axis=1) * self.seen
