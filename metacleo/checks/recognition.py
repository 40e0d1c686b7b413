"""What a model would gain from recognising which rows belong together."""

import numpy as np

from metacleo.checks.probe import Probe, probe_rows
from metacleo.columns.table import Table

_LEAST_SHARE = 0.08
_STANDARD_ERRORS = 3.5


def is_worth_recognising(table: Table, y: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a group's `rows` share their errors, when a probe has seen none of that group.

    That shared part is what a shuffled validation would take for skill.
    """
    if not table.width:
        return True
    groups = np.unique(groups, return_inverse=True)[1]
    turns = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    kept = np.argsort(turns, kind="stable")[: probe_rows(table) // 2]
    rows, groups = rows[kept], turns[kept]
    probe, halves = Probe.of(table.take(rows), y[rows]), groups % 2 == 0
    if halves.all():
        return False
    residuals = np.empty(probe.truth.shape)
    for held in (halves, ~halves):
        residuals[held] = probe.residuals(np.flatnonzero(~held), np.flatnonzero(held))
    residuals -= residuals.mean(axis=0)
    others = np.bincount(groups)[groups] - 1
    sums = np.column_stack([np.bincount(groups, column) for column in residuals.T])
    shared = (residuals * (sums[groups] - residuals)).sum(axis=1) / others.clip(1)
    # Under chance, the products within a group are unrelated, but each is counted twice.
    variance = np.square(residuals).sum(axis=1).mean()
    noise = variance * np.sqrt(2 * np.sum(1 / others[others > 0])) + 1e-9
    is_large = shared.mean() > _LEAST_SHARE * max(variance, 0.1 * probe.truth.var(axis=0).sum())
    return bool(is_large and shared.sum() > _STANDARD_ERRORS * noise)
