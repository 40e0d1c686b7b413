"""What the checks say of the public tables, and how many planted faults they find.

Run `python -m benchmarks.checks`. No public table should lose a column or be grouped.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.tasks import load, task_index
from metacleo.checks.task import Task, prepare_task

PLANTED_ROWS = 3_000
COLUMN = "extra"  # a name that gives no hint


def verdicts(task: Task) -> dict[str, str]:
    """For each column that the checks named: dropped, suspected or grouped."""
    named = {told["column"] or "": "dropped" for told in task.notices if told["kind"] == "leak"}
    named |= dict.fromkeys(task.suspects, "suspected")
    return named | ({task.group_column: "grouped"} if task.group_column else {})


def planted_leaks(y: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, str, object]]:
    """Each fault's name, the verdict that it deserves, and its column."""
    rows, classes = len(y), y.max() + 1
    chance, noise = rng.random(rows), rng.normal(size=rows)
    second = y == np.argsort(-np.bincount(y))[1]
    yield "label as text", "dropped", [f"status {code}" for code in y]
    yield "label as numbers", "dropped", rng.permutation(classes)[y] * 2.5
    yield "label with gaps", "dropped", np.where(chance < 0.2, np.nan, y)
    yield "amount for one class", "dropped", np.where(second, noise, np.nan)
    yield "reason for 70% of a class", "dropped", np.where(second & (chance < 0.7), "moved", None)
    yield "label plus noise", "suspected", y + noise / 10
    yield "finer codes", "suspected", [f"code {code}" for code in 2 * y + (chance < 0.5)]


def planted_entities(
    X: pd.DataFrame, y: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, pd.DataFrame, np.ndarray, str]]:
    """Entities of about five rows of one class, with 3% of the rows given to another entity."""
    order = np.lexsort([rng.random(len(y)), y])
    ids = np.empty(len(y), int)
    ids[order] = rng.permutation(len(y))[np.arange(len(y)) // 5]
    ids = np.where(rng.random(len(y)) < 0.03, rng.permutation(ids), ids)
    yield "entity as text", X.assign(**{COLUMN: [f"K-{code}" for code in ids]}), y, COLUMN
    yield "entity as numbers", X.assign(**{COLUMN: ids}), y, COLUMN
    yield "entity named as an id", X.assign(owner_id=ids), y, "owner_id"


def plant(name: str) -> Iterator[tuple[str, bool]]:
    X, labels = load(name)
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(X))[:PLANTED_ROWS]
    X, y = X.iloc[rows, :30], pd.factorize(labels.iloc[rows])[0]
    for fault, deserved, column in planted_leaks(y, rng):
        yield fault, verdicts(prepare_task(X.assign(**{COLUMN: column}), y)).get(COLUMN) == deserved
    for fault, frame, labels, column in planted_entities(X, y, rng):
        yield fault, prepare_task(frame, labels).group_column == column
    thrice = np.tile(np.arange(len(y)), 3)
    yield "every row three times", len(prepare_task(X.iloc[thrice], y[thrice])) <= 1.1 * len(y)


def main() -> None:
    names = task_index().index
    for name in names:
        task = prepare_task(*load(name))
        found = [f"{verdict} {column!r}" for column, verdict in verdicts(task).items()]
        if len(task) < 0.95 * task.given_rows:
            found.append(f"merged {task.given_rows:,} rows into {len(task):,}")
        if found:
            print(f"{name}: {', '.join(found)}", flush=True)
    found_in: Counter[str] = Counter()
    for name in names:
        for fault, was_found in plant(name):
            found_in[fault] += was_found
    for fault, count in found_in.items():
        print(f"{fault:28} found in {count} of {len(names)} tables")


if __name__ == "__main__":
    main()
