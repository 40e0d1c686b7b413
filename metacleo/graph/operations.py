"""The `xp` that computes: numpy, and the few operations that a graph must do in another way."""

from collections.abc import Callable
from typing import Any

import numpy as np

Operations = Any  # `NUMPY`, or a `Tracer`
Array = Any  # a numpy array, or a tracer's `Tensor`

_CELLS_AT_ONCE = 400_000
_FEW = 5


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities from a score per class, or from one score for the second of two classes."""
    if scores.ndim == 1:
        second = 0.5 + 0.5 * np.tanh(0.5 * scores)
        return np.column_stack([1 - second, second])
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


class _Numpy:
    softmax = staticmethod(softmax)

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)

    def zeros_per_row(self, x: np.ndarray, width: int) -> np.ndarray:
        return np.zeros((len(x), width))

    def by_blocks(self, step: Callable[[Array], Array], x: np.ndarray, width: int) -> np.ndarray:
        """`step(x)`, on so few rows at a time that `width` values of each stay in the cache."""
        rows = max(64, _CELLS_AT_ONCE // width)
        return np.concatenate([step(x[start : start + rows]) for start in range(0, len(x), rows)])

    def lookup(self, table: np.ndarray, places: np.ndarray) -> np.ndarray:
        return table[places]

    def place_among(self, keys: np.ndarray, x: np.ndarray, size: int) -> np.ndarray:
        """Each value's place among `keys`, counted from 1, or else 0. All are below `size`."""
        places = np.zeros(size, np.int32)
        places[keys] = np.arange(1, len(keys) + 1)
        return places[x]

    def last_at_most(self, ascending: np.ndarray, x: np.ndarray) -> np.ndarray:
        """For each value, the place of the last entry that is not above it, or else 0."""
        return np.maximum(np.searchsorted(ascending, x, "right") - 1, 0)

    def interpolate(self, x: np.ndarray, knots: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """Each column along its own knots: the ascending inputs, and their outputs."""
        results = np.empty(x.shape, np.float32)
        for column, (inputs, outputs) in enumerate(knots):
            results[:, column] = np.interp(x[:, column], inputs, outputs)
        return results

    def top_k(self, x: np.ndarray, count: int) -> np.ndarray:
        """The places of each row's largest values. Of a few, the first wins a tie."""
        if count > _FEW:
            return np.argpartition(x, -count, axis=1)[:, -count:]
        x, places = x.copy(), np.empty((len(x), count), np.intp)
        for found in places.T:
            found[:] = x.argmax(axis=1)
            x[np.arange(len(x)), found] = -np.inf
        return places

    def ranks(self, x: np.ndarray) -> np.ndarray:
        """For each value, how many in its row are smaller; an equal one counts half."""
        from scipy.stats import rankdata

        return rankdata(x, axis=1) - 1

    def manhattan(self, x: np.ndarray, points: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(x, points, "cityblock").astype(x.dtype, copy=False)

    def sum_by_owner(self, x: np.ndarray, owners: np.ndarray, zeros: np.ndarray) -> np.ndarray:
        """The sum of each owner's values, added in order. `zeros` has a place for every owner."""
        return np.bincount(owners, x, len(zeros))

    def sparse_product(
        self,
        x: np.ndarray,
        owners: np.ndarray,
        places: np.ndarray,
        table: np.ndarray,
        zeros: np.ndarray,
    ) -> np.ndarray:
        """The same for `x[:, None] * table[places]`. The owners are ascending."""
        from scipy.sparse import csr_array

        starts = np.searchsorted(owners, np.arange(len(zeros) + 1))
        return csr_array((x, places, starts), (len(zeros), len(table))) @ table.astype(
            x.dtype, copy=False
        )

    def trees(self, model: Any, x: np.ndarray) -> np.ndarray:
        """The probabilities of a tree model, from the library that fitted it."""
        return model.predict_proba(x)

    def external(self, owner: Any, method: str, x: np.ndarray) -> np.ndarray:
        """Another package's step that has no `forward`."""
        return getattr(owner, method)(x)


NUMPY: Operations = _Numpy()
