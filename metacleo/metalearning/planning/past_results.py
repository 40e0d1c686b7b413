"""The pool's results on past tasks, as arrays with one row per task."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from metacleo.errors import notice
from metacleo.learners.member import Member, added_members
from metacleo.metalearning.planning.gaps import BRIER_FLOOR, fill_from_whole, fill_newcomers
from metacleo.metalearning.planning.guiding_tasks import NewTask, guiding_tasks
from metacleo.repository.catalogue import Repository
from metacleo.repository.records import GRAMS, PER_MEMBER, TaskSummary
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_results import TaskResults, current_revisions, result_keys

_ANY_TASK = NewTask()
_FEWEST_WHOLE = 20
_TRIES_OF_A_NEWCOMER = 5
_TOO_FEW = notice(
    "repository",
    f"The repository has fewer than {_FEWEST_WHOLE} tasks on which the whole pool was measured, so "
    "the seed's tasks guided the search too.",
)


@dataclass(frozen=True)
class PastResults:
    """Tasks that have results for the whole pool, and beside them the `fits` that have gaps."""

    pool: list[Member]
    tasks: list[TaskSummary]
    shapes: np.ndarray  # columns in the order of `Shape`
    accuracy: np.ndarray
    rounds: np.ndarray
    fit_seconds: np.ndarray
    predict_seconds: np.ndarray
    megabytes: np.ndarray
    selection_gram: np.ndarray
    scoring_gram: np.ndarray
    fits: Fits | None = None
    relatives: frozenset[str] = frozenset()  # ids of tasks with the new one's columns
    # Other packages' members that too few tasks have fitted for a plan to rule them out.
    untried: list[Member] = field(default_factory=list)

    @classmethod
    def of(cls, repository: Repository, new: NewTask = _ANY_TASK) -> PastResults:
        """What the repository knows that bears on the new task."""
        seed = SeedRepository()
        keys, members = seed.keys(new.task), _keyed(seed.pool_for(new.task))
        pool = {key: member for key, member in members.items() if key in keys}
        tasks, relatives = guiding_tasks(repository.catalogue(), new)
        # A store keeps a seed task as it was imported, perhaps with the pool of an older release.
        results = [
            one if _is_whole(one, pool) else seed.renewed(one) for one in repository.results(tasks)
        ]
        if sum(_is_whole(one, pool) for one in results) < _FEWEST_WHOLE:
            known = {one.task.task_id for one in results}
            spare = seed.results(guiding_tasks(seed.catalogue(), new)[0])
            results += [one for one in spare if one.task.task_id not in known]
            if _TOO_FEW not in repository.notices:
                repository.notices.append(_TOO_FEW)
        return replace(cls.combined(results, pool), relatives=relatives)

    @classmethod
    def combined(cls, results: list[TaskResults], pool: dict[str, Member]) -> PastResults:
        """Other packages' members join the `pool`, which is by key, once a task has fitted them."""
        results = [one for one in results if not pool.keys().isdisjoint(one.keys)]
        added = _keyed(added_members(results[0].task.task))
        tries = {key: sum(key in one.keys for one in results) for key in added}
        members, size = pool | {key: added[key] for key in added if tries[key]}, len(pool)
        values, grams = _aligned(results, list(members))
        measured = ~np.isnan(np.diagonal(grams[:, 0], axis1=1, axis2=2))
        is_whole = np.array([_is_whole(one, pool) for one in results])
        fill_from_whole(values[..., :size], grams[..., :size, :size], is_whole)
        if len(members) > size:
            fill_newcomers(values, grams, measured, size)
        arrays = zip(
            PER_MEMBER + GRAMS, [*values.swapaxes(0, 1), *grams.swapaxes(0, 1)], strict=True
        )
        shapes = np.array([one.shape for one in results], float)
        every = cls(list(members.values()), [one.task for one in results], shapes, **dict(arrays))
        fits = Fits(every.take(np.flatnonzero(~is_whole)), measured[~is_whole])
        return replace(
            every.take(np.flatnonzero(is_whole)),
            fits=None if is_whole.all() else fits,
            untried=[added[key] for key in added if tries[key] < _TRIES_OF_A_NEWCOMER],
        )

    def best_members(self, task_id: str) -> list[Member]:
        """The pool by Brier score on one task; nothing if its results are not here."""
        for part in self.parts:
            for task, losses in zip(part.tasks, part.relative_losses(), strict=True):
                if task.task_id == task_id:
                    return [self.pool[place] for place in np.argsort(losses, kind="stable")]
        return []

    @property
    def parts(self) -> list[PastResults]:
        return [self, self.fits.results] if self.fits else [self]

    def take(self, rows: np.ndarray) -> Self:
        arrays = {f.name: getattr(self, f.name)[rows] for f in fields(self) if f.type is np.ndarray}
        return replace(self, tasks=[self.tasks[row] for row in rows], **arrays)

    @cached_property
    def pooled_gram(self) -> np.ndarray:
        """Over the out-of-fold and the held-out rows together, which is less noisy than either."""
        return (2 * self.selection_gram + self.scoring_gram) / 3

    def relative_losses(self) -> np.ndarray:
        """Each member's log Brier score on held-out rows, less that of the task's best member."""
        losses = log_brier(np.diagonal(self.scoring_gram, axis1=1, axis2=2))
        return losses - losses.min(axis=1, keepdims=True)


@dataclass(frozen=True)
class Fits:
    """Tasks that fitted only some of the pool. The results of the other members are estimates."""

    results: PastResults
    measured: np.ndarray  # (tasks, pool)


def _keyed(members: list[Member]) -> dict[str, Member]:
    return dict(zip(result_keys(members, current_revisions(members)), members, strict=True))


def _aligned(results: list[TaskResults], keys: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Their values and Gram matrices for these members, with NaN where a task lacks one."""
    values = np.full((len(results), len(PER_MEMBER), len(keys)), np.nan, np.float32)
    grams = np.full((len(results), len(GRAMS), len(keys), len(keys)), np.nan, np.float32)
    usual = tuple(keys)
    for task_values, task_grams, task in zip(values, grams, results, strict=True):
        size = len(task.keys)
        if task.keys == usual[:size]:  # nearly all, and far quicker
            task_values[:, :size], task_grams[:, :size, :size] = task.values, task.grams
            continue
        places = {key: place for place, key in enumerate(task.keys)}
        ours = np.flatnonzero([key in places for key in keys])
        theirs = np.array([places[keys[place]] for place in ours], int)
        task_values[:, ours] = task.values[:, theirs]
        task_grams[:, ours[:, None], ours] = task.grams[:, theirs[:, None], theirs]
    return values, grams


def _is_whole(results: TaskResults, pool: dict[str, Member]) -> bool:
    """A remembered fit never is, since it lacks some of the costs."""
    has_all = results.keys[: len(pool)] == tuple(pool) or pool.keys() <= set(results.keys)
    return has_all and not np.isnan(results.values.sum())


def among(grams: np.ndarray, members: list[int]) -> np.ndarray:
    return grams[:, np.array(members)[:, None], members].astype(np.float64)


def log_brier(brier: np.ndarray | float) -> np.ndarray:
    return np.log(brier + BRIER_FLOOR)
