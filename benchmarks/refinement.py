"""Test error with 30 trials over that without: python -m benchmarks.refinement

Each table is of another family, outside the ladder's and the race's, and gives 700 training rows.
The study was designed on every second table of the list, and is measured on those between.
"""

import argparse
import time

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks.ladder import ladder_families
from benchmarks.tasks import CACHE, split, task_index
from metacleo import MetaCLEOClassifier
from metacleo.options import REFINE_TRIALS
from metacleo.repository.seed import SeedRepository

_ROWS = 700
_TEST_ROWS = 3000
_LEAST_ERROR = 0.001  # so that one row of a solved table cannot decide the mean


def tables() -> list[str]:
    index = task_index()
    index = index[~index.family.isin({*ladder_families(), *index.family[index.race]})]
    index = index.query("rows >= 1300 and features <= 40 and classes <= 5")
    index = index.query("minority_rows >= 0.05 * rows").sample(frac=1, random_state=0)
    return list(index.drop_duplicates("family").index[1::2])


@Memory(CACHE / "refinement", verbose=0).cache
def measure(name: str, metric: str, trials: int) -> tuple[float, float]:
    X, X_test, y, y_test = split(name, _ROWS)
    repository = SeedRepository([task_index().family[name]])
    start = time.process_time()
    model = MetaCLEOClassifier(metric=metric, refine_trials=trials, repository=repository, n_jobs=1)
    model.fit(X, y)
    seconds = time.process_time() - start
    score = model.winner_.evaluate(X_test[:_TEST_ROWS], y_test[:_TEST_ROWS])[metric]
    return max(score if metric == "log_loss" else 1 - score, _LEAST_ERROR), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=24)
    rows = []
    for place, name in enumerate(tables()[: parser.parse_args().tables]):
        metric = ("roc_auc", "log_loss", "accuracy")[place % 3]
        plain, refined = (measure(name, metric, trials) for trials in (0, REFINE_TRIALS))
        rows.append((name, metric, *plain, *refined))
    columns = ["table", "metric", "error", "seconds", "refined_error", "refined_seconds"]
    results = pd.DataFrame(rows, columns=columns).eval("ratio = refined_error / error")
    print(results.round(4).to_string(index=False))
    for metric, part in [*results.groupby("metric"), ("all", results)]:
        logs = np.log(part.ratio)
        print(
            f"{metric}: geometric mean {np.exp(logs.mean()):.4f} (standard error {logs.sem():.4f})"
            f", {(logs < 0).sum()} better, {(logs > 0).sum()} worse"
        )


if __name__ == "__main__":
    main()
