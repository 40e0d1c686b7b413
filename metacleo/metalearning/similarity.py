"""How near past tasks are to a new one, by their profiles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from metacleo.metalearning.traits import shared_traits
from metacleo.profiling.meta_features import THESIS_FEATURES
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import TaskSummary


@dataclass(frozen=True)
class Neighbor:
    task: TaskSummary
    distance: float
    reason: str
    is_earlier_version: bool = False


def thesis_neighbors(tasks: Catalogue, profile: Mapping[str, float]) -> Iterator[Neighbor]:
    """Euclidean distance on the thesis's meta-features, min-max scaled over the repository."""
    names = [name for name in THESIS_FEATURES if name in profile]
    past = tasks.values(names)
    spans = np.fmax.reduce(past) - np.fmin.reduce(past)
    gaps = (past - [profile[name] for name in names]) / np.where(spans > 0, spans, np.nan)
    # Undefined values are skipped, and the distance is scaled up to make up for them.
    defined = np.isfinite(gaps).sum(axis=1)
    squares = np.where(defined, np.nansum(gaps**2, axis=1) / defined.clip(1), 1) * len(names)
    return _by_distance(tasks, profile, np.sqrt(squares), [])


def guiding_neighbors(
    tasks: Catalogue,
    profile: Mapping[str, float],
    distances: Mapping[str, float],
    sketch: Sequence[int] = (),
) -> Iterator[Neighbor]:
    """By the planner's `distances`, after any earlier versions of the table with this `sketch`."""
    known = tasks.rows.task_id.map(distances).to_numpy(float, na_value=np.nan)
    beyond = np.nextafter(max(distances.values()), np.inf)  # for the tasks that had no say
    return _by_distance(tasks, profile, np.nan_to_num(known, nan=beyond), tasks.versions(sketch))


def _by_distance(
    tasks: Catalogue, profile: Mapping[str, float], distances: np.ndarray, versions: list[int]
) -> Iterator[Neighbor]:
    for place in dict.fromkeys([*versions, *np.argsort(distances, kind="stable").tolist()]):
        (task,), distance = tasks.summaries([place]), float(distances[place])
        if place in versions:
            yield Neighbor(task, distance, "an earlier version: the same label and columns", True)
        else:
            yield Neighbor(task, distance, shared_traits(profile, task.profile))
