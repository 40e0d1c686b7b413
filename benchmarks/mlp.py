"""Our MLP beside scikit-learn's, with the same layers: python -m benchmarks.mlp

Times are processor seconds on one thread.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.tasks import load, sample_of_families
from metacleo.graph.operations import NUMPY
from metacleo.learners.definition import Lesson
from metacleo.learners.networks.mlp import MLP
from metacleo.learners.rounds import Rounds

_SETTINGS = MLP.with_defaults({})
_LAYERS = (96, 96)  # what those settings give


def our_mlp(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """It stops by a tenth of the rows, as scikit-learn's does."""
    X, X_held, y, y_held = train_test_split(X, y, test_size=0.1, stratify=y, random_state=0)
    rounds = Rounds(validation=X_held, validation_y=y_held, validation_weights=np.ones(len(y_held)))
    lesson = Lesson(X, y, np.ones(len(y)), y.max() + 1, [], 0, rounds)
    return partial(MLP.fit(lesson, **_SETTINGS).forward, NUMPY)


def their_mlp(X: np.ndarray, y: np.ndarray, **settings: Any) -> Callable[[np.ndarray], np.ndarray]:
    model = MLPClassifier(_LAYERS, early_stopping=True, random_state=0, **settings)
    return model.fit(X, y).predict_proba


MLPS = {
    "ours": our_mlp,
    "scikit-learn": their_mlp,
    "scikit-learn at our learning rate": partial(their_mlp, learning_rate_init=0.01),
}


def mlps_on(name: str) -> dict[str, float]:
    frame, labels = load(name)
    encoder = make_column_transformer(
        (
            OneHotEncoder(sparse_output=False, max_categories=20),
            make_column_selector(dtype_exclude="number"),
        ),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    X, y = encoder.fit_transform(frame).astype(np.float32), pd.factorize(labels)[0]
    X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
    figures = {}
    for peer, fit in MLPS.items():
        start = time.process_time()
        predict = fit(X, y)
        figures[f"{peer}: seconds"] = time.process_time() - start
        figures[f"{peer}: Brier score"] = brier_score_loss(y_test, predict(X_test))
    return figures


def main() -> None:
    names = sample_of_families("1000 <= rows <= 10000 and features <= 60 and classes <= 4", 12)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        mlps = pd.DataFrame([mlps_on(name) for name in names]).apply(gmean)
    print(f"Geometric means over {len(names)} tables\n{mlps.round(4).to_string()}")


if __name__ == "__main__":
    main()
