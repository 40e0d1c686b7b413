"""Writing many child runs at once.

MLflow's client takes a dozen transactions for each run, and makes two objects of each metric. So
the runs of a SQLite store go straight into its tables. Their files, and the runs of any other
store or of a newer MLflow, go through the client.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import mlflow
from mlflow.entities import Run
from sqlalchemy import Connection, NullPool, create_engine

from metacleo.tracking.runs import PARENT, RunData, failing, finishing
from metacleo.tracking.store import LONGEST_NAME, Store

_PATIENCE = {"timeout": 20}  # seconds to wait for another writer, as MLflow does
_NEWEST_MLFLOW = (3, 19)  # whose tables were compared with what is written here


def write_children(
    store: Store,
    parent: Run,
    children: Sequence[RunData],
    add_model: Callable[[RunData, str], None] = lambda child, run_id: None,
) -> list[str]:
    """Returns their ids. Each is finished only once it holds everything."""
    is_known = tuple(map(int, mlflow.__version__.split(".")[:2])) <= _NEWEST_MLFLOW
    if not (store.database and children and is_known):
        return [_by_client(store, parent, child, add_model) for child in children]
    by_id = {uuid4().hex: child for child in children}
    with _transaction(store) as tables:
        _begin(tables, parent, by_id, store.authorship)
    with failing(store, *by_id):
        for run_id, child in by_id.items():
            child.write_files(store, run_id)
            add_model(child, run_id)
        with _transaction(store) as tables:
            _finish(tables, by_id)
    return list(by_id)


def _by_client(
    store: Store, parent: Run, child: RunData, add_model: Callable[[RunData, str], None]
) -> str:
    tags = child.tags | {PARENT: parent.info.run_id}
    with finishing(store, store.new_run(parent.info.experiment_id, child.name, tags)) as run:
        child.write(store, run)
        add_model(child, run.info.run_id)
    return run.info.run_id


@contextmanager
def _transaction(store: Store) -> Iterator[Connection]:
    with create_engine(store.uri, poolclass=NullPool, connect_args=_PATIENCE).begin() as tables:
        yield tables


def _begin(
    tables: Connection, parent: Run, children: Mapping[str, RunData], authorship: dict[str, str]
) -> None:
    """A child's row is a copy of its parent's, but for the cells that tell them apart."""
    parent_id, now = parent.info.run_id, int(1000 * time.time())
    found = tables.exec_driver_sql("select * from runs where run_uuid = ?", (parent_id,))
    shared = {**found.mappings().one(), "status": "RUNNING", "end_time": None}
    shared["user_id"] = authorship.get("mlflow.user", "unknown")
    runs, tags = [], []
    for place, (run_id, child) in enumerate(children.items()):
        name = child.name[:LONGEST_NAME]
        own = {
            "run_uuid": run_id,
            "name": name,
            "start_time": now + place,  # runs are listed in this order
            "artifact_uri": parent.info.artifact_uri.replace(parent_id, run_id),
        }
        runs.append(tuple((shared | own).values()))
        given = authorship | child.tags | {PARENT: parent_id, "mlflow.runName": name}
        tags += [(run_id, *tag) for tag in given.items()]
    _insert(tables, "runs", list(shared), runs)
    _insert(tables, "tags", ["run_uuid", "key", "value"], tags)


def _finish(tables: Connection, children: Mapping[str, RunData]) -> None:
    now = int(1000 * time.time())
    params = [(run_id, *one) for run_id, child in children.items() for one in child.params.items()]
    _insert(tables, "params", ["run_uuid", "key", "value"], params)
    metrics = [
        (run_id, *one, now, 0, False)
        for run_id, child in children.items()
        for one in child.metrics.items()
    ]
    for table in ("metrics", "latest_metrics"):
        _insert(tables, table, ["run_uuid", "key", "value", "timestamp", "step", "is_nan"], metrics)
    tables.exec_driver_sql(
        "update runs set status = 'FINISHED', end_time = max(start_time, ?) where run_uuid = ?",
        [(now, run_id) for run_id in children],
    )


def _insert(tables: Connection, table: str, columns: list[str], rows: list[Any]) -> None:
    if rows:
        cells = ", ".join("?" * len(columns))
        tables.exec_driver_sql(f"insert into {table} ({', '.join(columns)}) values ({cells})", rows)
