"""Made-up tables of 26 columns that nothing was tuned on."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tasks import CACHE

SMALL, LARGE = 1000, 100_000
LABEL, AMOUNT = "left", "reading d"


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
