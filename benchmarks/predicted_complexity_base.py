"""The meta-base of predicted complexity: one row for each public table and subsample of one.

Rows are cached one by one, so an interrupted build resumes. Delete the cache after a change to
the measures, the pilot or the meta-features.
"""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.tasks import CACHE, load, task_index
from metacleo.columns.table import Table
from metacleo.profiling.complexity.exact import Problem, row_limit
from metacleo.profiling.complexity.measures import table_complexity
from metacleo.profiling.complexity.pilot import pilot
from metacleo.profiling.inputs import labelled_table
from metacleo.profiling.meta_features import table_meta_features
from metacleo.profiling.sample import sample_rows

FOLDER = CACHE / "complexity_meta_base"
SUBSAMPLES = 3
SUBSAMPLE_ROWS = (1200, 3500)
SUBSAMPLE_COLUMNS = 100
SUBSAMPLE_CLASSES = 8


def meta_base() -> pd.DataFrame:
    """Indexed by task, family and subsample (0: the whole table); the column groups are
    `exact`, `pilot` and `standard`."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows = {}
    for name, family in task_index()["family"].items():
        path = FOLDER / f"{name}.json"
        if not path.exists():
            examples = [_example(*variant) for variant in _variants(name)]
            path.with_suffix(".part").write_text(json.dumps(examples))
            path.with_suffix(".part").replace(path)
        for number, example in enumerate(json.loads(path.read_text())):
            rows[name, family, number] = {
                (group, key): value for group in example for key, value in example[group].items()
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["task", "family", "subsample"])


def _example(table: Table, y: np.ndarray) -> dict[str, dict[str, float]]:
    return {
        "exact": table_complexity(table, y, predicted=False).measures,
        "pilot": pilot(Problem.of(table, y, sample_rows(table, y, row_limit(table)))),
        "standard": table_meta_features(table, y),
    }


def _variants(name: str) -> Iterator[tuple[Table, np.ndarray]]:
    """The whole table and, if it is long enough, draws of its rows, columns and classes."""
    table, y = labelled_table(*load(name))
    yield table, y
    rng = np.random.default_rng(0)
    for _ in range(SUBSAMPLES if len(table) >= SUBSAMPLE_ROWS[0] else 0):
        counts = np.bincount(y)
        size = rng.integers(2, min(len(counts), SUBSAMPLE_CLASSES) + 1)
        classes = rng.choice(len(counts), size, replace=False, p=counts / len(y))
        rows = rng.permutation(np.flatnonzero(np.isin(y, classes)))[: rng.integers(*SUBSAMPLE_ROWS)]
        kept = np.clip(int(len(table.sources) * rng.uniform(0.3, 1)), 2, SUBSAMPLE_COLUMNS)
        if len(np.unique(y[rows])) > 1:
            yield table.take(rows).without(set(rng.permutation(table.sources)[kept:])), y[rows]
