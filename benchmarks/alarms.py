"""How often `evaluate` raises its alarm, rightly and wrongly: python -m benchmarks.alarms

A model is fitted on 1,000 random rows of a table. Batches of its other rows are evaluated as they
are, and then with the most important number spoiled or half of the labels shuffled.
"""

import numpy as np
import pandas as pd

from benchmarks.tasks import DATA, sample_of_families
from metacleo import MetaCLEOClassifier, MetaCLEORegressor
from metacleo.assessment.evaluation import Evaluation
from metacleo.sources.examples import Examples

SIZES = (50, 200, 1000)
CONDITION = "4000 <= rows <= 30000 and features <= 40 and not synthetic"


def measure(table: pd.DataFrame, estimator: type) -> dict:
    table, rng = table.sample(frac=1, random_state=0), np.random.default_rng(0)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = estimator(n_jobs=1, time_budget=5, time=None).fit(X[:1000], y[:1000])

    def alarms(X: pd.DataFrame, y: pd.Series) -> bool:
        return not Evaluation.of(model.winner_, Examples(X, y, None, {}), X[[]]).trusted

    found = {}
    for size in SIZES:
        batches = [slice(start, start + size) for start in range(1000, len(X) - size + 1, size)]
        found[f"fresh_{size}"] = np.mean([alarms(X[rows], y[rows]) for rows in batches[:8]])
    X, y = X[1000:1500], y[1000:1500]
    mixed = y.iloc[np.r_[:250, 250 + rng.permutation(250)]]
    found["labels_shuffled"] = alarms(X, mixed)
    numbers = [name for name in X if model.kinds_[name] == "number" and X[name].nunique() > 10]
    if numbers:
        name = pd.Series(model.feature_importances_, X.columns)[numbers].idxmax()
        for change, factor in {"times_100": 100, "times_2.2": 2.2, "blank": np.nan}.items():
            found[change] = alarms(
                X.assign(**{name: X[name].astype(float) * factor}), pd.Series(np.nan, y.index)
            )
    return found


def main() -> None:
    amounts = pd.read_csv(DATA / "regression" / "index.csv", index_col="name")
    amounts = amounts.query("4000 <= rows <= 30000 and features <= 40").sample(
        frac=1, random_state=1
    )
    tasks = [(DATA, name, MetaCLEOClassifier) for name in sample_of_families(CONDITION, 14)]
    tasks += [
        (DATA / "regression", name, MetaCLEORegressor)
        for name in amounts.drop_duplicates("family").index[:8]
    ]
    rows = {
        name: measure(pd.read_parquet(at / f"{name}.parquet"), kind) for at, name, kind in tasks
    }
    table = pd.DataFrame(rows).T.astype(float)
    print(table.round(2).to_string(), table.agg(["mean", "count"]).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
