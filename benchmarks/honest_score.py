"""Does `score_` hold on new rows? python -m benchmarks.honest_score

A default fit on two thirds of a task, with the task's family left out of the repository, is
scored on the other third, as is a stock random forest. Results are cached; --fresh discards them.
"""

import argparse
import time

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import get_scorer

from benchmarks.tasks import CACHE, sample_of_families, stock_forest, task_index, train_and_test
from metacleo import MetaCLEOClassifier
from metacleo.repository.seed import SeedRepository

MEMORY = Memory(CACHE / "honest_score", verbose=0)


def test_error(metric: str, truth: pd.Series, predicted: np.ndarray) -> float:
    """The test score's own standard error; Agresti and Coull's, which is not 0 at 100%."""
    strata = truth if metric == "balanced_accuracy" else np.zeros(len(truth))
    right = (truth == predicted).groupby(np.asarray(strata)).agg(["sum", "size"])
    shares = (right["sum"] + 2) / (right["size"] + 4)
    return float(np.sqrt(np.sum(shares * (1 - shares) / (right["size"] + 4))) / len(right))


@MEMORY.cache
def measure(name: str) -> dict:
    X, X_test, y, y_test = train_and_test(name)
    model = MetaCLEOClassifier(repository=SeedRepository([task_index().family[name]]))
    start = time.perf_counter()
    score = model.fit(X, y).score_
    seconds = time.perf_counter() - start
    scorer = get_scorer(score.metric)
    return {
        "task": name,
        "metric": score.metric,
        "score": float(score),
        "low": score.interval[0],
        "high": score.interval[1],
        "test": scorer(model, X_test, y_test),
        "test_error": test_error(score.metric, y_test, model.predict(X_test)),
        "forest": scorer(stock_forest().fit(X, y), X_test, y_test),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=60)
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()
    if arguments.fresh:
        MEMORY.clear(warn=False)
    names = sample_of_families("rows <= 20000", arguments.tasks)
    MetaCLEOClassifier().fit(*train_and_test("iris")[::2])  # imports are not fitting time
    table = pd.DataFrame(measure(name) for name in names)
    gap = table.score - table.test
    reach = np.where(gap > 0, table.score - table.low, table.high - table.score)
    table["consistent"] = gap.abs() <= np.hypot(reach, 1.96 * table.test_error)
    print(table.round(3).to_string(index=False))
    print(
        f"{len(table)} tasks: score_ less test score {gap.mean():+.4f} (standard error "
        f"{gap.sem():.4f}); interval consistent on {table.consistent.mean():.0%}; "
        f"geometric mean fit {np.exp(np.log(table.seconds).mean()):.2f} s"
    )
    plain = table[table.metric == "accuracy"]
    print(
        f"{len(plain)} tasks scored by accuracy: {plain.test.mean():.4f}, stock forest "
        f"{plain.forest.mean():.4f}; level or better on {(plain.test >= plain.forest).mean():.0%}"
    )


if __name__ == "__main__":
    main()
