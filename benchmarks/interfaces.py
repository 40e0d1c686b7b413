"""Every interface on a small and a large made-up table: python -m benchmarks.interfaces [PART]

PART is python, commands, predict or served. The targets are in seconds of a machine where
`import mlflow` takes 2.3 s, so they are scaled by this machine's time for it.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import chdir, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np
import pandas as pd
import psutil
import requests

from benchmarks.tasks import CACHE, ROOT
from metacleo import MetaCLEOClassifier, complexity, meta_features, read_table
from metacleo.jobs.suggest import suggest
from metacleo.loading import load_winner
from tests.servers import serving

SIZES = {"small": 1000, "large": 100_000}
MILLION = 1_000_000
LABEL = ("--target", "left")


def table_file(rows: int, seed: int = 0) -> Path:
    """Twenty numbers, some with gaps, three categories, a date, an id and a label."""
    path = CACHE / "interfaces" / f"{rows}-{seed}.csv"
    if path.exists():
        return path
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 20))
    table = pd.DataFrame(
        x.round(4), columns=[f"reading {letter}" for letter in "abcdefghijklmnopqrst"]
    )
    table.iloc[:, :3] = table.iloc[:, :3].mask(rng.random((rows, 3)) < 0.05)
    codes = {
        name: rng.integers(0, n, rows) for name, n in (("plan", 4), ("town", 40), ("shop", 300))
    }
    table = table.assign(
        **{name: f"{name} " + pd.Series(c).astype(str) for name, c in codes.items()}
    )
    table["joined"] = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 2000, rows), "D")
    table["id"] = "C" + pd.Series(rng.permutation(rows)).astype(str)
    risk = (
        x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:8].sum(axis=1) / 2 + np.cos(codes["town"])
    )
    table["left"] = np.where(risk + rng.logistic(0, 0.4, rows) > 0.7, "yes", "no")
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    return path


def seconds(call: Callable[[], object]) -> float:
    return min(repeat(call, number=1, repeat=1))


def run(*words: object) -> tuple[float, str, float]:
    """Its seconds, its output and its peak memory in GB."""
    start = time.perf_counter()
    process = psutil.Popen([*map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    peak = 0
    with ThreadPoolExecutor(1) as reader, suppress(psutil.Error):
        reading = reader.submit(process.stdout.read)
        while not wait([reading], 0.05).done:
            peak = max(peak, process.memory_info().rss)
    output = reading.result().decode()
    assert process.wait() == 0, words
    return time.perf_counter() - start, output, peak / 1e9


def show(what: str, taken: float, remark: str = "") -> None:
    print(f"{what:<44}{taken:>8.3f} s  {remark}", flush=True)


def python() -> None:
    for size, rows in {"warm-up": 300, **SIZES}.items():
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


def commands() -> None:
    imports = {
        name: min(run(sys.executable, "-c", f"import {name}")[0] for _ in range(3))
        for name in ("mlflow", "metacleo")
    }
    scale = imports["mlflow"] / 2.3
    show("import mlflow", imports["mlflow"])
    show("import metacleo", imports["metacleo"], f"target {0.3 * scale:.2f}")
    show(
        "metacleo --help",
        min(run("metacleo", "--help")[0] for _ in range(3)),
        f"target {0.3 * scale:.2f}",
    )
    for size, rows in SIZES.items():
        path, table = table_file(rows), read_table(table_file(rows))
        fits = 2 if size == "small" else 1  # the very first pays for imports
        bare = min(
            repeat(
                partial(MetaCLEOClassifier().fit, table.iloc[:, :-1], table["left"]),
                number=1,
                repeat=fits,
            )
        )
        show(f"bare fit, {size}", bare)
        with TemporaryDirectory() as folder, chdir(folder):
            _commands_on(path, table_file(rows, seed=1), size, bare, 8 * scale)


def _commands_on(path: Path, later: Path, size: str, bare: float, allowance: float) -> None:
    first = run("metacleo", "suggest", path, *LABEL, "--no-remember")[0]
    used, output, _ = run("metacleo", "suggest", path, *LABEL, "--report", "report.html", "--json")
    show(
        f"suggest on a used store, {size}",
        used,
        f"{used - bare:.1f} over the fit; target {allowance:.1f}",
    )
    show(
        f"suggest on an empty store, {size}",
        first,
        f"{first - used:.1f} more; target {allowance:.1f}",
    )
    result = json.loads(output)
    others = {
        "predict": ["predict", result["model_uri"], path, "--output", "scores.csv"],
        "profile": ["profile", path, *LABEL],
        "retrain": ["retrain", result["model_uri"], later],
    }
    if size == "small":
        others |= {
            "refine, 10 trials": ["refine", result["run_id"], path, "--trials", 10],
            "register": ["register", result["run_id"], "churn"],
            "repository add": ["repository", "add", table_file(rows=1000, seed=2)],
            "repository list": ["repository", "list"],
            "repository export": ["repository", "export", "tasks.json"],
            "repository seed FILE": [
                "repository",
                "seed",
                "tasks.json",
                "--repository-experiment=b",
            ],
            "repository forget": ["repository", "forget", path.stem],
        }
    for name, words in others.items():
        show(f"{name}, {size}", run("metacleo", *words)[0])
    launch = ["mlflow", "run", ROOT, "-e", "suggest", "--env-manager", "local", "-Ptarget=left"]
    show(f"mlflow run -e suggest, {size}", run(*launch, f"-Pdata={later}")[0])


def predict() -> None:
    """The command on a million rows, against reading them plus predicting on one thread."""
    for rows in (300, 20_000):  # a light model and a heavy one
        _predict_with_model_of(rows)


def _predict_with_model_of(rows: int) -> None:
    path = table_file(MILLION, seed=3)
    fitted = run("metacleo", "suggest", table_file(rows), *LABEL, "--json", "--no-remember")[1]
    uri = json.loads(fitted)["model_uri"]
    taken, _, gigabytes = run("metacleo", "predict", uri, path, "--output", "scores.csv")
    predictor, plain = load_winner(uri).predictor, seconds(lambda: pd.read_csv(path))
    start = time.perf_counter()
    frame = read_table(path)
    reading = time.perf_counter() - start
    predicting = seconds(lambda: replace(predictor, n_jobs=1).answers(frame))
    show("pandas.read_csv, a million rows", plain)
    show("read_table, a million rows", reading)
    show("predicting them on one thread", predicting)
    show(
        "metacleo predict",
        taken,
        f"{taken / (reading + predicting):.2f} of both, in {gigabytes:.2f} GB; targets 1.5 and 2",
    )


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


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, predict, served, python)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder, chdir(folder):
            os.environ["XDG_CACHE_HOME"] = folder
            parts[name]()
