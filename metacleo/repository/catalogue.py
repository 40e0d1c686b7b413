"""Tasks as a table, so that ten thousand are compared without being parsed one by one."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pandas as pd

from metacleo.checks.sketch import SKETCH_SIZE, version_overlap
from metacleo.errors import Notice
from metacleo.options import TaskKind
from metacleo.repository.records import EnsembleRecord, TaskSummary
from metacleo.repository.task_results import TaskResults

_SKETCHES = {
    field: [f"{field}.{place}" for place in range(SKETCH_SIZE)]
    for field in ("sketch", "column_sketch")
}
_PROFILE = "mf."


@dataclass(frozen=True)
class Catalogue:
    # `task_id`, `first_id`, `about` (the summary as JSON, less its profile), `task`, `validation`,
    # `given_rows`, `remembered_at`, the sketches and the profile. A repository may add columns.
    table: pd.DataFrame
    places: np.ndarray  # the table's rows that belong to it; a part shares the table, which is wide

    @classmethod
    def of(cls, tasks: Iterable[TaskSummary]) -> Self:
        tasks = list(tasks)
        texts = {
            "task_id": [task.task_id for task in tasks],
            "first_id": [task.first_id for task in tasks],
            "about": [task.model_dump_json(exclude={"profile"}) for task in tasks],
            "task": [task.task for task in tasks],
            "validation": [*map(_validation, tasks)],
        }
        numbers = [(task.rows, task.remembered_at) for task in tasks]
        parts = [
            pd.DataFrame(texts, dtype="str"),
            pd.DataFrame(numbers, columns=["given_rows", "remembered_at"], dtype=float),
            *(_sketches(tasks, field) for field in _SKETCHES),
            pd.DataFrame([task.profile for task in tasks], dtype=float).add_prefix(_PROFILE),
        ]
        return cls(pd.concat(parts, axis=1), np.arange(len(tasks)))

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Without `about`, the sketches and the profile."""
        names = [
            name for name in self.table.columns.tolist() if "." not in name and name != "about"
        ]
        return self.table[names].iloc[self.places]

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[TaskSummary]:
        return self.summaries(slice(None))

    def summaries(self, places: slice | Sequence[int] | np.ndarray) -> Iterator[TaskSummary]:
        rows = self.table.iloc[self.places[places]]
        profiles = rows.loc[:, rows.columns.str.startswith(_PROFILE)]
        names = profiles.columns.str.removeprefix(_PROFILE).tolist()
        for about, values in zip(rows.about, profiles.to_numpy().tolist(), strict=True):
            profile = {name: v for name, v in zip(names, values, strict=True) if v == v}
            yield TaskSummary(**json.loads(about), profile=profile)

    def take(self, places: np.ndarray) -> Self:
        return type(self)(self.table, self.places[places])

    def of_kind(self, task: TaskKind) -> Self:
        return self.take(np.flatnonzero(self.rows.task == task))

    def without(self, task_id: str) -> Self:
        return self.take(np.flatnonzero(self.rows.task_id != task_id))

    def values(self, names: Sequence[str]) -> np.ndarray:
        """(tasks, names), with NaN where a value is undefined."""
        columns = self.table.reindex(columns=[_PROFILE + name for name in names])
        return columns.to_numpy(float)[self.places]

    def versions(self, sketch: Sequence[int]) -> list[int]:
        """The places of other versions of the table with this sketch, the latest first."""
        return self._matching("sketch", sketch)

    def relatives(self, column_sketch: Sequence[int]) -> list[int]:
        """The places of tables with mostly these columns and any label, the latest first."""
        return self._matching("column_sketch", column_sketch)

    def _matching(self, field: str, sketch: Sequence[int]) -> list[int]:
        if not sketch:
            return []
        hashes = self.table[_SKETCHES[field]].to_numpy()[self.places]
        places = np.flatnonzero(np.isin(hashes, sketch).sum(axis=1) > len(sketch) / 2)
        places = places[np.argsort(-self.rows.remembered_at.to_numpy()[places], kind="stable")]
        others = [tuple(row[~np.isnan(row)].tolist()) for row in hashes[places]]
        matches = {other for other in set(others) if version_overlap(sketch, other)}
        return [p for p, other in zip(places.tolist(), others, strict=True) if other in matches]


def _validation(task: TaskSummary) -> str | None:
    """None without results. Format 1 kept them only of a whole pool, which it shuffled."""
    return task.validation or (None if task.remembered_at else "shuffled")


def _sketches(tasks: list[TaskSummary], field: str) -> pd.DataFrame:
    hashes = np.full((len(tasks), SKETCH_SIZE), np.nan)
    for row, task in zip(hashes, tasks, strict=True):
        sketch = getattr(task, field)
        row[: len(sketch)] = sketch
    return pd.DataFrame(hashes, columns=_SKETCHES[field])


class Repository(Protocol):
    """Where the meta-learner reads past tasks."""

    notices: list[Notice]  # about anything damaged that was skipped

    def catalogue(self) -> Catalogue:
        """Every task that may be a neighbour."""

    def results(self, tasks: Catalogue) -> list[TaskResults]:
        """How members did on these tasks of its catalogue, in order, less any that are damaged."""

    def known_ids(self) -> dict[str, int | None]:
        """The id of every task that was ever stored, with its rows unless it was erased."""

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        """A task's usable ensembles: none if a user has deleted them."""
