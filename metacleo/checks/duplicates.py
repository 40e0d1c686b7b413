"""Puts rows in an order that does not depend on the file's, and merges or groups exact copies."""

from dataclasses import dataclass
from itertools import chain, combinations, pairwise

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from metacleo.columns.row_hashes import hash_rows
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice

_SLACK = 2  # the estimates of chance miss some of the dependence between columns


@dataclass(frozen=True)
class Arrangement:
    rows: np.ndarray  # the rows that are left, in random order, so any first few are a fair sample
    weights: np.ndarray  # of `rows`, with those of the rows merged into each
    groups: np.ndarray | None  # of `rows`
    counts: np.ndarray  # of `rows`: how many given rows each stands for
    copies: int  # how many of the given rows were copies of another
    kept_as: np.ndarray  # for each given row, the one that it was merged into, or else itself


def arrange(
    table: Table,
    keys: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    entities: np.ndarray | None,
    times: np.ndarray | None,
) -> Arrangement:
    """Sort the rows by their `row_keys`, merge full copies, and shuffle with a fixed seed."""
    fields = [y] if times is None else [y, times]
    if entities is not None:  # the code of an entity with one row may come from the file's order
        fields.append(np.where(np.bincount(entities)[entities] > 1, entities, -1))
    rows = np.argsort(keys)
    copies, ties = 0, []
    if not (is_first := _changes(keys[rows])).all():
        rows = np.lexsort([weights, *fields, keys])
        pattern = np.cumsum(is_first) - 1
        copied = copied_patterns(table, rows[is_first], pattern, y[rows])[pattern]
        copies = int((copied & ~is_first).sum())
        differs = np.any([_changes(field[rows]) for field in fields], axis=0)
        kept = np.flatnonzero(is_first | differs | ~copied)
        ties = [np.cumsum(is_first | ~copied)[kept]]
    else:
        kept = np.arange(len(rows))
    merged = np.add.reduceat(weights[rows], kept)
    counts, kept_as = np.diff(kept, append=len(y)), np.empty(len(y), int)
    kept_as[rows] = rows[kept].repeat(counts)
    rows = rows[kept]
    groups = _groups(ties if entities is None else [entities[rows], *ties])
    order = np.random.default_rng(0).permutation(len(rows))
    groups = None if groups is None else pd.factorize(groups[order])[0]
    return Arrangement(rows[order], merged[order], groups, counts[order], copies, kept_as)


def copy_notices(copies: int, rows: int) -> list[Notice]:
    message = f"Some rows are exact copies of others: {copies:,} of {rows:,}. They all count."
    return [notice("duplicates", message)] if copies else []


def copies_recur(counts: np.ndarray, y: np.ndarray) -> bool:
    """Whether copies arise naturally, so that new rows will have them too.

    Then the numbers of copies have a tail, and every large class has some. Stacked files and an
    oversampled class show neither.
    """
    once, twice, more = (counts == 1).sum(), (counts == 2).sum(), (counts > 2).sum()
    if not twice or np.bincount(counts)[2:].max() > 0.7 * len(counts):
        return False
    by_chance = (
        2 * twice**2 / (3 * max(once, 1))
    )  # rows that come three times, if counts are Poisson
    sizes = np.bincount(y)
    shares = np.bincount(y, counts > 1) / sizes.clip(1)
    is_lopsided = shares[sizes.argmax()] < shares[sizes >= 10].max(initial=0) / 10
    has_tail = more + 2 >= by_chance / 4 or len(np.unique(counts)) > 5
    return bool(has_tail and not is_lopsided)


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


def copied_patterns(
    table: Table, distinct: np.ndarray, pattern: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """For each of the `distinct` rows, whether its repeats are copies and not new cases.

    `pattern` and `y` give every row's place in `distinct`, ascending, and its class.
    """
    counts = np.bincount(pattern)
    repeated, nothing = counts > 1, np.zeros(len(counts), bool)
    conflicts = len(np.unique(pattern[1:][(np.diff(pattern) == 0) & (np.diff(y) != 0)]))
    conflicting, few = conflicts > repeated.sum() / 4, len(distinct) < 30
    if len(pattern) >= 5 * len(distinct) and (few or conflicting):
        return nothing  # a few kinds of row that come again and again will come again
    if not (few or conflicting) and np.bincount(counts)[2:].max() > 0.6 * len(distinct):
        return repeated  # chance never gives most rows the same number of repeats
    # Copies share their label, so where labels differ, even a small chance explains the repeats.
    slack = 100 if conflicting and conflicts >= 5 else _SLACK
    twins = np.zeros(len(distinct))
    for estimate in (_twins_by_parts, _twins_by_columns):
        twins = np.maximum(twins, estimate(table, distinct))
        if repeated.sum() <= slack * -np.expm1(-twins).sum():
            return nothing
    # A typical row, such as all zeros, or one far commoner than any other, will come again too.
    dominant = counts >= 30 * np.sort(counts)[:-1].max(initial=1)
    return repeated & (twins < 0.5) & ~dominant


def expected_twins(table: Table, distinct: np.ndarray) -> np.ndarray:
    """For each of the `distinct` rows, how many equal rows chance alone would give it."""
    return np.maximum(_twins_by_parts(table, distinct), _twins_by_columns(table, distinct))


def _twins_by_parts(table: Table, distinct: np.ndarray) -> np.ndarray:
    """Each row's expected number of equals, from the rows that equal it in part.

    The columns are cut into quarters. Two parts are taken to be independent given the rest, which
    allows for any other dependence. A row is no evidence for itself.
    """
    cuts = np.linspace(0, table.width, 5).round().astype(int)
    into_codes = (cuts - table.numbers.shape[1]).clip(0)
    quarters = [
        hash_rows([table.numbers[:, slice(*numbers)], table.codes[:, slice(*codes)]], 0)[distinct]
        for numbers, codes in zip(pairwise(cuts), pairwise(into_codes), strict=True)
    ]
    # Each part's hash is scaled differently, so that swapping two parts' values changes the sum.
    parts = [quarter * (2 * place + 1) for place, quarter in enumerate(quarters)]
    whole, left = np.sum(parts, axis=0), parts[0] + parts[1]
    twins = (_equals(left) - 1) * (_equals(whole - left) - 1) / len(distinct)
    but_one = [(part, _equals(whole - part) - 1) for part in parts]
    for (one, but_this), (other, but_that) in combinations(but_one, 2):
        if (both := but_this * but_that).any():
            twins = np.maximum(twins, both / _equals(whole - one - other))
    return twins


def _twins_by_columns(table: Table, distinct: np.ndarray) -> np.ndarray:
    """The same if all columns were independent, which also works where rows are few."""
    twins = np.full(len(distinct), float(len(distinct)))
    for column in chain(table.numbers.T, table.codes.T):
        twins *= _equals(column[distinct]) / len(distinct)
        if twins.sum() < 0.01:
            break
    return twins


def _equals(values: np.ndarray) -> np.ndarray:
    codes = pd.factorize(values)[0] + 1
    return np.bincount(codes)[codes]
