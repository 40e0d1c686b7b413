"""Trees that scikit-learn pickled before 1.10, which gave them categories.

`pickle.load` may be the user's own call, so no unpickler of ours can redirect these classes. They
are replaced where a pickle looks them up, for as long as one predictor is being read.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.tree import _classes, _tree

_ESTIMATORS = [
    f"{kind}Tree{task}" for kind in ("Decision", "Extra") for task in ("Classifier", "Regressor")
]


class _Tree(_tree.Tree):
    def __new__(cls, features: int, classes: np.ndarray, outputs: int, *categories: Any) -> Any:
        return super().__new__(
            cls, features, classes, outputs, *(categories or [np.full(features, -1)])
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        nodes = np.zeros(len(state["nodes"]), _tree.NODE_DTYPE)
        nodes["split_kind"] = np.where(state["nodes"]["left_child"] < 0, -1, 0)  # leaf or numeric
        for field in state["nodes"].dtype.names:
            nodes[field] = state["nodes"][field]
        super().__setstate__(state | {"nodes": nodes})


def _without_categories(estimator: type) -> type:
    def set_state(self: Any, state: dict[str, Any]) -> None:
        self.__class__ = estimator
        vars(self).update({"is_categorical_": None, "categorical_features": None} | state)

    return type(estimator.__name__, (estimator,), {"__setstate__": set_state})


_CURRENT = {(_tree, "Tree"): _tree.Tree} | {(_classes, n): vars(_classes)[n] for n in _ESTIMATORS}


@contextmanager
def former_trees() -> Iterator[None]:
    for (module, name), current in _CURRENT.items():
        setattr(module, name, _Tree if module is _tree else _without_categories(current))
    try:
        yield
    finally:
        for (module, name), current in _CURRENT.items():
            setattr(module, name, current)
