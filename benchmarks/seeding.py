"""Time and disk space of `metacleo repository seed` on a new SQLite store.

    python -m benchmarks.seeding [--tasks N]

The target for the whole seed repository is 6 minutes and 1 GB. The peer is MLflow's own fluent
API, which logs one task's ensembles with the same metrics and models.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow

from metacleo.ensembles.estimator import RecipeClassifier
from metacleo.repository.records import TaskRecord
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.models.logged import requirements
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.tracking.runs import profile_metrics


def fluent_seconds(record: TaskRecord, folder: Path) -> float:
    """CPU seconds per ensemble."""
    mlflow.set_tracking_uri(f"sqlite:///{folder / 'peer.db'}")
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("peer", str(folder / "peer")))
    start = time.process_time()
    for ensemble in record.ensembles:
        recipe = ensemble.recipe.model_dump(mode="json")
        with mlflow.start_run():
            mlflow.log_metrics(ensemble.metrics | profile_metrics(record.summary.profile))
            mlflow.log_dict(recipe, "recipe.json")
            mlflow.sklearn.log_model(
                RecipeClassifier(recipe=recipe),
                name="model",
                pip_requirements=requirements(with_training_libraries=True),
                serialization_format="cloudpickle",
            )
    return (time.process_time() - start) / len(record.ensembles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, help="import only this many")
    seed = SeedRepository()
    tasks = seed.tasks()[: parser.parse_args().tasks]
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CACHE_HOME"] = name
        repository = open_repository(f"sqlite:///{folder / 'store' / 'mlflow.db'}")
        wall, cpu = time.perf_counter(), time.process_time()
        for task in tasks:
            repository.import_seed_task(task.task_id)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        size = sum(path.stat().st_blocks * 512 for path in (folder / "store").rglob("*"))
        again = sum(repository.import_seed_task(task.task_id) for task in tasks)
        peer = fluent_seconds(seed.record(tasks[0].task_id), folder)
    runs = sum(len(seed.ensembles(task.task_id)) for task in tasks)
    print(
        f"{len(tasks)} tasks, {runs} ensembles: {wall:.0f} s, {cpu:.0f} CPU s, {size / 1e6:.0f} MB"
    )
    print(f"per ensemble: {1000 * cpu / runs:.0f} CPU ms, {cpu / runs / peer:.2f} of the peer's")
    print(f"added by a second run: {again}")


if __name__ == "__main__":
    main()
