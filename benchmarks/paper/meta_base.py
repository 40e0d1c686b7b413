"""One row per table within the paper's limits: its measures, five accuracies and their times."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from time import process_time

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.tasks import CACHE, load, task_index
from metacleo.profiling.complexity.exact import Problem, row_limit
from metacleo.profiling.complexity.measures import table_complexity
from metacleo.profiling.complexity.pilot import pilot
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.meta_features import table_meta_features
from metacleo.profiling.sample import sample_rows

cached = Memory(CACHE / "paper", verbose=0).cache
_LIMITS = "rows <= 10000 and features <= 500 and classes <= 10 and missing_share == 0"
_MOST_ROWS = 2000


def _cross_validated(model: object, X: np.ndarray, y: np.ndarray) -> float:
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=folds).mean()


def _network(X: np.ndarray, y: np.ndarray) -> float:
    units = (X.shape[1] + len(np.unique(y))) // 2
    settings = {"learning_rate_init": 0.3, "momentum": 0.5, "max_iter": 100, "random_state": 0}
    return _cross_validated(MLPClassifier([units], "logistic", solver="sgd", **settings), X, y)


def _forest(X: np.ndarray, y: np.ndarray) -> float:
    return RandomForestClassifier(500, oob_score=True, random_state=0).fit(X, y).oob_score_


# scikit-learn has no C4.5. Its nearest is a tree on entropy, pruned by cost and complexity.
_TREE = DecisionTreeClassifier(
    criterion="entropy", min_samples_leaf=2, ccp_alpha=0.005, random_state=0
)
CLASSIFIERS: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "ANN": _network,
    "C4.5": partial(_cross_validated, _TREE),
    "SVM": partial(_cross_validated, SVC()),
    "RF": _forest,
    "3-NN": partial(_cross_validated, KNeighborsClassifier(3)),
}


@cached
def _example(name: str) -> dict[tuple[str, str], float]:
    whole, labels = labelled_table(*load(name))
    rows = sample_rows(whole, labels, _MOST_ROWS)
    table, y = whole.take(rows), labels[rows]
    X = np.hstack([table.numbers, *(np.equal.outer(c, range(30)) for c in table.codes.T)])
    X = np.nan_to_num(X[:, X.any(axis=0)])
    groups = {
        "standard": lambda: table_meta_features(table, y),
        "exact": lambda: table_complexity(table, y, predicted=False).measures,
        "predicted": lambda: table_complexity(table, y, predicted=True).measures,  # for its time
        "pilot": lambda: pilot(Problem.of(table, y, sample_rows(table, y, row_limit(table)))),
        "accuracy": lambda: {key: accuracy(X, y) for key, accuracy in CLASSIFIERS.items()},
    }
    example = {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        _warm_up()
        for group, measure in groups.items():
            start = process_time()
            example |= {(group, key): value for key, value in measure().items()}
            example["seconds", group] = process_time() - start
    return example


@cache
def _warm_up() -> None:
    table, y = labelled_table(*load("iris"))
    table_meta_features(table, y), table_complexity(table, y, predicted=True)


def meta_base() -> pd.DataFrame:
    """In the form of `predicted_complexity_base`, without subsamples."""
    families = task_index().query(_LIMITS).family
    examples = Parallel(-1)(delayed(_example)(name) for name in families.index)
    keys = [(name, family, 0) for name, family in families.items()]
    base = pd.DataFrame.from_dict(dict(zip(keys, examples, strict=True)), orient="index")
    return base.rename_axis(["task", "family", "subsample"])
