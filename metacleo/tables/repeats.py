"""Which rows are equal, and whether chance explains it."""

from collections.abc import Iterable
from itertools import chain, combinations, pairwise

import numpy as np
import pandas as pd

from metacleo.tables.table import Table

_CELLS = 2**15  # hashed at a time, to stay in the processor's cache
_ODD = np.uint64(0x9E3779B97F4A7C15)
_NOISY_BITS = 28  # of a float's 52, the ones that saving a file as text may disturb
_SLACK = 2  # the estimates of chance miss some of the dependence between columns


def row_keys(table: Table) -> np.ndarray:
    """A 64-bit hash of each row. Noise in a number's last digits changes only the low half."""
    blocks = [table.numbers, table.codes]
    return _hash(blocks, _NOISY_BITS) >> 32 << 32 | _hash(blocks, 0) >> 32


def _hash(blocks: Iterable[np.ndarray], ignored_bits: int) -> np.ndarray:
    sums = []
    for number, block in enumerate(blocks):
        rows, width = block.shape
        salts = (np.arange(width, dtype=np.uint64) * 2 + 1 + number)[:, None] * _ODD
        total = np.zeros(rows, np.uint64)
        step = max(1, _CELLS // max(1, width))
        for start in range(0, rows, step):
            values = block[start : start + step].T + 0.0  # -0.0 becomes 0.0
            values[np.isnan(values)] = np.inf
            bits = values.view(np.uint64)
            bits += (1 << ignored_bits) >> 1
            bits >>= ignored_bits
            bits += salts
            for _ in range(2):
                bits ^= bits >> 32
                bits *= _ODD
            bits ^= bits >> 32
            total[start : start + step] = bits.sum(axis=0)
        sums.append(total)
    return np.sum(sums, axis=0)


def copied_patterns(
    table: Table, distinct: np.ndarray, pattern: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """For each of the `distinct` rows, whether its repeats are copies and not new cases.

    `pattern` and `y` give every row's place in `distinct`, ascending, and its class.
    """
    counts = np.bincount(pattern)
    repeated, nothing = counts > 1, np.zeros(len(counts), bool)
    disputes = len(np.unique(pattern[1:][(np.diff(pattern) == 0) & (np.diff(y) != 0)]))
    disputed, few = disputes > repeated.sum() / 4, len(distinct) < 30
    if len(pattern) >= 5 * len(distinct) and (few or disputed):
        return nothing  # a few kinds of row that come again and again will come again
    if not (few or disputed) and np.bincount(counts)[2:].max() > 0.6 * len(distinct):
        return repeated  # chance never gives most rows the same number of repeats
    # Copies share their label, so with labels that differ, a faint chance is explanation enough.
    slack = 100 if disputed and disputes >= 5 else _SLACK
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
        _hash([table.numbers[:, slice(*numbers)], table.codes[:, slice(*codes)]], 0)[distinct]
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
