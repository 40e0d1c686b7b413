"""The repository as an MLflow experiment, backed by the seed tasks that it has not yet imported."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Experiment, Run, ViewType
from pydantic import ValidationError

from metacleo.ensembles.recipe import Recipe
from metacleo.errors import Notice, notice
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import EnsembleRecord, PoolResults, TaskRecord, TaskSummary
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_results import TaskResults
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.failures import NotAllowed
from metacleo.tracking.lease import sole_writer
from metacleo.tracking.past_tasks.cache_files import cache_file, forget_caches
from metacleo.tracking.past_tasks.forgetting import erase_task, written_names
from metacleo.tracking.past_tasks.index import announce_addition, read_index
from metacleo.tracking.past_tasks.stored_results import read_results
from metacleo.tracking.past_tasks.task_runs import ENSEMBLE_NAME, POOL_FILE, task_runs, write_task
from metacleo.tracking.runs import RECIPE_FILE, children, is_deleted, is_finished
from metacleo.tracking.store import Store

# An experiment tag per imported seed task outlives its runs, which `mlflow gc` may purge.
_IMPORTED = "metacleo.imported."
_FORGOTTEN = "forgotten"  # that tag's value for any task that was forgotten


def open_repository(
    uri: str | None = None, experiment: str = REPOSITORY_EXPERIMENT
) -> MlflowRepository:
    return MlflowRepository(Store(uri), experiment, SeedRepository())


class MlflowRepository:
    """A `Repository` whose results, recipes and metrics always come from the store."""

    def __init__(self, store: Store, experiment: str, seed: SeedRepository) -> None:
        self.store = store
        self.notices: list[Notice] = []  # what was skipped as damaged
        self._name = experiment
        self._seed = seed
        self._seed_tasks = {task.task_id: task for task in seed.tasks()}
        with mlflow_calls():
            opened = store.experiment(experiment)
        self.experiment_id = opened.experiment_id
        self._results_cache = cache_file(store, opened, "results")

    def catalogue(self) -> Catalogue:
        """The stored tasks and the seed tasks still to import, in an order that imports keep."""
        return self._catalogue(*self._index())

    @mlflow_calls()
    def results(self, tasks: Catalogue) -> list[TaskResults]:
        has_run = tasks.rows.artifacts.notna().to_numpy()
        stored, unimported = (tasks.take(np.flatnonzero(part)) for part in (has_run, ~has_run))
        found = {results.task.task_id: results for results in self._seed.results(unimported)}
        for run_id, results in read_results(self.store, self._results_cache, stored).items():
            if results:
                found[results.task.task_id] = results
            else:
                self._skip(POOL_FILE, run_id)
        return [found[key] for key in tasks.rows.task_id.tolist() if key in found]

    def tasks(self) -> list[TaskSummary]:
        return list(self.catalogue())

    def unimported(self) -> list[TaskSummary]:
        return self._unimported(*self._index())

    def known_ids(self) -> dict[str, int | None]:
        return _known_ids(*self._index())

    def listing(self) -> tuple[dict[str, int | None], Catalogue]:
        """`known_ids` and `catalogue`, from one reading of the index."""
        experiment, index = self._index()
        return _known_ids(experiment, index), self._catalogue(experiment, index)

    @mlflow_calls()
    def forget_cache(self) -> None:
        forget_caches(self.store, self._experiment())

    @mlflow_calls()
    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        parents = self._parents(task_id)
        if not parents and task_id in self._seed_tasks:
            try:
                self.import_seed_task(task_id)
            except NotAllowed:  # a reader still gets what a writer would have imported
                return self._seed.record(task_id).ensembles
            parents = self._parents(task_id)
        if not parents:  # purged, yet still in the cached index
            self.forget_cache()
        if not parents or any(map(is_deleted, parents)):
            return []
        finished = filter(is_finished, children(self.store, parents[0], ViewType.ACTIVE_ONLY))
        return [record for child in finished if (record := self._read_ensemble(child))]

    @mlflow_calls()
    def record(self, summary: TaskSummary) -> TaskRecord:
        ensembles, pool = self.ensembles(summary.task_id), None
        for parent in self._parents(summary.task_id)[:1]:
            with suppress(ValidationError):  # not every task has one
                pool = PoolResults.model_validate_json(self.store.read_artifact(parent, POOL_FILE))
        return TaskRecord(summary=summary, ensembles=ensembles, pool=pool)

    @mlflow_calls()
    def unlisted(self) -> dict[str, str]:
        """By id, the names of the tasks that are not listed, of which something may be left."""
        listed = set(self.catalogue().rows.task_id)
        names = written_names(self.store, self.experiment_id)
        return {task_id: name for task_id, name in names.items() if task_id not in listed}

    @mlflow_calls()
    def forget(self, task_id: str) -> None:
        store, experiment = self.store, self.experiment_id
        mark = partial(store.client.set_experiment_tag, experiment, _IMPORTED + task_id, _FORGOTTEN)
        with sole_writer(store, experiment, task_id):  # or a running `add` would go on writing
            erase_task(store, experiment, task_id, mark)
        self.forget_cache()

    def import_seed_task(self, task_id: str) -> bool:
        return self.add(self._seed.record(task_id))

    @mlflow_calls()
    def add(self, record: TaskRecord, models: Mapping[str, Any] | None = None) -> bool:
        """Writes a task, with fitted `models` or else unfitted ones. False if it ever was."""
        task_id, experiment = record.summary.task_id, self._experiment()
        if _IMPORTED + task_id in experiment.tags:
            return False
        with sole_writer(self.store, self.experiment_id, task_id):
            added = write_task(self.store, self.experiment_id, record, models)
        if added:
            announce_addition(self.store, self.experiment_id)
        if task_id in self._seed_tasks:
            self.store.client.set_experiment_tag(self.experiment_id, _IMPORTED + task_id, "true")
        return added

    def _experiment(self) -> Experiment:
        return self.store.experiment(self._name)

    @mlflow_calls()
    def _index(self) -> tuple[Experiment, pd.DataFrame]:
        experiment = self._experiment()
        return experiment, read_index(self.store, experiment)

    def _catalogue(self, experiment: Experiment, index: pd.DataFrame) -> Catalogue:
        forgotten = [key for key, mark in _marks(experiment).items() if mark == _FORGOTTEN]
        unimported = Catalogue.of(self._unimported(experiment, index)).table
        table = pd.concat([index, unimported.assign(deleted=False)])
        ids = table.task_id
        is_kept = ~ids.isin([*forgotten, *ids[table.deleted]])
        for run_id in table.index[is_kept & table.about.isna()]:
            self._skip("task", run_id)
        places = np.flatnonzero(is_kept & table.about.notna())
        places = places[~ids.iloc[places].duplicated()]
        in_seed = pd.Index(list(self._seed_tasks)).get_indexer(ids.iloc[places])
        in_seed[in_seed < 0] = len(self._seed_tasks)
        return Catalogue(table, places[np.lexsort((ids.iloc[places].to_numpy(str), in_seed))])

    def _parents(self, task_id: str) -> list[Run]:
        return list(filter(is_finished, task_runs(self.store, self.experiment_id, task_id)))

    def _unimported(self, experiment: Experiment, index: pd.DataFrame) -> list[TaskSummary]:
        written = _written(experiment, index)
        return [task for key, task in self._seed_tasks.items() if key not in written]

    def _read_ensemble(self, run: Run) -> EnsembleRecord | None:
        metrics = {key: value for key, value in run.data.metrics.items() if key[:3] != "mf."}
        try:
            return EnsembleRecord(
                name=run.data.tags.get(ENSEMBLE_NAME, run.info.run_id),
                recipe=Recipe.model_validate_json(self.store.read_artifact(run, RECIPE_FILE)),
                metrics=metrics,
                run_id=run.info.run_id,
            )
        except ValidationError:
            self._skip("ensemble", run.info.run_id)
            return None

    def _skip(self, what: str, run_id: str) -> None:
        skipped = notice(
            "repository",
            f"The repository's {what} in run {run_id} was skipped: it is missing, damaged or "
            "from a newer metacleo.",
        )
        if skipped not in self.notices:
            self.notices.append(skipped)


def _marks(experiment: Experiment) -> dict[str, str]:
    tags = experiment.tags.items()
    return {key.removeprefix(_IMPORTED): mark for key, mark in tags if key.startswith(_IMPORTED)}


def _known_ids(experiment: Experiment, index: pd.DataFrame) -> dict[str, int | None]:
    rows = index.given_rows.dropna().astype(int)
    erased = dict.fromkeys(_written(experiment, index))
    return erased | dict(
        zip(index.task_id[index.given_rows.notna()].tolist(), rows.tolist(), strict=True)
    )


def _written(experiment: Experiment, index: pd.DataFrame) -> set[str]:
    return {*_marks(experiment), *index.task_id.tolist()}
