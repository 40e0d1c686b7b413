"""Budgets, very large tables and cores: python -m benchmarks.scale [large|budgets|cores ...]"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from benchmarks.tasks import task_index, train_and_test
from metacleo import MetaCLEOClassifier
from metacleo.repository.seed import SeedRepository

_TEST_ROWS = 20_000


def made_up(rows: int, columns: int, classes: int = 2) -> list:
    test_rows = int(np.clip(rows, 2000, _TEST_ROWS))
    X, y = make_classification(
        rows + test_rows,
        columns,
        n_informative=15,
        n_redundant=min(columns // 10, 100),
        n_classes=classes,
        flip_y=0.1,
        random_state=0,
    )
    return [X[:rows], X[rows:], y[:rows], y[rows:]]


def with_text(rows: int) -> list:
    """Numbers, a category of thousands of levels, and remarks in which a few words matter."""
    rng, size = np.random.default_rng(0), rows + _TEST_ROWS
    vocabulary = np.array(["".join(rng.choice(list("abdeiklmnorstu"), 6)) for _ in range(2000)])
    words, shops = rng.zipf(1.2, (size, 8)) % 2000, rng.integers(3000, size=size)
    X = pd.DataFrame(rng.standard_normal((size, 8))).add_prefix("amount_")
    signal = rng.standard_normal(2000)[words].sum(axis=1) / 2 + rng.standard_normal(3000)[shops]
    signal += X.amount_0 * X.amount_1 + rng.standard_normal(size)
    X = X.assign(remark=list(map(" ".join, vocabulary[words])), shop=[f"s{s}" for s in shops])
    return train_test_split(X, signal > signal.median(), train_size=rows, random_state=0)


def _fit(split: list, family: str = "", **options: object) -> tuple[MetaCLEOClassifier, float]:
    model = MetaCLEOClassifier(metric="accuracy", repository=SeedRepository([family]), **options)
    start = time.perf_counter()
    return model.fit(split[0], split[2]), time.perf_counter() - start


def budgets() -> None:
    families = task_index().family
    tables = {name: (train_and_test(name), families[name]) for name in ("credit-g", "adult")}
    tables["2,000 by 2,000"] = made_up(2000, 2000), ""
    tables["10,000 rows, 100 classes"] = made_up(10_000, 30, classes=100), ""
    for name, (split, family) in tables.items():
        for budget in (2, 10, 60):
            model, seconds = _fit(split, family, time_budget=budget)
            print(
                f"{name}, {budget} s: took {seconds:.1f} s of {1.1 * budget + 1:.1f} allowed; "
                f"accuracy {model.score(split[1], split[3]):.4f}, "
                f"log loss {log_loss(split[3], model.predict_proba(split[1])):.4f}",
                flush=True,
            )


def _beside_lightgbm(table: Callable[[], list], budget: float) -> str:
    X, X_test, y, y_test = split = table()
    model, seconds = _fit(split, time_budget=budget)
    accuracy, peak = model.score(X_test, y_test), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if isinstance(X, pd.DataFrame):
        kinds = {"shop": pd.CategoricalDtype(X.shop.unique())}
        X, X_test = (part.drop(columns="remark").astype(kinds) for part in (X, X_test))
    peer = LGBMClassifier(verbosity=-1).fit(X, y).score(X_test, y_test)
    return f"{seconds:.0f} s, {peak / 1e6:.2f} GB, accuracy {accuracy:.4f}; LightGBM {peer:.4f}"


def large() -> None:
    tables = {
        "1,000,000 by 50": (partial(made_up, 1_000_000, 50), 120),
        "200 by 10,000": (partial(made_up, 200, 10_000), 60),
        "100,000 rows with text": (partial(with_text, 100_000), 60),
    }
    for name, arguments in tables.items():
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:  # for its peak memory
            print(f"{name}: {fresh.submit(_beside_lightgbm, *arguments).result()}", flush=True)


def cores() -> None:
    allowed = sorted(os.sched_getaffinity(0))
    for name in ("phoneme", "adult", "spambase"):
        split, family = train_and_test(name), task_index().family[name]
        os.sched_setaffinity(0, allowed[:1])
        one, slow = _fit(split, family)
        os.sched_setaffinity(0, allowed[:2])
        two, fast = _fit(split, family)
        same = np.array_equal(one.predict_proba(split[1]), two.predict_proba(split[1]))
        print(f"{name}: {slow:.1f} s and {fast:.1f} s, {slow / fast:.2f} x; same model: {same}")


def main() -> None:
    checks = {"large": large, "budgets": budgets, "cores": cores}  # a child inherits peak memory
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    _fit(train_and_test("wine"))  # imports are not fitting time
    for name in parser.parse_args().checks:
        checks[name]()


if __name__ == "__main__":
    main()
