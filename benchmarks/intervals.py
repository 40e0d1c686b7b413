"""Do the 90% intervals hold, and are they narrow? python -m benchmarks.intervals

Shuffled: the tables of the race on amounts, with at most 3,000 rows to fit on and time=None.
Dated: default fits on the last 6,000 rows of a table's first four fifths, scored on the rows that
follow. Widths are set against one constant width that covers as many of the same test rows.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tasks import DATA, amounts_index, family_of, train_and_test
from metacleo import MetaCLEORegressor
from metacleo.repository.seed import SeedRepository


def measure(X, X_test, y, y_test, family: str, **options) -> dict[str, float]:
    model = MetaCLEORegressor(repository=SeedRepository([family]), n_jobs=1)
    model.set_params(**options).fit(X, y)
    said, lower, upper = model.winner_.predictor.with_intervals(X_test).T
    is_inside = ((lower <= y_test) & (y_test <= upper)).to_numpy()
    thirds = np.array_split(is_inside[np.argsort(said, kind="stable")], 3)
    constant = 2 * np.quantile(np.abs(y_test - said), is_inside.mean())
    error = np.sqrt(np.mean(np.square(y_test - said)))
    return {
        "coverage": is_inside.mean(),
        **{name: part.mean() for name, part in zip(("low", "middle", "high"), thirds, strict=True)},
        "width": np.mean(upper - lower) / constant,
        "score_holds": float(error <= model.score_.interval[1]),
    }


def shuffled(name: str) -> dict[str, float]:
    X, X_test, y, y_test = train_and_test(name)
    return measure(X[:3000], X_test[:5000], y[:3000], y_test[:5000], family_of(name), time=None)


def dated(about: pd.Series) -> dict[str, float]:
    table = pd.read_parquet(DATA / "time" / f"{about.name}.parquet")
    end = len(table) * 4 // 5
    earlier = table[max(0, end - 6000) : end]
    later = table[end : end + len(earlier) // 4]
    X, X_test = earlier.iloc[:, :-1], later.iloc[:, :-1]
    return measure(X, X_test, earlier.iloc[:, -1], later.iloc[:, -1], about.family)


def main() -> None:
    raced = amounts_index().query("race").index
    index = pd.read_csv(DATA / "time" / "index.csv", index_col="name").query("kind == 'regression'")
    for names, jobs in (
        (raced, map(delayed(shuffled), raced)),
        (index.index, (delayed(dated)(about) for _, about in index.iterrows())),
    ):
        results = pd.DataFrame(Parallel(-1)(jobs), names)
        results.loc["mean"] = results.mean()
        print(results.round(3).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
