"""How near past tasks are to a new one, by their profiles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.metalearning.past_results import PastResults
from metacleo.metalearning.traits import shared_traits
from metacleo.profiling.meta_features import THESIS_FEATURES
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import TaskSummary

_LEARNED_FEATURES = 12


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
    return _by_distance(tasks, profile, gaps, np.ones(len(names)), [])


def learned_neighbors(
    tasks: Catalogue,
    profile: Mapping[str, float],
    past_results: PastResults,
    sketch: Sequence[int] = (),
) -> Iterator[Neighbor]:
    """Distance in percentiles, on the meta-features that best foretell which members win.

    Earlier versions of the table with this `sketch` go first.
    """
    names = list(profile)
    known = pd.DataFrame(
        [[t.profile.get(name, np.nan) for name in names] for t in past_results.tasks]
    )
    features = known.rank(pct=True).fillna(0.5).to_numpy()
    losses = pd.DataFrame(past_results.relative_losses()).rank(pct=True).to_numpy()
    features, losses = features - features.mean(axis=0), losses - losses.mean(axis=0)
    worth = np.square(features.T @ losses).mean(axis=1) / (np.square(features).sum(axis=0) + 1e-9)
    best = np.argsort(-worth, kind="stable")[:_LEARNED_FEATURES]
    names = [names[i] for i in best]
    values = np.vstack([[profile[name] for name in names], tasks.values(names)])
    percentiles = pd.DataFrame(values).rank(pct=True).to_numpy()
    weights = (worth[best] + 1e-12) / (worth[best] + 1e-12).sum()
    gaps = percentiles[1:] - percentiles[0]
    return _by_distance(tasks, profile, gaps, weights, tasks.versions(sketch))


def _by_distance(
    tasks: Catalogue,
    profile: Mapping[str, float],
    gaps: np.ndarray,
    weights: np.ndarray,
    versions: list[int],
) -> Iterator[Neighbor]:
    """Undefined values are skipped, and the distance is scaled up to make up for them."""
    defined = np.isfinite(gaps) @ weights
    squares = np.nansum(gaps**2 * weights, axis=1) * weights.sum() / np.maximum(defined, 1e-12)
    distances = np.sqrt(np.where(defined > 0, squares, weights.sum()))
    for place in dict.fromkeys([*versions, *np.argsort(distances, kind="stable").tolist()]):
        (task,), distance = tasks.summaries([place]), float(distances[place])
        if place in versions:
            yield Neighbor(task, distance, "an earlier version: the same label and columns", True)
        else:
            yield Neighbor(task, distance, shared_traits(profile, task.profile))
