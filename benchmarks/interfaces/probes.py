"""Measurements from inside a process, with whichever metacleo is on the path. They print JSON."""

import json
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from sklearn.metrics import log_loss

from metacleo import MetaCLEOClassifier, read_table

SEED_TASKS = 8


def bare_fits(*fits: str) -> list[float]:
    """The seconds of each fit, which is given as JSON: its file and its options."""
    taken = []
    for path, options in map(json.loads, fits):
        table, start = read_table(path), time.perf_counter()
        MetaCLEOClassifier(**options).fit(table.iloc[:, :-1], table.iloc[:, -1])
        taken.append(time.perf_counter() - start)
    return taken


def scored_fit(training: str, test: str) -> dict[str, float]:
    """A default fit's seconds, and its errors on another table."""
    table, later = read_table(training), read_table(test)
    MetaCLEOClassifier().fit(table.iloc[:300, :-1], table.iloc[:300, -1])  # pays for the imports
    start = time.perf_counter()
    model = MetaCLEOClassifier().fit(table.iloc[:, :-1], table.iloc[:, -1])
    seconds, X, y = time.perf_counter() - start, later.iloc[:, :-1], later.iloc[:, -1]
    errors = {"error": 1 - model.score(X, y), "log loss": log_loss(y, model.predict_proba(X))}
    return {"seconds": seconds} | errors


class _Enough(Exception):
    pass


def seeding() -> dict[str, float]:
    """Per ensemble. The first task pays for imports, and does not count."""
    from metacleo.jobs.repository import import_seed

    readings = []

    def progress(stage: str, done: int, total: int) -> None:
        if done == 1:
            readings.append((*_stored(), time.perf_counter(), time.process_time()))
        elif done > SEED_TASKS:
            clocks = time.perf_counter(), time.process_time()
            readings.append((*_stored(), *clocks))
            raise _Enough

    with suppress(_Enough):
        import_seed(progress=progress)
    ensembles, *costs = (after - before for before, after in zip(*readings, strict=True))
    names = ("kB of database", "kB of files", "ms", "processor ms")
    scales = (1e-3, 1e-3, 1e3, 1e3)
    return {n: s * cost / ensembles for n, s, cost in zip(names, scales, costs, strict=True)}


def _stored() -> tuple[int, int, int]:
    """The number of ensembles, and the bytes that the database and the files take on disk."""
    query = "select count(*) from tags where key = 'metacleo.kind' and value = 'ensemble'"
    with closing(sqlite3.connect("mlflow.db")) as database:
        (ensembles,) = database.execute(query).fetchone()
    files = sum(512 * path.stat().st_blocks for path in Path("mlruns").rglob("*"))
    return ensembles, Path("mlflow.db").stat().st_size, files


if __name__ == "__main__":
    probe = {"bare_fits": bare_fits, "scored_fit": scored_fit, "seeding": seeding}[sys.argv[1]]
    print(json.dumps(probe(*sys.argv[2:])))
