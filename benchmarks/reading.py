"""Reading and checking a table: its cost beside `pandas.read_csv`, and its growth with rows.

Run as `python -m benchmarks.reading [ROWS]`. Times are CPU seconds.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from metacleo.columns.detection.inference import parse_table
from metacleo.sources.reading import read_table

MOST_GROWTH = 13  # in time and in memory, for ten times the rows
MOST_SLOWER = 2  # than `pandas.read_csv`


def made_up(rows: int) -> pd.DataFrame:
    """Twelve numbers, five categories, a date, a timestamp and an identifier."""
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2020-01-01")
    return pd.DataFrame(
        {f"amount{i}": rng.normal(50, 20, rows).round(2) for i in range(8)}
        | {f"count{i}": rng.poisson(10**i, rows) for i in range(4)}
        | {f"kind{i}": rng.choice([f"k{k}" for k in range(3 ** (i + 1))], rows) for i in range(5)}
        | {"day": start + pd.to_timedelta(rng.integers(0, 1500, rows), "D")}
        | {"moment": start + pd.to_timedelta(rng.integers(0, 10**8, rows), "s")}
        | {"id": [f"C{row:08}" for row in range(rows)]}
    )


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        job()
    return (time.process_time() - start) / repeats


def save(rows: int, path: Path) -> None:
    made_up(rows).to_csv(path, index=False)


def measure(path: Path, small: Path) -> dict[str, float]:
    parse_table(read_table(small))  # imports are not counted
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    frames = []
    read = seconds(lambda: frames.append(read_table(path)))
    check = seconds(lambda: parse_table(frames.pop()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return {
        "read": read,
        "check": check,
        "peak MB": peak / (2**20 if sys.platform == "darwin" else 2**10),
    }


def peer_seconds(path: Path, small: Path) -> float:
    pd.read_csv(small)
    return seconds(lambda: pd.read_csv(path))


def growth(rows: int) -> pd.DataFrame:
    """Each step runs in a process of its own, so that none reuses another's memory."""
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        paths = {size: Path(folder, f"{size}.csv") for size in (200, rows // 10, rows)}
        for size, path in paths.items():
            pool.submit(save, size, path).result()
        small = paths.pop(200)
        costs = {size: pool.submit(measure, path, small).result() for size, path in paths.items()}
        peers = [pool.submit(peer_seconds, path, small).result() for path in paths.values()]
    return pd.DataFrame(costs).T.assign(read_csv=peers)


def latencies() -> pd.Series:
    rng = np.random.default_rng(0)
    words = rng.choice([f"word{k}" for k in range(20_000)], (100_000, 8))
    text = pd.DataFrame({"note": [" ".join(row) for row in words]})
    clean, wide = made_up(1000), pd.DataFrame(rng.normal(size=(200, 20_000))).add_prefix("v")
    mixed = clean.assign(note=text["note"], day=clean["day"].astype(str))
    schema, row = parse_table(mixed).schema, mixed[:1]
    return 1000 * pd.Series(
        {
            "schema of 1,000 x 20": seconds(lambda: parse_table(clean), 10),
            "schema of 200 x 20,000": seconds(lambda: parse_table(wide)),
            "schema of 100,000 texts": seconds(lambda: parse_table(text)),
            "one mixed row": seconds(lambda: schema.parse(row), 200),
        }
    )


def main() -> None:
    costs = growth(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
    small, large = costs.iloc[0], costs.iloc[1]
    slower = (large["read"] + large["check"]) / (small["read"] + small["check"])
    print(costs.round(2).to_string())
    print(f"Ten times the rows: {slower:.1f} times the time (target {MOST_GROWTH}),", end=" ")
    print(f"{large['peak MB'] / small['peak MB']:.1f} times the memory (target {MOST_GROWTH})")
    print(f"read_table / read_csv: {large['read'] / large['read_csv']:.1f} (target {MOST_SLOWER})")
    print("Milliseconds:", latencies().round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main()
