"""Retraining, and a suggestion that remembers last month: python -m benchmarks.next_month

Last month's table is the first 85% of the training rows, and this month's is all of them. Times
are those of the fit. One row is timed through `mlflow.pyfunc`.
"""

import os
from contextlib import chdir
from tempfile import TemporaryDirectory
from timeit import repeat
from unittest.mock import patch

import mlflow
import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.tasks import load, sample_of_families, task_index, train_and_test
from metacleo.checks.sketch import name_sketch
from metacleo.jobs.retrain import retrain
from metacleo.jobs.suggest import suggest
from metacleo.repository.seed import SeedRepository


def measure(name: str) -> dict:
    X, X_test, y, y_test = train_and_test(name)
    table, options = X.assign(label=y), {"metric": "accuracy"}
    table[: len(table) * 85 // 100].to_parquet("old.parquet")
    table.to_parquet("new.parquet")
    store = {"repository_experiment": name}
    first = suggest("old.parquet", "label", options, **store)
    retrained = retrain(first.model_uri, "new.parquet", remember=False, **store)
    second = suggest("new.parquet", "label", options, **store)
    served, row = mlflow.pyfunc.load_model(first.model_uri), X_test[:1]
    return {
        "found": second.neighbors[0]["task"] == "old",
        "first_test": first.model.score(X_test, y_test),
        "second_test": second.model.score(X_test, y_test),
        "second_score": float(second.model.score_),
        "retrained_test": retrained.model.score(X_test, y_test),
        "row_ms": 1000 * np.median(repeat(lambda: served.predict(row), number=1, repeat=30)),
        "second_time": second.seconds / first.seconds,
        "retrain_time": retrained.seconds / first.seconds,
    }


def main() -> None:
    names = sample_of_families("900 <= rows <= 6000 and features <= 40 and classes <= 6", 30)
    names = [name for name in names if name_sketch(load(name)[0], "label")][:10]
    seed = SeedRepository(set(task_index().family[names]))
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_CACHE_HOME"] = folder
        with patch.object(SeedRepository, "tasks", return_value=seed.tasks()):
            suggest("sklearn:wine", remember=False)  # imports are not fitting time
            table = pd.DataFrame([measure(name) for name in names], names)
    print(table.round(3).to_string())
    print(table.filter(regex="test|score|found").mean().round(4).to_string())
    print(table.filter(like="time").apply(gmean).round(2).to_string())
    print(f"one row: median {table.row_ms.median():.1f} ms")


if __name__ == "__main__":
    main()
