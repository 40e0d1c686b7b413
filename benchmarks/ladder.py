"""Our error over that of bagged default LightGBM, beside TabArena's: python -m benchmarks.ladder

The error is 1 - ROC AUC for two classes, log loss for more, and RMSE with --amounts. All the
ladder's families are left out of the repository. Results are cached; --fresh discards them.
"""

import argparse
import time

import pandas as pd
from joblib import Memory
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.tasks import AMOUNTS, CACHE, DATA, family_of, load
from metacleo import MetaCLEOClassifier, MetaCLEORegressor
from metacleo.repository.seed import SeedRepository

MEMORY = Memory(CACHE / "ladder", verbose=0)
_LEFT_OUT = {"bank-marketing": ["V10", "V11", "V12"]}  # as in TabArena


def reference(name: str, amounts: bool) -> pd.DataFrame:
    rows = pd.read_csv(DATA.parent / "reference" / f"{name}.csv")
    rows = rows[(rows.metric == "rmse") == amounts]
    return rows.assign(table=AMOUNTS + rows.table) if amounts else rows


def ladder_families() -> set[str]:
    tables = (reference("ladder_lightgbm", amounts).table for amounts in (False, True))
    return {family_of(table) for some in tables for table in some}


@MEMORY.cache
def measure(table: str, metric: str, fold: int, budget: float) -> tuple[float, float]:
    X, y = load(table)
    X = X.drop(columns=_LEFT_OUT.get(table, []))
    splitter, estimator = StratifiedKFold, MetaCLEOClassifier
    if metric == "rmse":
        splitter, estimator = KFold, MetaCLEORegressor
    known, held = list(splitter(3, shuffle=True, random_state=0).split(X, y))[fold]
    repository = SeedRepository(ladder_families())
    model = estimator(metric=metric, time_budget=budget, repository=repository)
    start = time.perf_counter()
    model.fit(X.iloc[known], y.iloc[known])
    seconds = time.perf_counter() - start
    if metric == "rmse":
        return root_mean_squared_error(y.iloc[held], model.predict(X.iloc[held])), seconds
    answers = model.predict_proba(X.iloc[held])
    if metric == "log_loss":
        return log_loss(y.iloc[held], answers, labels=model.classes_), seconds
    return 1 - roc_auc_score(y.iloc[held] == model.classes_[1], answers[:, 1]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--amounts", action="store_true")
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()
    if arguments.fresh:
        MEMORY.clear(warn=False)
    MetaCLEOClassifier().fit(*load("wine"))  # imports are not fitting time
    folds = reference("ladder_lightgbm", arguments.amounts)
    folds[["ours", "seconds"]] = [
        measure(fold.table, fold.metric, fold.fold, arguments.budget) for fold in folds.itertuples()
    ]
    tables = folds.groupby("table")[["error", "ours", "seconds"]].mean()
    ratios = tables["over_lightgbm"] = tables.ours / tables.error
    print(tables.round(4).to_string())
    published = reference("tabarena", arguments.amounts)
    print(published.groupby("method").over_lightgbm.agg(gmean).round(3).to_string())
    print(
        f"metacleo: {gmean(ratios):.3f} in {gmean(tables.seconds):.1f} s; "
        f"{gmean(ratios.nlargest(len(ratios) - 2)):.3f} without its two best tables"
    )


if __name__ == "__main__":
    main()
