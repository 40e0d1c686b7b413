"""Planning among 10,000 tasks with warm caches: python -m benchmarks.planning

The store is SQLite, and times are processor seconds. The index's rows are made up: seed tasks with
shaken profiles, half of them remembered fits and a tenth of those related to the new table. Their
results are read from two real runs. The peer is the same plan from the seed alone.
"""

import os
import time
from collections.abc import Callable
from contextlib import chdir
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.many_tasks import TASKS, shaken_tasks
from benchmarks.simulator import SEED, Replay, planned
from metacleo.metalearning.planning.guiding_tasks import NewTask
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.task_model import TaskModel
from metacleo.metalearning.similarity import guiding_neighbors
from metacleo.repository.catalogue import Catalogue, Repository
from metacleo.repository.records import PoolResults, TaskRecord
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.past_tasks.cache_files import cache_file, read_cache, write_cache
from metacleo.tracking.past_tasks.fit_repository import FitRepository
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.training.workers import one_native_thread

_COLUMNS = tuple(range(20))
_TIMED_TASKS = 12


def as_remembered(record: TaskRecord) -> TaskRecord:
    """With every fourth member."""
    assert record.pool
    pool = record.pool
    results = PoolResults(
        members=pool.members[::4],
        shape=pool.shape,
        rounds=pool.rounds[::4],
        fit_seconds=pool.fit_seconds[::4],
        selection_gram=[row[::4] for row in pool.selection_gram[::4]],
    )
    return record.model_copy(update={"pool": results})


def fill() -> None:
    repository = open_repository()
    whole, other = (SEED.record(task.task_id) for task in SEED.tasks("classification")[:2])
    for record in (whole, as_remembered(other)):
        repository.add(record.model_copy(update={"ensembles": []}))
    roots = repository.catalogue().rows.artifacts.dropna().tolist()
    tasks = shaken_tasks(TASKS)
    for number in range(1, TASKS, 2):
        columns = _COLUMNS if number % 20 == 1 else tasks[number].sketch
        changes = {"remembered_at": number, "validation": "shuffled", "column_sketch": columns}
        tasks[number] = tasks[number].model_copy(update=changes)
    rows = Catalogue.of(tasks).table.assign(deleted=False, artifacts=roots * (TASKS // 2))
    experiment = repository.store.client.get_experiment(repository.experiment_id)
    index, state = read_cache(path := cache_file(repository.store, experiment, "tasks"))
    write_cache(path, pd.concat([index, rows.set_axis(rows.task_id.tolist())]), state)


def seconds(open_it: Callable[[], Repository], own: PastResults) -> dict[str, float]:
    """All that a fit does with past tasks, except to fetch its neighbour's recipes."""
    task, marks = own.tasks[0], [time.process_time()]
    repository = open_it()
    repository.known_ids()
    marks.append(time.process_time())
    past = PastResults.of(repository, NewTask(task.task_id, task.profile, _COLUMNS))
    marks.append(time.process_time())
    distances = {other.task_id: other.rows for other in past.tasks}  # any take as long
    next(guiding_neighbors(repository.catalogue().without(task.task_id), task.profile, distances))
    marks.append(time.process_time())
    planned(TaskModel, Replay(own, past))
    marks.append(time.process_time())
    parts = dict(zip(("index", "results", "neighbours", "plan"), np.diff(marks), strict=True))
    return parts | {"all": marks[-1] - marks[0]}


def main() -> None:
    seed = PastResults.of(SEED)
    places = np.linspace(2, len(seed.tasks) - 1, _TIMED_TASKS, dtype=int)
    owns = [seed.take(np.array([place])) for place in places]
    with TemporaryDirectory() as folder, chdir(folder), one_native_thread():  # as in a fit
        os.environ.update(XDG_CACHE_HOME=folder, MLFLOW_TRACKING_URI="sqlite:///mlflow.db")
        fill()
        print(f"with no results cached: {seconds(FitRepository, owns[0])['all']:.2f} s")
        for name, open_it in (("seed alone", SeedRepository), (f"{TASKS:,} tasks", FitRepository)):
            second_runs = [[seconds(open_it, own) for _ in range(2)][1] for own in owns]
            times = pd.DataFrame(second_runs)
            print(name, times.median().round(3).to_dict(), f"slowest {times['all'].max():.3f}")
    print("target: 0.3 s")


if __name__ == "__main__":
    main()
