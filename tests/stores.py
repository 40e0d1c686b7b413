"""Real MLflow stores for tests, and a few seed tasks to fill them with."""

import shutil
from functools import cache

import pytest
from mlflow.entities import ViewType

from metacleo.repository.seed import SeedRepository
from metacleo.tracking.store import Store


class SmallSeed:
    """Three tasks of the seed repository, with two ensembles each."""

    def tasks(self):
        return _seed().tasks()[:3]

    def results(self, tasks):
        return _seed().results(tasks)

    def record(self, task_id):
        record = _seed().record(task_id)
        return record.model_copy(update={"ensembles": record.ensembles[:2]})


@cache
def _seed():
    return SeedRepository()


def work_in(folder, patch):
    """Makes `folder` the caller's: MLflow's default store and our cache then lie in it."""
    patch.chdir(folder)
    patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    for name in ("TRACKING_URI", "RUN_ID", "EXPERIMENT_ID", "EXPERIMENT_NAME"):
        patch.delenv(f"MLFLOW_{name}", raising=False)


@cache
def _empty_database(folder):
    return Store(f"sqlite:///{folder / 'empty' / 'mlflow.db'}").database


@pytest.fixture
def store(tmp_path_factory, tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    shutil.copy(_empty_database(tmp_path_factory.getbasetemp()), tmp_path)
    return Store()


def runs_of(store, kind, view=ViewType.ACTIVE_ONLY):
    experiments = [experiment.experiment_id for experiment in store.client.search_experiments()]
    return store.client.search_runs(experiments, f"tags.`metacleo.kind` = '{kind}'", view)
