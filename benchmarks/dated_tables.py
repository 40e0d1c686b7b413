"""Does `score_` hold on the rows that come next? python -m benchmarks.dated_tables

A fit with default options on the first four fifths of a dated table, shuffled, is scored on the
last fifth. Amounts are split at their median. The table's family is left out of the repository.
"""

import argparse
import time

import pandas as pd

from benchmarks.tasks import DATA
from metacleo import MetaCLEOClassifier
from metacleo.repository.seed import SeedRepository


def measure(about: pd.Series, metric: str, cut: float) -> dict:
    table = pd.read_parquet(DATA / "time" / f"{about.name}.parquet")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    end, last = int(cut * len(table)), int(1.25 * cut * len(table))
    if about.kind == "regression":
        y = y > y[:end].median()
    earlier = X[:end].sample(frac=1, random_state=0)
    model = MetaCLEOClassifier(metric=metric, repository=SeedRepository([about.family]))
    start = time.process_time()
    score = model.fit(earlier, y[earlier.index]).score_
    return {
        "metric": score.metric,
        "score": float(score),
        "low": score.interval[0],
        "later": model.winner_.evaluate(X[end:last], y[end:last])[score.metric],
        "predicted_share": model.predict_proba(X[end:last])[:, 0].mean(),
        "true_share": (y[end:last] == model.classes_[0]).mean(),
        "in_order": any(told["kind"] == "time" for told in model.warnings_),
        "cpu_seconds": time.process_time() - start,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metric", default="roc_auc")
    parser.add_argument("--cut", type=float, default=0.8, help="the share of rows to fit on")
    arguments = parser.parse_args()
    index = pd.read_csv(DATA / "time" / "index.csv", index_col="name")
    rows = [measure(about, arguments.metric, arguments.cut) for _, about in index.iterrows()]
    table = pd.DataFrame(rows, index.index)
    bias = table.score - table.later
    print(table.round(3).to_string())
    print(
        f"score_ less later score {bias.mean():+.4f} (standard error {bias.sem():.4f}, median "
        f"{bias.median():+.4f}); not below the interval on {(table.later >= table.low).sum()} of "
        f"{len(table)}; mean later score {table.later.mean():.4f}; predicted share off by "
        f"{(table.predicted_share - table.true_share).abs().mean():.3f}"
    )


if __name__ == "__main__":
    main()
