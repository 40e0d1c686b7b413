"""The Python interface, `predict` on a million rows, and the served model."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
import requests

from benchmarks.interfaces.tables import LABEL, LARGE, SMALL, table_file
from benchmarks.interfaces.timing import METACLEO, show, timed
from metacleo import MetaCLEOClassifier, complexity, meta_features, read_table
from metacleo.jobs.suggest import suggest
from metacleo.loading import load_winner
from tests.servers import serving

MILLION = 1_000_000


def seconds(call: Callable[[], object]) -> float:
    return min(repeat(call, number=1, repeat=1))


def python() -> None:
    for size, rows in {"warm-up": 300, "small": SMALL, "large": LARGE}.items():
        _calls_on(table_file(rows), size)


def _calls_on(path: Path, size: str) -> None:
    table, model = read_table(path), MetaCLEOClassifier()
    X, y = table.drop(columns=["left", "id"]), table["left"]
    calls = {
        "pandas.read_csv": lambda: pd.read_csv(path),
        "read_table": lambda: read_table(path),
        "meta_features": lambda: meta_features(X, y),
        "complexity": lambda: complexity(X, y),
        "complexity, predicted": lambda: complexity(X, y, predicted=True),
        "fit": lambda: model.fit(X, y),
        "predict": lambda: model.predict(X),
    }
    for name, call in calls.items():
        show(f"{name}, {size}", seconds(call))
    free = _row_seconds(model, X)
    show(f"one row, {size}", free)
    if size == "small":
        limit = 800 * free
        limited = _row_seconds(model.set_params(max_latency_ms=limit).fit(X, y), X)
        show(f"one row, with max_latency_ms={limit:.2f}", limited, f"{1000 * limited:.2f} ms")


def _row_seconds(model: MetaCLEOClassifier, X: pd.DataFrame) -> float:
    return np.median(repeat(partial(model.predict_proba, X[:1]), number=1, repeat=50))


def predict() -> None:
    """The command on a million rows, against reading them plus predicting on one thread."""
    for rows in (300, 20_000):  # a light model and a heavy one
        _predict_with_model_of(rows)


def _predict_with_model_of(rows: int) -> None:
    path = table_file(MILLION, seed=3)
    uri = suggest(table_file(rows), LABEL, remember=False).model_uri
    taken = timed(*METACLEO, "predict", uri, path, "--output", "scores.csv")
    predictor, plain = load_winner(uri).predictor, seconds(lambda: pd.read_csv(path))
    start = time.perf_counter()
    frame = read_table(path)
    reading = time.perf_counter() - start
    predicting = seconds(lambda: replace(predictor, n_jobs=1).answers(frame))
    show("pandas.read_csv, a million rows", plain)
    show("read_table, a million rows", reading)
    show("predicting them on one thread", predicting)
    share = f"{taken.seconds / (reading + predicting):.2f} of both, in {taken.gigabytes:.2f} GB"
    show("metacleo predict", taken.seconds, f"{share}; targets 1.5 and 2")


def served() -> None:
    uri = suggest(table_file(20_000), "left").model_uri
    table = pd.read_csv(table_file(20_000)).drop(columns=["id", "left"])
    start = time.perf_counter()
    with serving("models", "serve", f"--model-uri={uri}", "--env-manager=local") as address:
        show("mlflow models serve, until it listens", time.perf_counter() - start)
        for rows, calls in ((1, 50), (10_000, 3)):
            request = {
                "data": table[:rows].to_csv(index=False),
                "headers": {"Content-Type": "text/csv"},
            }
            post = partial(requests.post, f"{address}/invocations", **request)
            post().raise_for_status()
            show(f"a request of {rows:,} rows", np.median(repeat(post, number=1, repeat=calls)))
