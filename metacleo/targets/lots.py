"""Flags a given share of rows. Ties are broken by each row's lot, a pseudo-random number."""

import numpy as np
from scipy.special import expit, logit

from metacleo.columns.table import Table
from metacleo.graph.operations import Array, Operations

# Log odds this close count as tied. It is far more than a graph's rounding can move them.
_BAND = 0.02
_CERTAIN = 0.98  # higher probabilities count as tied, since their order varies between fits
_MANY_TIES = 0.1  # of the rows to flag


def lots_of(xp: Operations, table: Table) -> Array:
    """For each row a hash from 0 to 1, which depends on that row alone."""
    values = xp.hstack([table.numbers.astype(np.float64), table.codes.astype(np.float64)])
    factors = np.random.default_rng(0).uniform(100, 200, values.shape[1])
    scaled = xp.where(xp.isnan(values), 0.5, values).clip(-1e30, 1e30) * factors
    total = (scaled - xp.rint(scaled)).sum(axis=1)
    return total - xp.rint(total) + 0.5


def cut_at_share(
    share: float, scores: np.ndarray, weights: np.ndarray, lots: np.ndarray
) -> tuple[float, float, float]:
    """A threshold, the score up to which rows tie with it (or 0), and the last lot to flag."""
    wanted = share * weights.sum()
    order = np.argsort(-scores, kind="stable")
    threshold = float(scores[order[_place_of(wanted, weights[order])]])
    low, high = expit(logit(np.clip(threshold, 1e-12, 1 - 1e-12)) + np.array([-_BAND, _BAND]) / 2)
    if threshold >= _CERTAIN:
        low, high = _CERTAIN, 2.0
    is_tied = (scores >= low) & (scores < high)
    if is_tied.sum() < 3 or weights[is_tied].sum() <= _MANY_TIES * wanted:
        return threshold, 0.0, 1.0
    tied = np.flatnonzero(is_tied)[np.argsort(lots[is_tied], kind="stable")]
    last = tied[_place_of(wanted - weights[scores >= high].sum(), weights[tied])]
    return float(low), float(high), float(lots[last]) + 1e-9


def _place_of(total: float, weights: np.ndarray) -> int:
    """Where their running sum comes nearest to `total`."""
    return int(np.abs(np.cumsum(weights) - total).argmin())
