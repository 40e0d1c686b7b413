"""`suggest` and `evaluate` on a table that is too large for memory, beside default LightGBM.

Run as `python -m benchmarks.streaming [parquet] [csv] [--rows N] [--folder FOLDER] [--evaluate]`.
The made-up table stays in the folder: 20 million rows take 2 GB as Parquet and 4 GB as CSV.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss, roc_auc_score

MOST_GB = 3
_PART_ROWS = 500_000
_PEER_PARTS = 2  # a million rows
_TEST_ROWS = 200_000
_DAYS_OF_A_PART = 25
_LEVELS = {"plan": 4, "region": 30, "shop": 600}


def made_up(part: int, rows: int = _PART_ROWS) -> pa.Table:
    """A date, 22 measurements, three counts, three categories and the label, in order of date."""
    rng, effects = np.random.default_rng([1, part]), np.random.default_rng(0)
    x = rng.standard_normal((22, rows)).round(3)
    counts = rng.poisson([[2], [20], [200]], (3, rows))
    seconds = (part + np.arange(rows) / rows) * _DAYS_OF_A_PART * 86_400
    columns = {"day": np.datetime64("2022-01-01", "s") + seconds.astype("timedelta64[s]")}
    columns |= {f"measure_{place}": values for place, values in enumerate(x)}
    columns |= {f"count_{place}": values for place, values in enumerate(counts)}
    odds = effects.normal(0, 0.3, 12) @ x[:12] + x[0] * x[1] + np.sin(2 * x[2]) + abs(x[3])
    odds += (x[4] > 1) * x[5] + 0.3 * counts[0] - 2.5
    for name, levels in _LEVELS.items():
        codes = rng.integers(levels, size=rows)
        columns[name] = pa.array([f"{name}{code}" for code in range(levels)]).take(codes)
        odds += effects.normal(0, 0.5, levels)[codes]
    return pa.table(columns | {"left": (odds > rng.logistic(size=rows)).astype(np.int64)})


def saved(folder: Path, form: str, parts: int) -> Path:
    path = folder / f"{parts * _PART_ROWS}.{form}"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "table")
        if form == "parquet":
            draft.mkdir()
            for part in range(parts):
                pyarrow.parquet.write_table(made_up(part), draft / f"part-{part}.parquet")
        else:
            plain = pyarrow.csv.WriteOptions(quoting_style="none")
            with pyarrow.csv.CSVWriter(draft, made_up(0, 1).schema, write_options=plain) as file:
                for part in range(parts):
                    file.write(made_up(part))
        return draft.rename(path)


def measured(*words: object) -> tuple[dict, str]:
    """A command's answer, and its cost. Memory is the sum over all its processes."""
    command = [Path(sys.executable).with_name("metacleo"), *map(str, words), "--json"]
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with TemporaryFile() as answer, psutil.Popen(command, stdout=answer) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in tree))
            time.sleep(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        answer.seek(0)
        found = json.load(answer)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return found, (
        f"{peak / 1e9:.2f} GB (target {MOST_GB}), {time.perf_counter() - start:.0f} s, "
        f"{processor:.0f} processor seconds"
    )


def peer_scores(parts: int, test: pa.Table) -> dict[str, float]:
    """Default LightGBM on the latest million rows."""
    tables = [*map(made_up, range(parts)[-_PEER_PARTS:]), test]
    X = pa.concat_tables(tables).to_pandas(strings_to_categorical=True).drop(columns="day")
    y, rows = X.pop("left"), len(X) - len(test)
    said = LGBMClassifier(verbosity=-1, n_jobs=1).fit(X[:rows], y[:rows]).predict_proba(X[rows:])
    return {
        "accuracy": float((said.argmax(axis=1) == y[rows:]).mean()),
        "roc_auc": roc_auc_score(y[rows:], said[:, 1]),
        "log_loss": log_loss(y[rows:], said),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forms", nargs="*", default=["parquet", "csv"])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--folder", type=Path, default=Path(".cache/streaming"))
    parser.add_argument("--evaluate", action="store_true", help="on one and four million rows")
    given, options = parser.parse_known_args()  # any others go to `suggest`
    parts, scores = given.rows // _PART_ROWS, {}
    with TemporaryDirectory() as scratch:
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch}/mlflow.db"
        pyarrow.parquet.write_table(test := made_up(parts, _TEST_ROWS), f"{scratch}/test.parquet")
        options += ["--target", "left", "--test", f"{scratch}/test.parquet", "--no-remember"]
        for form in given.forms:
            found, cost = measured("suggest", saved(given.folder, form, parts), *options)
            print(f"suggest, {form}: {found['rows']:,} of {found['table_rows']:,} rows, {cost}")
            scores[form] = found["test"]
        for size in (2, 8) if given.evaluate else ():
            table = saved(given.folder, form, size)
            evaluated, cost = measured("evaluate", found["model_uri"], table)
            print(f"evaluate, {form}: {evaluated['rows']:,} rows, {cost}")
    scores["LightGBM"] = peer_scores(parts, test)
    print(pd.DataFrame(scores).dropna().round(4).to_string())


if __name__ == "__main__":
    main()
