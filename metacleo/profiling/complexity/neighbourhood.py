"""The complexity measures that look at each row's neighbours: N1 to N4, T1 and LSC."""

import numpy as np

from metacleo.columns.table import Table
from metacleo.profiling.complexity.distances import Gower, blocks
from metacleo.profiling.complexity.network import network_measures


def distance_measures(table: Table, synthetic: Table, y: np.ndarray) -> dict[str, float]:
    """The neighbourhood and network measures, from one distance matrix."""
    gower = Gower(table)
    distances = gower.matrix()
    nearest, enemy, to_friend = _neighbours(distances, y)
    to_enemy = distances[np.arange(len(y)), enemy]
    within = to_friend[np.isfinite(to_friend)].sum()  # a row alone in its class has no friend
    total = within + to_enemy.sum()
    return {
        "N1": _borderline_share(distances, y),
        "N2": within / total if total else 0.5,
        "N3": np.mean(y[nearest] != y),
        "N4": np.mean(y[gower.nearest(synthetic)] != y),
        "T1": _spheres(distances < _radii(enemy, to_enemy)[:, None]) / len(y),
        "LSC": 1 - np.count_nonzero(distances < to_enemy[:, None]) / distances.size,
        **network_measures(distances, y),
    }


def _neighbours(distances: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's nearest other row, its nearest enemy, and how far its nearest friend is."""
    nearest, enemy, to_friend = np.empty_like(y, int), np.empty_like(y, int), np.empty(len(y))
    for block in blocks(len(y)):
        part = distances[block].copy()
        np.fill_diagonal(part[:, block], np.inf)
        nearest[block] = part.argmin(axis=1)
        # Distances are at most 1, so adding 2 hides one side without a branch on every cell.
        friends = y[block, None] == y
        enemy[block] = (part + 2.0 * friends).argmin(axis=1)
        to_friend[block] = (part + 2.0 * ~friends).min(axis=1)
    return nearest, enemy, np.where(to_friend < 2, to_friend, np.inf)


def _borderline_share(distances: np.ndarray, y: np.ndarray) -> float:
    """Prim's spanning tree; scipy's would read the distance 0 of duplicates as no edge."""
    outside = np.ones(len(y), dtype=bool)
    gap, parent = np.full(len(y), np.inf), np.zeros(len(y), dtype=int)
    row = 0
    for _ in range(len(y) - 1):
        outside[row], gap[row] = False, np.inf
        closer = ((distances[row] < gap) & outside).nonzero()[0]
        gap[closer], parent[closer] = distances[row][closer], row
        row = int(gap.argmin())
    crossing = np.flatnonzero(y != y[parent])
    return len(np.union1d(crossing, parent[crossing])) / len(y)


def _radii(enemy: np.ndarray, to_enemy: np.ndarray) -> np.ndarray:
    """Each row's sphere grows until it touches that of its nearest enemy."""
    radii = np.where(enemy[enemy] == np.arange(len(enemy)), to_enemy / 2, np.nan)
    # First-on-ties neighbours form no cycle longer than two, so every chain ends in a known pair.
    while np.isnan(radii).any():
        radii = np.where(np.isnan(radii), to_enemy - radii[enemy], radii)
    return radii


def _spheres(covers: np.ndarray) -> int:
    """How many spheres a greedy cover needs, the fullest first."""
    left = np.ones(len(covers), dtype=bool)
    sizes = np.count_nonzero(covers, axis=1)
    covered_by = np.ascontiguousarray(covers.T)
    count = 0
    while sizes[centre := sizes.argmax()] > 1:
        taken = np.flatnonzero(covers[centre] & left)
        left[taken] = False
        sizes -= covered_by[taken].sum(axis=0)
        sizes[taken] = 0
        count += 1
    return count + int(left.sum())
