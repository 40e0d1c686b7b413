"""Time the meta-features on every public table: `python -m benchmarks.meta_features`."""

import time
from collections.abc import Callable

import pandas as pd

from benchmarks.tasks import load, task_index
from metacleo import meta_features
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.task_profile import quick_profile, task_profile

TARGET_SECONDS = 1


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main() -> None:
    meta_features(*load("iris"))  # pays for the imports
    rows = {}
    for name in task_index().index:
        X, y = load(name)
        parsed = labelled_table(X, y)
        rows[name] = {
            "meta_features": cpu_seconds(meta_features, X, y),
            "quick_profile": cpu_seconds(quick_profile, *parsed),
            "task_profile": cpu_seconds(task_profile, *parsed),
        }
    seconds = pd.DataFrame.from_dict(rows, orient="index")
    print(f"CPU seconds on {len(seconds)} tables\n{seconds.quantile([0.5, 0.9, 1]).round(3)}\n")
    print(f"Slowest\n{seconds.nlargest(5, 'meta_features').round(3)}\n")
    over = (seconds["meta_features"] > TARGET_SECONDS).sum()
    print(f"Tables on which meta_features takes over {TARGET_SECONDS} s: {over}")


if __name__ == "__main__":
    main()
