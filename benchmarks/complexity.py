"""Speed and memory of complexity measures against pymfe's: `python -m benchmarks.complexity`.

Every figure comes from a fresh process on one thread, after a warm-up on a few rows. Memory is
how far the call raises the process's peak. Times include parsing and, for predicted measures,
their inputs.
"""

import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from metacleo import complexity

COLUMNS = 40
AGAINST_PYMFE = [(2000, 2), (5000, 2), (2000, 10)]  # rows and classes
ON_OUR_OWN = [(5000, 100), (50_000, 2), (500_000, 2)]
TARGETS = "exact: 5 times as fast in 0.5 of the memory; predicted at 5,000 rows: 20 and 2 times"


def pymfe_measures(X: np.ndarray, y: np.ndarray) -> None:
    from pymfe.mfe import MFE

    MFE(groups=["complexity"], random_state=0).fit(X, y, transform_num=False).extract()


METHODS = {
    "pymfe": pymfe_measures,
    "exact": complexity,
    "predicted": lambda X, y: complexity(X, y, predicted=True),
}


def made_up_table(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(rows, COLUMNS, n_informative=10, n_classes=classes, random_state=0)


def cost(method: str, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        METHODS[method](*made_up_table(100, 2))
        peak, start = peak_megabytes(), time.process_time()
        METHODS[method](X, y)
        return {f"{method} s": time.process_time() - start, f"{method} MB": peak_megabytes() - peak}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    rows: dict[tuple[int, int], dict[str, float]] = {}
    # A fork of the small server process starts with a peak of its own, not with ours.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
        for shape in AGAINST_PYMFE + ON_OUR_OWN:
            rows[shape], table = {}, made_up_table(*shape)
            for method in METHODS if shape in AGAINST_PYMFE else ("exact", "predicted"):
                rows[shape] |= fresh.submit(cost, method, *table).result()
    costs = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["rows", "classes"])
    ratios = {
        "exact: speed vs pymfe": costs["pymfe s"] / costs["exact s"],
        "memory vs pymfe": costs["exact MB"] / costs["pymfe MB"],
        "predicted: speed vs pymfe": costs["pymfe s"] / costs["predicted s"],
        "vs exact": costs["exact s"] / costs["predicted s"],
    }
    print(costs.round(3).to_string(na_rep=""), end="\n\n")
    print(pd.DataFrame(ratios).round(2).to_string(na_rep=""))
    print(f"\nTargets. {TARGETS}")


if __name__ == "__main__":
    main()
