"""Rows that were made up between two real ones of a class, as SMOTE does (Chawla et al. 2002)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from metacleo.checks.near_copies import measured_columns, standardised
from metacleo.columns.table import Table
from metacleo.errors import Notice, listed, notice

_NEIGHBORS = 20
_ANGLES = 30_000_000  # measured in one round
_ROUNDS = 3
_PROBES = 40
_MOST_CLASSES = 20
_MANY_ROWS = 20_000  # of a class; above, a tree finds neighbours sooner than all pairs do
# The largest bend that counts as straight, and the share of a class that must be so.
_EXACT, _ROUNDED = (1e-7, 0.15), (2e-3, 0.4)


class _Lines(NamedTuple):
    """For each row, the two neighbours with which it comes nearest to a straight line."""

    bends: np.ndarray  # 1 plus the cosine of the angle at the row, so 0 is straight
    places: np.ndarray  # of the row between the two, from 0 to 1
    directions: np.ndarray

    def share_interpolated(self, tolerance: float) -> float:
        """The share of rows that lie at a random place on a line of their own.

        Whole numbers lie at simple fractions of a line, and collinear columns put all rows on one.
        """
        parts = np.multiply.outer(self.places, np.arange(1, 25))
        is_simple = (np.abs(parts - np.rint(parts)) < 1e-6).any(axis=1)
        directions = self.directions[(self.bends < tolerance) & ~is_simple]
        parallels = (np.abs(directions @ directions.T) > 0.99).sum(axis=1)
        return float((parallels <= max(2, len(directions) / 4)).sum() / len(self.bends))


def interpolated_rows(
    table: Table, kinds: Mapping[str, str], y: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Those of `rows`, which are in random order. Real ones lie on no line by more than chance."""
    places, sizes = measured_columns(table, kinds, rows)[:24], np.bincount(y[rows])
    classes = np.flatnonzero(sizes > _NEIGHBORS)
    if len(places) < 3 or not 2 <= len(classes) <= _MOST_CLASSES:
        return rows[:0]
    points = standardised(table, places, rows)
    of_class = [np.flatnonzero(y[rows] == label) for label in classes]
    columns = max(2, len(places) / 2)
    lines = [_straightest(points[c], min(_PROBES, len(c)), _NEIGHBORS, columns) for c in of_class]
    for tolerance, least in (_EXACT, _ROUNDED) if len(places) >= 5 else (_EXACT,):
        shares = np.array([of_one.share_interpolated(tolerance) for of_one in lines])
        shares *= sizes[classes] >= sizes.max() / 10  # an oversampled class is no longer rare
        # A grid or a smooth curve would put rows of every class on lines.
        if shares.max() >= least and shares.min() <= shares.max() / 10:
            filled = (own for own, share in zip(of_class, shares, strict=True) if share >= least)
            # As straight as the file's rounding lets them be.
            bends = lines[shares.argmax()].bends
            reach = np.clip(100 * np.median(bends[bends < _ROUNDED[0]]), _EXACT[0], _ROUNDED[0])
            made = [own[_lie_between(points[own], reach)] for own in filled]
            return rows[np.concatenate(made)]
    return rows[:0]


def interpolation_notice(made: np.ndarray, y: np.ndarray, classes: np.ndarray) -> Notice:
    names = listed(classes[np.unique(y[made])].tolist())
    message = (
        f"{len(made):,} rows of {names} lie on a line between two others, as rows that SMOTE makes "
        "up do. They would give their neighbours' labels away, so they are left out."
    )
    return notice("interpolated", message)


def _lie_between(points: np.ndarray, tolerance: float) -> np.ndarray:
    """Repeated on the rows that are left, since made-up neighbours can hide the two real ones."""
    left = np.arange(len(points))
    # In few dimensions, many neighbours give a nearly straight line by chance.
    may_widen = tolerance < 1e-4 or points.shape[1] >= 10
    for turn in range(_ROUNDS):
        neighbors = int(np.clip(np.sqrt(_ANGLES / len(left)), _NEIGHBORS, 300))
        neighbors = neighbors if turn and may_widen else _NEIGHBORS
        left = left[_straightest(points[left], len(left), neighbors, 3).bends >= tolerance]
    return ~np.isin(np.arange(len(points)), left)


def _straightest(points: np.ndarray, asked: int, neighbors: int, columns: float) -> _Lines:
    """For the first `asked` points. A neighbour must differ in at least so many `columns`."""
    from scipy.spatial import KDTree

    tree = KDTree(points[:, :8]) if asked > _MANY_ROWS else None
    count, halves, parts = (
        min(neighbors + 1, len(points)),
        np.einsum("rc,rc->r", points, points) / 2,
        [],
    )
    cells = asked * max(_MANY_ROWS if tree else len(points), count**2)
    for block in np.array_split(np.arange(asked), min(asked, 1 + cells // 2_000_000)):
        if tree:
            nearest = tree.query(points[block, :8], count, eps=1)[1]
        else:
            apart = halves - points[block] @ points.T
            nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
        arms = points[nearest] - points[block, None]
        # A step along a column or two is straight in any table.
        arms *= np.count_nonzero(arms, axis=2, keepdims=True) >= columns
        lengths = np.linalg.norm(arms, axis=2) + 1e-300
        arms /= lengths[:, :, None]
        cosines = (arms @ arms.transpose(0, 2, 1)).reshape(len(block), -1)
        rows, (one, other) = np.arange(len(block)), np.divmod(cosines.argmin(axis=1), count)
        places = lengths[rows, one] / (lengths[rows, one] + lengths[rows, other])
        parts.append((1 + cosines.min(axis=1), places, arms[rows, one]))
    return _Lines(*map(np.concatenate, zip(*parts, strict=True)))
