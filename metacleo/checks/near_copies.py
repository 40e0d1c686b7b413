"""Rows that are the same case again with small changes, as in stacked exports of one table."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import batched

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from metacleo.checks.agreement import feature_values
from metacleo.checks.duplicates import expected_twins
from metacleo.checks.probe import errors_are_shared
from metacleo.columns.row_hashes import row_keys
from metacleo.columns.table import Table
from metacleo.errors import Notice, listed, notice
from metacleo.targets.strata import renumbered

_FEWEST_ROWS = 60
_LEAST_SHARE = 0.3  # of the rows must have a near copy
_MOST_COLUMNS = 30
_LARGEST_GROUP = 40
_PROBES = 100
_SAMPLED_GROUPS = 500
_GAP = 2.0  # how many times farther than its copies a row's next neighbours lie


@dataclass(frozen=True)
class NearCopies:
    groups: np.ndarray  # of all the table's rows
    changing: list[str]  # the columns in which copies differ, if they are equal in the others

    def notice(self) -> Notice:
        change = f"but for {listed(self.changing)}" if self.changing else "slightly changed"
        message = (
            f"Many rows are the same case again, {change}: {len(self.groups):,} rows show "
            f"{len(np.unique(self.groups)):,} cases. Each case is kept together in testing, so the "
            "score is for new ones. If the same cases will come again, name the column that orders "
            "them in --time."
        )
        return notice("near_copies", message)


def find_near_copies(
    table: Table, kinds: Mapping[str, str], y: np.ndarray, rows: np.ndarray
) -> NearCopies | None:
    """`rows` are in random order, and hold no exact copies."""
    if len(rows) < _FEWEST_ROWS:
        return None
    for find in (_equal_in_most_columns, _far_nearer_than_others):
        found = find(table, kinds, rows)
        if found and errors_are_shared(table, y, rows, found.groups[rows]):
            return found
    return None


def _equal_in_most_columns(
    table: Table, kinds: Mapping[str, str], rows: np.ndarray
) -> NearCopies | None:
    """Groups the rows by one more column at a time, and skips those that break most groups up."""
    first = {name: place for place, name in reversed(list(enumerate(table.feature_sources)))}
    names = list(first)[::-1][:: 1 + len(first) // (2 * _MOST_COLUMNS)]
    variety = {n: len(pd.unique(feature_values(table, first[n], rows[:1000]))) for n in names}
    groups, changing = np.zeros(len(rows), np.int64), []
    grouped, least_kept = np.arange(len(rows)), 0.0
    for name in sorted(names, key=lambda name: -variety[name]):
        needed = max(_LEAST_SHARE * len(rows) / len(grouped), least_kept)
        if not (split := _split(groups, table, first[name], rows[grouped], needed)):
            changing.append(name)
            if len(changing) > len(names) / 2:
                return None
            continue
        finer, stays = split
        # Once a column splits hardly any group, the groups are real, and most must survive.
        if len(rows) / _LARGEST_GROUP < finer.max() < 1.1 * groups.max():
            least_kept = 0.8
        groups, grouped = finer[stays], grouped[stays]
    if not changing or np.bincount(groups).max() > max(_LARGEST_GROUP, len(rows) / 100):
        return None
    steady = table.without(changing)
    keys = pd.factorize(row_keys(steady))[0]
    _, distinct, sizes = np.unique(keys[rows], return_index=True, return_counts=True)
    by_chance = -np.expm1(-expected_twins(steady, rows[distinct])).sum()
    # Relatives, such as a family's members, differ in more and come in groups of any size.
    share = _LEAST_SHARE if len(changing) == 1 else 2 * _LEAST_SHARE
    are_stacked = sizes[sizes > 1].sum() >= share * len(rows) and sizes.var() < 2 * sizes.mean()
    return NearCopies(keys, changing) if are_stacked and (sizes > 1).sum() > 4 * by_chance else None


def _split(
    groups: np.ndarray, table: Table, feature: int, rows: np.ndarray, needed: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The finer groups, and which rows still share one. None if less than `needed` of them do."""
    step = len(rows) // np.bincount(groups).max() // _SAMPLED_GROUPS
    # Where the groups are many and small, a sample of them rules most features out.
    if step > 1:
        some = renumbered(groups) % step == 0
        if _finer(groups[some], feature_values(table, feature, rows[some]))[1].mean() < needed / 2:
            return None
    finer, stays = _finer(groups, feature_values(table, feature, rows))
    return (finer, stays) if stays.mean() >= needed else None


def _finer(groups: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes = pd.factorize(values)[0] + 1
    finer = pd.factorize(groups * (codes.max() + 1) + codes)[0]
    return finer, np.bincount(finer)[finer] > 1


def _far_nearer_than_others(
    table: Table, kinds: Mapping[str, str], rows: np.ndarray
) -> NearCopies | None:
    from scipy.spatial import KDTree

    places = measured_columns(table, kinds, rows)[:16]
    if len(places) < 4:  # in few dimensions, chance leaves such gaps too
        return None
    points = standardised(table, places, np.arange(len(table)))
    nearest = _nearest_distances(points, rows)
    steps = nearest[:, 1:] / nearest[:, :-1]
    has_gap, place = steps.max(axis=1) > _GAP, steps.argmax(axis=1)
    if has_gap.mean() < 2 * _LEAST_SHARE:
        return None
    inside, outside = (np.median(nearest[has_gap, place[has_gap] + side]) for side in (0, 1))
    radius = min(np.sqrt(inside * outside), 2 * inside + 0.02)
    _, neighbors = KDTree(points).query(points, 8, eps=0.5, distance_upper_bound=radius)
    near, column = np.nonzero(neighbors < len(points))
    links = coo_array((np.ones(len(near)), (near, neighbors[near, column])), (len(points),) * 2)
    groups = connected_components(links, directed=False)[1]
    is_fine = np.bincount(groups[rows]).max() <= max(2 * _LARGEST_GROUP, len(rows) / 100)
    return NearCopies(groups, []) if is_fine else None


def _nearest_distances(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """From each of the first few `rows` to its nearest others among them, ascending."""
    norms = np.full(len(points), np.inf)
    norms[rows] = np.einsum("rc,rc->r", points, points)[rows]
    probes, nearest = rows[: max(30, min(_PROBES, 5_000_000 // len(rows)))], []
    for block in batched(probes, 10, strict=False):
        squares = -2 * points[list(block)] @ points.T
        squares += norms
        squares.partition(_LARGEST_GROUP)
        nearest.append(np.sort(squares[:, : _LARGEST_GROUP + 1])[:, 1:])
    return np.sqrt((np.vstack(nearest) + norms[probes, None]).clip(1e-4))


def measured_columns(table: Table, kinds: Mapping[str, str], rows: np.ndarray) -> list[int]:
    """The numbers with many values, the most varied first."""
    places = [i for i, name in enumerate(table.number_sources) if kinds[name] == "number"]
    places = places[:: 1 + len(places) // (2 * _MOST_COLUMNS)]
    sample = np.sort(table.numbers[rows[:300]][:, places], axis=0)
    variety = (np.diff(sample, axis=0) > 0).mean(axis=0)
    return [places[i] for i in np.argsort(-variety, kind="stable") if variety[i] > 0.1]


def standardised(table: Table, places: list[int], rows: np.ndarray) -> np.ndarray:
    """With gaps at the mean. Column by column, so that a tall table is copied only once."""
    points = np.empty((len(places), len(rows)))
    for column, place in zip(points, places, strict=True):
        np.clip(table.numbers[rows, place], -1e30, 1e30, out=column)
        column -= np.nanmean(column)
        column[np.isnan(column)] = 0
        column /= column.std() + 1e-300
    return points.T
