"""Bounded views of a table: seeded samples that ignore row order, filled gaps, 0/1 columns."""

from dataclasses import replace

import numpy as np

from metacleo.tables.table import MISSING, Table

_BLOCK_CELLS = 2**16  # hashed at a time, to stay in the processor's cache
_LARGEST = 1e30  # beyond this, fourth moments and single-precision trees overflow


def stratified_rows(keys: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """At most `size` rows, drawn by their content's `keys` and not by their position.

    Every prefix of the result is a stratified sample too, with two rows of each class first.
    """
    by_key = np.argsort(keys)
    small_codes = y[by_key].astype(np.min_scalar_type(y.max()))  # these sort in linear time
    by_class = by_key[np.argsort(small_codes, kind="stable")]
    counts = np.bincount(y)
    starts = np.cumsum(counts) - counts
    rng = np.random.default_rng(0)
    rows, turns = [], []
    for code in np.argsort(-counts, kind="stable")[: min(size, np.count_nonzero(counts))]:
        count = counts[code]
        drawn = rng.choice(count, min(count, size * count // len(y) + 2), replace=False)
        rank = np.arange(len(drawn))
        rows.append(by_class[starts[code] + drawn])
        turns.append(np.where(rank < 2, 0, (rank + 0.5) / count))
    return np.concatenate(rows)[np.argsort(np.concatenate(turns), kind="stable")[:size]]


def row_keys(*matrices: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row of some numeric matrices that lie side by side."""
    keys = np.zeros(len(matrices[0]), dtype=np.uint64)
    rng = np.random.default_rng(0)
    for matrix in matrices:
        factors = rng.integers(2**64, size=matrix.shape[1], dtype=np.uint64) | np.uint64(1)
        step = max(64, _BLOCK_CELLS // max(1, matrix.shape[1]))
        for start in range(0, len(matrix), step):
            bits = matrix[start : start + step].astype(np.float64, copy=False).view(np.uint64)
            # Round numbers differ only in their high bits, which a product would push out.
            keys[start : start + step] += np.einsum("ij,j->i", bits ^ (bits >> 32), factors)
    return keys


def sample_rows(table: Table, y: np.ndarray, size: int) -> np.ndarray:
    return stratified_rows(row_keys(table.numbers, table.codes), y, size)


def renumbered(codes: np.ndarray) -> np.ndarray:
    """`codes` as 0, 1, 2... in the same order, without those that do not occur."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def filled(table: Table) -> Table:
    """`table` with medians and commonest categories in its gaps, and no unused category."""
    numbers = np.clip(table.numbers, -_LARGEST, _LARGEST)
    gaps = np.isnan(numbers)
    for column in np.flatnonzero(gaps.any(axis=0)):
        known = numbers[~gaps[:, column], column]
        numbers[gaps[:, column], column] = np.median(known) if len(known) else 0
    codes = np.where(table.codes == MISSING, 0, table.codes)
    for values in codes.T:
        values[:] = renumbered(values)
    return replace(table, numbers=numbers, codes=codes, levels=tuple(codes.max(axis=0) + 1))


def indicators(table: Table) -> np.ndarray:
    """One boolean column for every level of every category of a filled table."""
    hot = np.zeros((len(table), sum(table.levels)), dtype=bool)
    np.put_along_axis(hot, table.codes + first_levels(table), True, axis=1)
    return hot


def first_levels(table: Table) -> np.ndarray:
    """Where each category's columns begin in `indicators`."""
    levels = np.array(table.levels, dtype=int)
    return np.cumsum(levels) - levels
