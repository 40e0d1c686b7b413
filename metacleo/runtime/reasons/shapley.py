"""Shapley values of a function of rows, against a few background rows.

A walk turns a background row into the row to explain, one column at a time, and credits each
column with the step that it causes (Štrumbelj and Kononenko, 2010). Every second walk takes the
last one's order backwards, which cancels the interactions of two columns.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import comb, inf

import numpy as np

_MOST_SUBSETS = 2048  # of all backgrounds together; up to here the values are exact
_WALKS = (4, 6, 8, 12, 16, 24, 32, 48, 64)  # from each background, until a row is settled
_TOLERANCE = 0.08  # a row's standard error, as a share of its values
_CHEAP_WALKS = 128
_CELLS_AT_ONCE = 1_000_000

# Takes places of rows, places of backgrounds, and for each such pair the columns that come from
# the row. Gives one value for each pair.
Mixed = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Game:
    mixed: Mixed
    differs: np.ndarray  # (rows, backgrounds, columns): an equal value needs no call
    starts: np.ndarray  # (rows, backgrounds): the backgrounds' own values
    is_probability: bool

    def shapley(self, most_calls: float = inf) -> np.ndarray:
        """(rows, columns). A row takes about `most_calls` at most, but at least one walk."""
        count, backgrounds, columns = self.differs.shape
        if backgrounds * 2**columns <= min(_MOST_SUBSETS, most_calls):
            return self._exact()
        most = most_calls / (backgrounds * columns)
        plan = [walks for walks in _WALKS if walks <= most] or [2 if most >= 2 else 1]
        result, rows = np.empty((count, columns)), np.arange(count)
        values = np.empty((count, backgrounds, 0, columns + 1))
        for walks in plan:
            ranks = _ranks(backgrounds, columns)[:, :walks]
            values = np.concatenate([values, self._walk(rows, ranks[:, values.shape[2] :])], axis=2)
            credits = _credits(values, ranks)
            if self.is_probability:
                credits += _correction(values, ranks)
            result[rows] = credits.mean(axis=(1, 2))
            if walks == plan[-1] or not (is_open := _are_unsettled(credits)).any():
                break
            rows, values = rows[is_open], values[is_open]
        return result

    def _exact(self) -> np.ndarray:
        columns = self.differs.shape[2]
        subsets, bits = np.arange(2**columns), 1 << np.arange(columns)
        masks = subsets[:, None] & bits > 0
        same_as = subsets & (self.differs @ bits)[:, :, None]
        rows, backgrounds, needed = np.nonzero(same_as == subsets)
        values = np.empty(same_as.shape)
        values[rows, backgrounds, needed] = self.mixed(rows, backgrounds, masks[needed])
        weights = np.array([1 / (columns * comb(columns - 1, size)) for size in range(columns)])
        others = masks.sum(axis=1, keepdims=True) - masks
        signed = np.where(masks, 1, -1) * weights[others]
        return np.take_along_axis(values, same_as, axis=2).mean(axis=1) @ signed

    def _walk(self, rows: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """(rows, backgrounds, walks, columns + 1): the value at the start and after each step."""
        moves = np.take_along_axis(self.differs[rows][:, :, None], ranks.argsort()[None], axis=3)
        moves = np.insert(moves, 0, False, axis=3)
        values = np.empty(moves.shape)
        values[..., 0] = self.starts[rows][:, :, None]
        calls, size = np.argwhere(moves), max(1, _CELLS_AT_ONCE // ranks.shape[2])
        for start in range(0, len(calls), size):
            row, background, walk, step = calls[start : start + size].T
            masks = ranks[background, walk] < step[:, None]
            values[row, background, walk, step] = self.mixed(rows[row], background, masks)
        last_move = np.maximum.accumulate(moves * np.arange(moves.shape[3]), axis=3)
        return np.take_along_axis(values, last_move, axis=3)


@cache
def _ranks(backgrounds: int, columns: int) -> np.ndarray:
    """(backgrounds, walks, columns): each column's turn. All rows take the same walks."""
    shape = (backgrounds, _CHEAP_WALKS // 2, columns)
    forwards = np.random.default_rng(0).random(shape).argsort()
    return np.stack([forwards, columns - 1 - forwards], axis=2).reshape(backgrounds, -1, columns)


def _credits(values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    return np.take_along_axis(np.diff(values), ranks[None], axis=3)


def _correction(values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """A control variate: how far these walks are off for a sum of effects on the log odds.

    Much of a probability's interactions come from its flat ends, which that sum has too.
    """
    safe = values.clip(1e-6, 1 - 1e-6)
    odds = np.log(safe / (1 - safe))
    effects = _credits(odds, ranks).mean(axis=2, keepdims=True)

    def of_sum(turns: np.ndarray) -> np.ndarray:
        steps = np.take_along_axis(effects, turns.argsort()[None], axis=3)
        path = odds[:, :, :1, :1] + np.insert(steps, 0, 0, axis=3).cumsum(axis=3)
        return _credits(np.tanh(path / 2) / 2, turns)

    many = _ranks(len(ranks), ranks.shape[2])
    return of_sum(many).mean(axis=2, keepdims=True) - of_sum(ranks)


def _are_unsettled(credits: np.ndarray) -> np.ndarray:
    pairs = (credits[:, :, ::2] + credits[:, :, 1::2]) / 2
    variances = pairs.var(axis=2, ddof=1).mean(axis=1) / (pairs.shape[1] * pairs.shape[2])
    return variances.sum(axis=1) > _TOLERANCE**2 * np.square(pairs.mean(axis=(1, 2))).sum(axis=1)
