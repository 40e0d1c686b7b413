"""Which of a repository's tasks guide a plan. Their number is bounded, and so is its time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from metacleo.checks.sketch import column_sketch
from metacleo.options import TaskKind
from metacleo.repository.catalogue import Catalogue
from metacleo.training.splitting import SplitKind
from metacleo.training.validation import Validation

TRAITS = ("can_cor.mean", "attr_ent.mean", "attr_conc.mean", "class_conc.mean", "C1")
AMOUNT_TRAITS = (*TRAITS[:-1], "label_skewness", "label_mode_share")
_SIZES = ("nr_inst", "nr_attr", "nr_class", "nr_cat")
_MOST_POOLS = 300  # tasks on which the whole pool was measured
_MOST_FITS = 32  # remembered ones
_MOST_RELATIVES = 16
_RANKED_AMONG = 200  # tasks, which is fine enough for a percentile


@dataclass(frozen=True)
class NewTask:
    """What is known of a task before any member is fitted."""

    task_id: str = ""
    profile: Mapping[str, float] = field(default_factory=dict)
    column_sketch: tuple[int, ...] = ()
    validation: SplitKind = "shuffled"
    task: TaskKind = "classification"

    @classmethod
    def of(cls, validation: Validation, profile: Mapping[str, float]) -> Self:
        task = validation.task
        sketch, kind = column_sketch(task.kinds), task.target.kind
        return cls(task.task_id, profile, sketch, validation.splitter.kind, kind)


def guiding_tasks(tasks: Catalogue, new: NewTask) -> tuple[Catalogue, frozenset[str]]:
    """The latest related tables and the nearest others, and the ids of the related ones.

    Whole pools on shuffled folds, as in the seed, guide every plan. Any other result counts only
    for a task that is validated in the same way.
    """
    tasks = tasks.of_kind(new.task)
    rows = tasks.rows
    is_other = (rows.task_id != new.task_id).to_numpy()
    is_alike = is_other & (rows.validation == new.validation).to_numpy()
    is_shuffled = is_other & (rows.validation == "shuffled").to_numpy()
    is_fit = rows.remembered_at.to_numpy() > 0
    relatives = np.array(tasks.relatives(new.column_sketch), int)
    relatives = relatives[is_alike[relatives]][:_MOST_RELATIVES]
    pools = _nearest(tasks, ~is_fit & (is_alike | is_shuffled), new.profile, _MOST_POOLS)
    fits = _nearest(tasks, is_fit & is_alike, new.profile, _MOST_FITS)
    chosen = np.unique(np.concatenate([relatives, pools, fits]))
    return tasks.take(chosen), frozenset(rows.task_id.iloc[relatives].tolist())


def percentiles(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Of each value among those of its column; the middle where it is undefined."""
    ranks = np.full(values.shape, 0.5)
    for rank, own, others in zip(ranks.T, values.T, among.T, strict=True):
        others, is_defined = np.sort(others[~np.isnan(others)]), ~np.isnan(own)
        below = sum(np.searchsorted(others, own[is_defined], side) for side in ("left", "right"))
        rank[is_defined] = (below + 1) / (2 * len(others) + 2)
    return ranks


def _nearest(
    tasks: Catalogue, is_eligible: np.ndarray, profile: Mapping[str, float], count: int
) -> np.ndarray:
    places, names = np.flatnonzero(is_eligible), TRAITS + _SIZES
    if len(places) <= count:
        return places
    past = tasks.take(places).values(names)
    values = np.vstack([[profile.get(name, np.nan) for name in names], past])
    ranks = percentiles(values, past[:: 1 + len(past) // _RANKED_AMONG])
    return places[np.argsort(np.square(ranks[1:] - ranks[0]).sum(axis=1), kind="stable")[:count]]
