"""Runs contestants on the race's tasks under the same rules, and keeps each result."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import NamedTuple

import numpy as np
import pandas as pd
from filelock import FileLock
from sklearn.metrics import log_loss, root_mean_squared_error

from benchmarks.tasks import (
    AMOUNTS,
    CACHE,
    ROOT,
    amounts_index,
    family_of,
    task_index,
    train_and_test,
)

RESULTS = Path(__file__).with_name("results.csv")
ON_AMOUNTS = ", amounts"  # ends the name of a contestant in the race on amounts
_SINGLE_ROWS = 5
_GIVE_UP_SECONDS = 180


class Entry(NamedTuple):
    """What a contestant is given. Classes are the numbers from 0."""

    X: pd.DataFrame
    y: pd.Series
    family: str
    folder: Path  # for the files that it writes
    share: float  # of its time limit; a warm-up gets little


class Fitted(NamedTuple):
    predict: Callable[[pd.DataFrame], np.ndarray]
    predict_proba: Callable[[pd.DataFrame], np.ndarray] | None = None


# Prepares, off the clock, and returns the fit to time.
Contestant = Callable[[Entry], Callable[[], Fitted]]


def read_results() -> pd.DataFrame:
    return pd.read_csv(RESULTS)


def write_results(results: pd.DataFrame) -> None:
    results.sort_values(["task", "contestant"]).to_csv(RESULTS, index=False, float_format="%.6g")


def tasks_left(name: str) -> list[str]:
    done = set(read_results().query("contestant == @name").task)
    index = amounts_index() if name.endswith(ON_AMOUNTS) else task_index()
    return [task for task in index.query("race").index if task not in done]


def run(contestants: Mapping[str, Contestant]) -> None:
    for name, contestant in contestants.items():
        tasks = tasks_left(name)
        if tasks:  # imports are not fitting time
            with _machine():
                warm_up = AMOUNTS + "bodyfat" if name.endswith(ON_AMOUNTS) else "wine"
                measure(contestant, warm_up, share=0.1)
        for task in tasks:
            with _machine():
                watchdog = Timer(_GIVE_UP_SECONDS, _give_up, (task, name))
                watchdog.daemon = True
                watchdog.start()
                _keep(task, name, measure(contestant, task))
                watchdog.cancel()


def _machine() -> FileLock:
    """Keeps two timed fits from sharing the cores."""
    return FileLock(CACHE / "machine.lock")


def _keep(task: str, name: str, measures: Mapping[str, float]) -> None:
    result = pd.DataFrame([{"task": task, "contestant": name, **measures}])
    write_results(pd.concat([read_results(), result]))
    print(f"{task}: {name} took {measures['seconds']:.1f} s", flush=True)


def _give_up(task: str, name: str) -> None:
    """Records no result and starts the program again, as a native fit cannot be interrupted."""
    _keep(task, name, {"seconds": np.nan})
    os.chdir(ROOT)
    os.execv(sys.executable, sys.orig_argv)


def measure(contestant: Contestant, task: str, share: float = 1.0) -> dict[str, float]:
    X, X_test, y, y_test = train_and_test(task)
    if not task.startswith(AMOUNTS):
        classes = pd.Index(sorted(y.unique()))
        y, y_test = pd.Series(classes.get_indexer(y), y.index), classes.get_indexer(y_test)
    with TemporaryDirectory() as folder, chdir(folder):  # FLAML leaves files where it runs
        fit = contestant(Entry(X, y, family_of(task), Path(folder), share))
        seconds, fitted = _timed(fit)
        predicted = np.ravel(fitted.predict(X_test))
        if task.startswith(AMOUNTS):
            return {"error": root_mean_squared_error(y_test, predicted), "seconds": seconds}
        probabilities = np.asarray(fitted.predict_proba(X_test), float)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        single = [_timed(fitted.predict_proba, X_test[i : i + 1])[0] for i in range(_SINGLE_ROWS)]
        return {
            "error": float(np.mean(predicted != y_test)),
            "log_loss": float(log_loss(y_test, probabilities, labels=range(len(classes)))),
            "seconds": seconds,
            "row_seconds": float(np.median(single)),
        }


def _timed(function: Callable, *arguments: object) -> tuple:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result
