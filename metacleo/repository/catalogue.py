"""Tasks as a table, so that ten thousand are compared without being parsed one by one."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd

from metacleo.checks.sketch import SKETCH_SIZE, version_overlap
from metacleo.errors import Notice
from metacleo.repository.records import EnsembleRecord, TaskSummary

_SKETCH = [f"sketch.{place}" for place in range(SKETCH_SIZE)]
_PROFILE = "mf."


@dataclass(frozen=True)
class Catalogue:
    # `task_id`, `about` (the summary as JSON, less its profile), the sketch and the profile.
    rows: pd.DataFrame

    @classmethod
    def of(cls, tasks: Iterable[TaskSummary]) -> Self:
        tasks = list(tasks)
        abouts = [task.model_dump_json(exclude={"profile"}) for task in tasks]
        texts = {"task_id": [task.task_id for task in tasks], "about": abouts}
        sketches = np.full((len(tasks), SKETCH_SIZE), np.nan)
        for row, task in zip(sketches, tasks, strict=True):
            row[: len(task.sketch)] = task.sketch
        profiles = pd.DataFrame([task.profile for task in tasks], dtype=float).add_prefix(_PROFILE)
        parts = [
            pd.DataFrame(texts, dtype="str"),
            pd.DataFrame(sketches, columns=_SKETCH),
            profiles,
        ]
        return cls(pd.concat(parts, axis=1))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[TaskSummary]:
        return self.summaries(slice(None))

    def summaries(self, places: slice | Sequence[int] | np.ndarray) -> Iterator[TaskSummary]:
        rows = self.rows.iloc[places]
        profiles = rows.loc[:, rows.columns.str.startswith(_PROFILE)]
        names = profiles.columns.str.removeprefix(_PROFILE).tolist()
        for about, values in zip(rows.about, profiles.to_numpy().tolist(), strict=True):
            profile = {name: v for name, v in zip(names, values, strict=True) if v == v}
            yield TaskSummary(**json.loads(about), profile=profile)

    def without(self, task_id: str) -> Self:
        return type(self)(self.rows[self.rows.task_id != task_id])

    def values(self, names: Sequence[str]) -> np.ndarray:
        """(tasks, names), with NaN where a value is undefined."""
        return self.rows.reindex(columns=[_PROFILE + name for name in names]).to_numpy(float)

    def versions(self, sketch: Sequence[int]) -> list[int]:
        """The places of other versions of the table with this sketch, the latest first."""
        shared = np.isin(self.rows[_SKETCH].to_numpy(), sketch).sum(axis=1)
        places = np.flatnonzero(shared > len(sketch) / 2)
        alike = zip(places.tolist(), self.summaries(places), strict=True)
        times = {place: t.remembered_at for place, t in alike if version_overlap(sketch, t.sketch)}
        return sorted(times, key=lambda place: -times[place])


class Repository(Protocol):
    """Where the meta-learner reads past tasks."""

    notices: list[Notice]  # about anything damaged that was skipped

    def catalogue(self) -> Catalogue:
        """Every task that may be a neighbour."""

    def known_ids(self) -> dict[str, int | None]:
        """The id of every task that was ever stored, with its rows unless it was erased."""

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        """A task's usable ensembles: none if a user has deleted them."""
