"""Rows in an order that owes nothing to the file's, with copies merged or kept together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from metacleo.errors import Notice, notice
from metacleo.tables.repeats import copied_patterns, row_keys
from metacleo.tables.table import Table


@dataclass(frozen=True)
class Arrangement:
    rows: np.ndarray  # the rows that are left, in random order, so any first few are a fair sample
    weights: np.ndarray  # of `rows`, with those of the rows merged into each
    groups: np.ndarray | None  # of `rows`
    copies: int  # how many of the given rows were copies of another


def arrange(
    table: Table,
    y: np.ndarray,
    weights: np.ndarray,
    entities: np.ndarray | None,
    times: np.ndarray | None,
) -> Arrangement:
    """Sort the rows by their content, merge full copies, and shuffle with a fixed seed."""
    keys = row_keys(table)
    traits = [y] if times is None else [y, times]
    if entities is not None:  # the code of an entity with one row may come from the file's order
        traits.append(np.where(np.bincount(entities)[entities] > 1, entities, -1))
    rows = np.argsort(keys)
    copies, ties = 0, []
    if not (fresh := _changes(keys[rows])).all():
        rows = np.lexsort([weights, *traits, keys])
        pattern = np.cumsum(fresh) - 1
        copied = copied_patterns(table, rows[fresh], pattern, y[rows])[pattern]
        copies = int((copied & ~fresh).sum())
        differs = np.any([_changes(trait[rows]) for trait in traits], axis=0)
        kept = np.flatnonzero(fresh | differs | ~copied)
        ties = [np.cumsum(fresh | ~copied)[kept]]
    else:
        kept = np.arange(len(rows))
    merged = np.add.reduceat(weights[rows], kept)
    rows = rows[kept]
    groups = _groups(ties if entities is None else [entities[rows], *ties])
    order = np.random.default_rng(0).permutation(len(rows))
    groups = None if groups is None else pd.factorize(groups[order])[0]
    return Arrangement(rows[order], merged[order], groups, copies)


def copy_notices(copies: int, rows: int) -> list[Notice]:
    message = (
        f"Some rows are exact copies of others: {copies:,} of {rows:,}. They all count, but the "
        "model is never tested on a copy of a row that it learned from."
    )
    return [notice("duplicates", message)] if copies else []


def _changes(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _groups(partitions: list[np.ndarray]) -> np.ndarray | None:
    """The finest groups that split no part of any partition. The first partition matters most."""
    partitions = [codes for codes in partitions if np.bincount(codes).max() > 1]
    if len(partitions) < 2:
        return partitions[0] if partitions else None
    entities, copies = partitions
    far_ends = copies + entities.max() + 1
    links = coo_array((np.ones(len(copies)), (entities, far_ends)), (far_ends.max() + 1,) * 2)
    joined = connected_components(links, directed=False)[1][entities]
    # Copies can chain most entities into one group, which would leave nothing to validate on.
    largest = max(len(joined) / 4, 2 * np.bincount(entities).max())
    return joined if np.bincount(joined).max() <= largest and np.ptp(joined) else entities
