"""Finding neighbours and their recipes among 10,000 tasks: python -m benchmarks.many_tasks

It runs on the native stack of the tests, through the server and a login. One task is imported and
copied in SQL with its 12 ensembles, each copy with another seed task's profile, slightly shaken.
The copies' ensembles lack the `mf.` metrics, except those of the nearest task.
"""

import os
import time
from collections.abc import Callable, Iterator

import numpy as np
from sqlalchemy import create_engine, text

from metacleo.metalearning.neighborhood import Neighborhood
from metacleo.metalearning.similarity import guiding_neighbors
from metacleo.options import Options
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import TaskSummary
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.past_tasks.index import announce_addition
from metacleo.tracking.past_tasks.repository import MlflowRepository, open_repository
from metacleo.tracking.past_tasks.task_runs import task_runs
from tests.stack.native import native_stack

TASKS = 10_000
_COPY = """
insert into runs (run_uuid, name, source_type, source_name, entry_point_name, user_id, status,
        start_time, end_time, source_version, lifecycle_stage, artifact_uri, experiment_id)
    select md5(run_uuid || id), name, source_type, source_name, entry_point_name, user_id, status,
        start_time, end_time, source_version, lifecycle_stage, artifact_uri, experiment_id
    from runs, copies;
insert into tags (run_uuid, key, value)
    select md5(run_uuid || id), key, case key when 'metacleo.task_id' then id
        when 'metacleo.summary' then summary when 'mlflow.parentRunId' then md5(value || id)
        else value end
    from tags, copies;
insert into latest_metrics (run_uuid, key, value, timestamp, step, is_nan)
    select md5(run_uuid || id), key, value, timestamp, step, is_nan from latest_metrics, copies
    where key not like 'mf.%';
analyze
"""


def shaken_tasks(count: int) -> list[TaskSummary]:
    tasks, rng, copies = SeedRepository().tasks("classification"), np.random.default_rng(0), []
    for number in range(count):
        task = tasks[number % len(tasks)]
        profile = {k: float(f"{v * rng.normal(1, 0.05):.6g}") for k, v in task.profile.items()}
        sketch = tuple(sorted(rng.integers(0, 2**24, 32).tolist()))
        changes = {"task_id": f"{number:016x}", "profile": profile, "sketch": sketch}
        copies.append(task.model_copy(update=changes))
    return copies


def fill(repository: MlflowRepository, database: str) -> None:
    repository.import_seed_task(SeedRepository().tasks("classification")[0].task_id)
    copies = [{"id": t.task_id, "summary": t.model_dump_json()} for t in shaken_tasks(TASKS - 1)]
    with create_engine(database).begin() as connection:
        connection.execute(text("set session_replication_role = replica"))  # no checks of keys
        connection.execute(text("create temporary table copies (id text, summary text)"))
        connection.execute(text("insert into copies values (:id, :summary)"), copies)
        connection.execute(text(_COPY))
    announce_addition(repository.store, repository.experiment_id)


def timed(what: str, call: Callable[[], object]) -> object:
    start = time.perf_counter()
    result = call()
    print(f"{what}: {time.perf_counter() - start:.2f} s", flush=True)
    return result


def main() -> None:
    seed = SeedRepository()
    own, distances = seed.tasks()[0], {task.task_id: task.rows for task in seed.tasks()}
    sketch = tuple(range(32))

    def find(tasks: Catalogue) -> Iterator:
        assert len(tasks) >= TASKS
        return guiding_neighbors(tasks, own.profile, distances, sketch)

    def consult() -> Neighborhood:
        return Neighborhood.of(open_repository(), "new", find, Options())

    with native_stack() as stack:
        os.environ.update(stack.login("admin") | stack.database, XDG_CACHE_HOME=str(stack.folder))
        repository = open_repository()
        fill(repository, stack.database["MLFLOW_BACKEND_STORE_URI"])
        where = "tags.`metacleo.kind` = 'task'"
        timed(
            "the peer, a plain search of the tasks",
            lambda: repository.store.runs(repository.experiment_id, where),
        )
        timed("with no index (target 15 s)", consult)
        for _ in range(3):
            around = timed("with a warm index (target 1 s)", consult)
        assert len(around.records) == Options.top_h
        (second,) = task_runs(
            repository.store, repository.experiment_id, around.neighbors[1].task.task_id
        )
        repository.store.client.delete_run(second.info.run_id)
        assert around.neighbors[1].task not in consult().neighbors


if __name__ == "__main__":
    main()
