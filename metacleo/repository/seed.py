"""The repository that ships in the package: JSON and arrays of numbers, no rows and no pickles."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError, Notice
from metacleo.learners.member import Member
from metacleo.options import TaskKind
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import (
    GRAMS,
    PER_MEMBER,
    EnsembleRecord,
    PoolResults,
    TaskRecord,
    TaskSummary,
)
from metacleo.repository.task_results import TaskResults, result_keys
from metacleo.training.shape import Shape

SEED_FOLDER = Path(__file__).with_name("seed_data")
FORMAT_VERSION = 1
_LEFT_OUT = {"sketch", "column_sketch", "remembered_at"}


class _Files:
    """`tasks.json`, `ensembles.json` and `results.npz`, each read when first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        index = json.loads((folder / "tasks.json").read_bytes())
        if index["format_version"] != FORMAT_VERSION:
            raise MetaCLEOError(f"The seed repository in {folder} is from a newer metacleo.")
        self.pool = [Member.model_validate(member) for member in index["pool"]]
        self.revisions: list[int] | None = index.get("revisions")
        self.keys = result_keys(self.pool, self.revisions)
        self.tasks = [TaskSummary.model_validate(task) for task in index["tasks"]]
        self.shapes: list[dict[str, float]] = index["shapes"]
        self.ids_by_digest: dict[str, str] = index.get("ids_by_digest", {})
        self.positions = {task.task_id: position for position, task in enumerate(self.tasks)}

    @cached_property
    def ensembles(self) -> list[list[dict[str, Any]]]:
        return json.loads((self._folder / "ensembles.json").read_bytes())

    @cached_property
    def results(self) -> list[TaskResults]:
        with np.load(self._folder / "results.npz") as stored:
            values = np.stack([stored[name] for name in PER_MEMBER], axis=1)
            triangles = np.stack([stored[name] for name in GRAMS], axis=1)
        size = len(self.pool)
        places = np.zeros((size, size), int)
        places[np.tril_indices(size)] = np.arange(size * (size + 1) // 2)
        grams = triangles.take(np.maximum(places, places.T), axis=2)
        return [
            TaskResults(task, self.keys, Shape(**shape), *arrays)
            for task, shape, *arrays in zip(self.tasks, self.shapes, values, grams, strict=True)
        ]


_files = cache(_Files)


def folder_of(task: TaskKind, seed_folder: Path) -> Path:
    return seed_folder / task if task == "regression" else seed_folder


class SeedRepository:
    """The seed tasks, less any families that an evaluation must not see.

    Each kind of task has a pool of its own, and so a folder of its own.
    """

    def __init__(self, without_families: Collection[str] = (), folder: Path = SEED_FOLDER) -> None:
        self.without_families, self.folder = without_families, folder
        self.notices: list[Notice] = []

    def pool_for(self, task: TaskKind) -> list[Member]:
        return _files(folder_of(task, self.folder)).pool

    def keys(self, task: TaskKind) -> tuple[str, ...]:
        """Those of the pool's results."""
        return _files(folder_of(task, self.folder)).keys

    @cached_property
    def _homes(self) -> dict[str, _Files]:
        folders = (folder_of(task, self.folder) for task in get_args(TaskKind))
        kinds = [_files(folder) for folder in folders if (folder / "tasks.json").exists()]
        return {task_id: files for files in kinds for task_id in files.positions}

    def _results(self, task_id: str) -> TaskResults:
        files = self._homes[task_id]
        return files.results[files.positions[task_id]]

    def tasks(self, kind: TaskKind | None = None) -> list[TaskSummary]:
        every = (files.tasks[files.positions[key]] for key, files in self._homes.items())
        return [
            task
            for task in every
            if task.family not in self.without_families and kind in (None, task.task)
        ]

    @property
    def ids_by_digest(self) -> dict[str, str]:
        """A task keeps the id that stores imported it under, though its table's digest changes."""
        return _files(self.folder).ids_by_digest

    def known_ids(self) -> dict[str, int | None]:
        return {}

    def catalogue(self) -> Catalogue:
        return self._catalogue

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue.of(self.tasks())

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        files = self._homes[task_id]
        return [
            EnsembleRecord(
                name=stored["name"],
                recipe=Recipe(
                    members=tuple(files.pool[i] for i in stored["members"]), fusion=stored["fusion"]
                ),
                metrics=stored["metrics"],
            )
            for stored in files.ensembles[files.positions[task_id]]
        ]

    def results(self, tasks: Catalogue) -> list[TaskResults]:
        return [*map(self._results, tasks.rows.task_id.tolist())]

    def renewed(self, results: TaskResults) -> TaskResults:
        """The seed's own results on that task, if it is one of its tasks."""
        if results.task.task_id not in self._homes:
            return results
        return replace(self._results(results.task.task_id), task=results.task)

    def record(self, task_id: str) -> TaskRecord:
        files, results = self._homes[task_id], self._results(task_id)
        # By way of text, each number keeps only the digits that tell it from the next float32.
        arrays = (array.astype(str).astype(float) for array in (*results.values, *results.grams))
        lists = zip(PER_MEMBER + GRAMS, map(np.ndarray.tolist, arrays), strict=True)
        about = {
            "members": files.pool,
            "revisions": files.revisions,
            "shape": results.shape._asdict(),
        }
        pool = PoolResults.model_validate(about | dict(lists))
        return TaskRecord(summary=results.task, ensembles=self.ensembles(task_id), pool=pool)


def write_seed(records: list[TaskRecord], folder: Path = SEED_FOLDER) -> None:
    """Write records that were all built with one pool, and so for one kind of task."""
    records = sorted(records, key=lambda record: record.summary.name)
    task = records[0].summary.task
    folder = folder_of(task, folder)
    results = [record.pool for record in records if record.pool]
    pool = [Member(**member.model_dump()) for member in results[0].members]
    index = {
        "format_version": FORMAT_VERSION,
        "pool": [member.model_dump() for member in pool],
        "revisions": results[0].revisions,
        "tasks": [record.summary.model_dump(exclude=_LEFT_OUT) for record in records],
        "shapes": [result.shape for result in results],
        "ids_by_digest": SeedRepository().ids_by_digest if task == "classification" else {},
    }
    ensembles = [[_outline(e, pool) for e in record.ensembles] for record in records]
    arrays: dict[str, Any] = {
        name: np.array([getattr(result, name) for result in results], np.float32)
        for name in PER_MEMBER + GRAMS
    }
    arrays |= {name: arrays[name][:, *np.tril_indices(len(pool))] for name in GRAMS}
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "results.npz", **arrays)
    for name, content in (("ensembles.json", ensembles), ("tasks.json", index)):
        (folder / name).write_text(json.dumps(content, separators=(",", ":")) + "\n")
    _files.cache_clear()


def _outline(ensemble: EnsembleRecord, pool: list[Member]) -> dict[str, Any]:
    return {
        "name": ensemble.name,
        "members": [pool.index(member) for member in ensemble.recipe.members],
        "fusion": ensemble.recipe.fusion,
        "metrics": ensemble.metrics,
    }
