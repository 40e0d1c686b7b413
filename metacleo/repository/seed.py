"""The repository that ships in the package: JSON and arrays of numbers, no rows and no pickles."""

import json
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError, Notice
from metacleo.learners.member import Member
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import EnsembleRecord, PoolResults, TaskRecord, TaskSummary

SEED_FOLDER = Path(__file__).with_name("seed_data")
FORMAT_VERSION = 1
_PER_MEMBER = ("accuracy", "rounds", "fit_seconds", "predict_seconds", "megabytes")
_GRAMS = ("selection_gram", "scoring_gram")


class _Files:
    """`tasks.json`, `ensembles.json` and `results.npz`, each read when first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        index = json.loads((folder / "tasks.json").read_bytes())
        if index["format_version"] != FORMAT_VERSION:
            raise MetaCLEOError(f"The seed repository in {folder} is from a newer metacleo.")
        self.pool = [Member.model_validate(member) for member in index["pool"]]
        self.tasks = [TaskSummary.model_validate(task) for task in index["tasks"]]
        self.shapes: list[dict[str, float]] = index["shapes"]
        self.ids_by_digest: dict[str, str] = index.get("ids_by_digest", {})
        self.positions = {task.task_id: position for position, task in enumerate(self.tasks)}

    @cached_property
    def ensembles(self) -> list[list[dict[str, Any]]]:
        return json.loads((self._folder / "ensembles.json").read_bytes())

    @cached_property
    def results(self) -> dict[str, np.ndarray]:
        with np.load(self._folder / "results.npz") as stored:
            results = dict(stored)
        size = len(self.pool)
        places = np.zeros((size, size), int)
        places[np.tril_indices(size)] = np.arange(size * (size + 1) // 2)
        return results | {name: results[name][:, np.maximum(places, places.T)] for name in _GRAMS}


_files = cache(_Files)


class SeedRepository:
    """The seed tasks, less any families that an evaluation must not see."""

    def __init__(self, without_families: Collection[str] = (), folder: Path = SEED_FOLDER) -> None:
        self.without_families, self.folder = without_families, folder
        self.notices: list[Notice] = []

    @property
    def pool(self) -> list[Member]:
        return _files(self.folder).pool

    def tasks(self) -> list[TaskSummary]:
        return [t for t in _files(self.folder).tasks if t.family not in self.without_families]

    @property
    def ids_by_digest(self) -> dict[str, str]:
        """A task keeps the id that stores imported it under, though its table's digest changes."""
        return _files(self.folder).ids_by_digest

    def known_ids(self) -> dict[str, int | None]:
        return {}

    def catalogue(self) -> Catalogue:
        return Catalogue.of(self.tasks())

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        files = _files(self.folder)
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

    def results(self, task_ids: list[str]) -> tuple[list[dict[str, float]], dict[str, np.ndarray]]:
        """The tasks' shapes, and each other field of their `PoolResults` as one array."""
        files = _files(self.folder)
        rows = [files.positions[task_id] for task_id in task_ids]
        arrays = {name: values[rows] for name, values in files.results.items()}
        return [files.shapes[row] for row in rows], arrays

    def record(self, task_id: str) -> TaskRecord:
        files = _files(self.folder)
        (shape,), arrays = self.results([task_id])
        lists = {name: values[0].tolist() for name, values in arrays.items()}
        return TaskRecord(
            summary=files.tasks[files.positions[task_id]],
            ensembles=self.ensembles(task_id),
            pool=PoolResults(members=files.pool, shape=shape, **lists),
        )


def write_seed(records: list[TaskRecord], folder: Path = SEED_FOLDER) -> None:
    """Write records that were all built with one pool."""
    records = sorted(records, key=lambda record: record.summary.name)
    results = [record.pool for record in records if record.pool]
    pool = results[0].members
    index = {
        "format_version": FORMAT_VERSION,
        "pool": [member.model_dump() for member in pool],
        "tasks": [
            record.summary.model_dump(exclude={"sketch", "remembered_at"}) for record in records
        ],
        "shapes": [result.shape for result in results],
        "ids_by_digest": SeedRepository().ids_by_digest,
    }
    ensembles = [[_outline(e, pool) for e in record.ensembles] for record in records]
    arrays: dict[str, Any] = {
        name: np.array([getattr(result, name) for result in results], np.float32)
        for name in _PER_MEMBER + _GRAMS
    }
    arrays |= {name: arrays[name][:, *np.tril_indices(len(pool))] for name in _GRAMS}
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
