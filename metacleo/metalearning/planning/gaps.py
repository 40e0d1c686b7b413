"""Estimates for the members that a past task did not fit.

A missing member's residuals are taken to be a weighted sum of the fitted members' plus noise, with
the weights that hold on similar tasks that have both. The Gram matrices stay valid that way.
"""

import numpy as np

from metacleo.repository.records import PER_MEMBER

BRIER_FLOOR = 0.004  # differences among all but perfect scores count for little
_SIMILAR_TASKS = 8
_RIDGE = 1e-3
_TINY = 1e-6
_ROUNDS = PER_MEMBER.index("rounds")


def fill_from_whole(values: np.ndarray, grams: np.ndarray, is_whole: np.ndarray) -> None:
    """In place, for tasks with NaN in `grams`, from those that have every member.

    Both arrays are those of `TaskResults`, with one more axis for the tasks.
    """
    losses, whole = _losses(grams), np.flatnonzero(is_whole)
    for task in np.flatnonzero(~is_whole):
        known = np.flatnonzero(~np.isnan(losses[task]))
        apart = _apart(losses[whole][:, known], losses[task, known])
        similar = whole[np.argsort(apart, kind="stable")[:_SIMILAR_TASKS]]
        theirs = grams[similar, 0].astype(float)
        weights, noise = _regression((theirs / _level(theirs, known)).mean(axis=0), known)
        own = grams[task][:, known[:, None], known]
        _fill(grams[task], weights @ own @ weights.T + noise * _level(grams[task], known))
        _fill(values[task, _ROUNDS], values[similar, _ROUNDS].mean(axis=0))


def fill_newcomers(values: np.ndarray, grams: np.ndarray, measured: np.ndarray, size: int) -> None:
    """In place, for members after the first `size`, each from the closest task that fitted it."""
    tasks, members = measured.shape
    losses, logs = _losses(grams), np.log(values + _TINY)
    weights = np.tile(np.eye(members, size), (tasks, 1, 1, 1))
    noise = np.zeros(grams.shape)
    for member in range(size, members):
        sources = np.flatnonzero(measured[:, member])
        knowns = [np.flatnonzero(row) for row in measured[sources, :size]]
        apart = [_apart(losses[:, k], losses[s, k]) for s, k in zip(sources, knowns, strict=True)]
        closest = np.argmin(apart, axis=0)
        for place, (source, known) in enumerate(zip(sources, knowns, strict=True)):
            takers, both = np.flatnonzero(closest == place), np.append(known, member)
            gram, first = grams[source, 0][np.ix_(both, both)], np.arange(len(known))
            own, left = _regression(gram / _level(gram, first), first)
            weights[takers[:, None], 0, member, known] = own[-1]
            level = _level(grams[takers], known)[..., 0, 0]
            noise[takers, :, member, member] = left[-1, -1] * level
            # It costs as many times more than the others as it did there.
            others = logs[:, :, known].mean(axis=2)
            guess = np.exp(others[takers] + np.nan_to_num(logs[source, :, member] - others[source]))
            guess[:, _ROUNDS] = values[source, _ROUNDS, member]
            own_values = values[takers, :, member]
            values[takers, :, member] = np.where(np.isnan(own_values), guess, own_values)
    _fill(grams, weights @ grams[..., :size, :size] @ weights.mT + noise)


def _regression(gram: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each member's weights on the known ones, and the Gram matrix of what they leave."""
    shared = gram[known]
    weights = np.linalg.solve(shared[:, known] + _RIDGE * np.eye(len(known)), shared).T
    weights[known] = np.eye(len(known))
    remainder = np.eye(len(gram))
    remainder[:, known] -= weights
    return weights, remainder @ gram @ remainder.T


def _losses(grams: np.ndarray) -> np.ndarray:
    return np.log(np.diagonal(grams[:, 0], axis1=1, axis2=2) + BRIER_FLOOR)


def _apart(losses: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Which members lead counts for more than how hard the task is."""
    return (losses - own).var(axis=1) + 0.05 * (losses - own).mean(axis=1) ** 2


def _level(grams: np.ndarray, known: np.ndarray) -> np.ndarray:
    return grams[..., known, known].mean(axis=-1)[..., None, None] + _TINY


def _fill(array: np.ndarray, estimates: np.ndarray) -> None:
    np.copyto(array, estimates, where=np.isnan(array))
