"""The peers. This module runs in their own environment, which has no metacleo."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from benchmarks.race.track import ON_AMOUNTS, Entry, Fitted, run
from benchmarks.tasks import stock_forest

# On two cores and in a minute, stacking and parallel folds only cost this preset time.
_BEST = {
    "presets": "best_quality_v150",
    "num_stack_levels": 0,
    "dynamic_stacking": False,
    "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"},
}


def autogluon(metric: str, options: dict, entry: Entry) -> Callable[[], Fitted]:
    from autogluon.tabular import TabularPredictor

    table = entry.X.assign(__label__=entry.y)
    kind = "binary" if entry.y.nunique() == 2 else "multiclass"
    kind = "regression" if metric == "rmse" else kind

    def fit() -> Fitted:
        model = TabularPredictor("__label__", kind, metric, str(entry.folder), verbosity=0)
        model.fit(table, time_limit=60 * entry.share, **options)
        model.persist()
        return Fitted(model.predict, model.predict_proba)

    return fit


def flaml(task: str, metric: str, entry: Entry) -> Callable[[], Fitted]:
    from flaml import AutoML

    def renamed(X: pd.DataFrame) -> pd.DataFrame:
        """Its LightGBM refuses names with punctuation."""
        return X.set_axis([f"column_{place}" for place in range(X.shape[1])], axis="columns")

    def fit() -> Fitted:
        model = AutoML(task=task, metric=metric, verbose=0, seed=0)
        model.fit(renamed(entry.X), entry.y, time_budget=20 * entry.share)
        return Fitted(
            lambda X: model.predict(renamed(X)), lambda X: model.predict_proba(renamed(X))
        )

    return fit


def catboost(entry: Entry) -> Callable[[], Fitted]:
    from catboost import CatBoostClassifier

    categories = list(entry.X.select_dtypes(exclude="number"))

    def readable(X: pd.DataFrame) -> pd.DataFrame:
        """CatBoost takes no gaps in a category."""
        return X.assign(**{name: X[name].astype("string").fillna("") for name in categories})

    def fit() -> Fitted:
        model = CatBoostClassifier(cat_features=categories, silent=True, allow_writing_files=False)
        model.fit(readable(entry.X), entry.y)
        return Fitted(
            lambda X: model.predict(readable(X)), lambda X: model.predict_proba(readable(X))
        )

    return fit


def forest(entry: Entry) -> Callable[[], Fitted]:
    def fit() -> Fitted:
        model = stock_forest().fit(entry.X, entry.y)
        return Fitted(model.predict, model.predict_proba)

    return fit


PEERS = {
    "AutoGluon best": partial(autogluon, "accuracy", _BEST),
    "AutoGluon medium": partial(autogluon, "accuracy", {"presets": "medium_quality"}),
    "FLAML": partial(flaml, "classification", "accuracy"),
    "CatBoost": catboost,
    "random forest": forest,
    "AutoGluon best, log loss": partial(autogluon, "log_loss", _BEST),
    "AutoGluon medium" + ON_AMOUNTS: partial(autogluon, "rmse", {"presets": "medium_quality"}),
    "FLAML" + ON_AMOUNTS: partial(flaml, "regression", "rmse"),
}

if __name__ == "__main__":
    run(PEERS)
