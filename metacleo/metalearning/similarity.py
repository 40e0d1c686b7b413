"""How near past tasks are to a new one, by their profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metacleo.metalearning.experience import Experience
from metacleo.profiling.meta_features import THESIS_FEATURES
from metacleo.repository.records import TaskSummary
from metacleo.tables.sketch import version_overlap

_LEARNED_FEATURES = 12


@dataclass(frozen=True)
class Neighbor:
    task: TaskSummary
    distance: float
    reason: str
    is_earlier_version: bool = False


def _values(tasks: Sequence[TaskSummary], names: Sequence[str]) -> np.ndarray:
    return np.array([[task.profile.get(name, np.nan) for name in names] for task in tasks])


def versions_first(neighbors: list[Neighbor], sketch: Sequence[int]) -> list[Neighbor]:
    """Earlier versions of the same table, the latest first, go before the other tasks."""
    reason = "an earlier version: the same label and columns"
    versions = [n for n in neighbors if version_overlap(sketch, n.task.sketch)]
    versions.sort(key=lambda neighbor: -neighbor.task.remembered_at)
    marked = [replace(neighbor, reason=reason, is_earlier_version=True) for neighbor in versions]
    ids = {neighbor.task.task_id for neighbor in versions}
    return marked + [neighbor for neighbor in neighbors if neighbor.task.task_id not in ids]


def thesis_neighbors(tasks: list[TaskSummary], profile: Mapping[str, float]) -> list[Neighbor]:
    """Euclidean distance on the thesis's meta-features, min-max scaled over the repository."""
    names = [name for name in THESIS_FEATURES if name in profile]
    past = _values(tasks, names)
    spans = np.fmax.reduce(past) - np.fmin.reduce(past)
    gaps = (past - [profile[name] for name in names]) / np.where(spans > 0, spans, np.nan)
    return _by_distance(tasks, names, gaps, np.ones(len(names)))


def learned_neighbors(
    tasks: list[TaskSummary], profile: Mapping[str, float], experience: Experience
) -> list[Neighbor]:
    """Distance in percentiles, on the meta-features that best foretell which members win."""
    names = list(profile)
    known = pd.DataFrame(_values(experience.tasks, names))
    features = known.rank(pct=True).fillna(0.5).to_numpy()
    losses = pd.DataFrame(experience.relative_losses()).rank(pct=True).to_numpy()
    features, losses = features - features.mean(axis=0), losses - losses.mean(axis=0)
    worth = np.square(features.T @ losses).mean(axis=1) / (np.square(features).sum(axis=0) + 1e-9)
    best = np.argsort(-worth, kind="stable")[:_LEARNED_FEATURES]
    names = [names[i] for i in best]
    values = np.vstack([[profile[name] for name in names], _values(tasks, names)])
    percentiles = pd.DataFrame(values).rank(pct=True).to_numpy()
    weights = (worth[best] + 1e-12) / (worth[best] + 1e-12).sum()
    return _by_distance(tasks, names, percentiles[1:] - percentiles[0], weights)


def _by_distance(
    tasks: list[TaskSummary], names: list[str], gaps: np.ndarray, weights: np.ndarray
) -> list[Neighbor]:
    """Undefined values are skipped, and the distance is scaled up to make up for them."""
    defined = np.isfinite(gaps) @ weights
    squares = np.nansum(gaps**2 * weights, axis=1) * weights.sum() / np.maximum(defined, 1e-12)
    distances = np.sqrt(np.where(defined > 0, squares, weights.sum()))
    closest = np.argsort(np.abs(gaps), axis=1, kind="stable")[:, :3]
    return [
        Neighbor(
            tasks[i], float(distances[i]), "alike in " + ", ".join(names[j] for j in closest[i])
        )
        for i in np.argsort(distances, kind="stable")
    ]
