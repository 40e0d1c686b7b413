"""Tells whether a model has seen a case before, though some of its values have changed since."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
import pandas as pd

from metacleo.columns.detection.identifiers import named_like_row_number
from metacleo.columns.row_hashes import hash_rows
from metacleo.columns.table import Table
from metacleo.sources.values.cells import cells_of

_MOST_IDS = 2
_MOST_SETS = 6
_SAMPLE_ROWS = 20_000
_CHANCE = 0.03  # that a set of columns, or a slot, fits a new case too
_NOISY_BITS = 28


@dataclass(frozen=True)
class KnownCases:
    """For ids and for some sets of columns, a table of bits that their hashes set.

    Many values share each bit, so it can only tell that a value at hand was probably seen.
    """

    ids: np.ndarray  # names of columns
    sets: np.ndarray  # (sets, features): which features each has
    bits: np.ndarray  # (ids and then sets, bytes)

    @classmethod
    def of(cls, table: Table, ids: Mapping[str, np.ndarray]) -> Self:
        """`ids` are hashes of each row's id, by column."""
        sets, size = _telling_sets(table), int(len(table) / _CHANCE) // 8 + 1
        bits = np.zeros((len(ids) + len(sets), size), np.uint8)
        known = cls(np.array(list(ids), str), sets, bits)
        for row, keys in zip(bits, known.keys(table, ids), strict=True):
            place, bit = known._slots(keys)
            np.bitwise_or.at(row, place, bit)
        return known

    def keys(self, table: Table, ids: Mapping[str, np.ndarray]) -> list[np.ndarray | None]:
        """Each row's hash by each id, if the table has that column, and by each set."""
        return [*map(ids.get, self.ids.tolist()), *(_keys(table, own) for own in self.sets)]

    def matches(self, place: int, keys: np.ndarray) -> np.ndarray:
        byte, bit = self._slots(keys)
        return self.bits[place, byte] & bit > 0

    def _slots(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slots = keys >> 8
        return (slots >> 3) % self.bits.shape[1], (1 << (slots & 7)).astype(np.uint8)


def id_keys(frame: pd.DataFrame, kinds: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Each row's hash by the group column and by the first identifiers that are no row numbers."""
    names = [n for kind in ("group", "identifier") for n in kinds if kinds[n] == kind]
    keys = {}
    for name in [n for n in names if n in frame and not named_like_row_number(n)][:_MOST_IDS]:
        cells = cells_of(name, frame[name])
        sums = np.array([[crc32(text.encode(errors="replace"))] for text in cells.texts], float)
        keys[name] = hash_rows([sums], 0)[cells.rows]
    return keys


def _keys(table: Table, features: np.ndarray) -> np.ndarray:
    numbers, codes = np.split(features, [table.numbers.shape[1]])
    return hash_rows([table.numbers[:, numbers], table.codes[:, codes]], _NOISY_BITS)


def _telling_sets(table: Table) -> np.ndarray:
    """Sets of two or more columns that share none, each enough to tell nearly all rows apart."""
    sample = table.take(slice(None, None, 1 + len(table) // _SAMPLE_ROWS))
    most_twins = _CHANCE * len(sample) ** 2 / len(table)
    first = {name: place for place, name in reversed(list(enumerate(table.feature_sources)))}
    columns = [*sample.numbers.T, *sample.codes.T]
    places = sorted(first.values())[:: 1 + len(first) // 100]
    places.sort(key=lambda place: -len(pd.unique(columns[place][:1000])))
    sets, own = [], np.zeros(table.width, bool)
    keys = np.zeros(len(sample), np.int64)
    for place in places:
        own[place] = True
        keys = pd.factorize(keys * (len(keys) + 1) + pd.factorize(columns[place])[0] + 1)[0]
        if own.sum() > 1 and len(keys) - keys.max() - 1 <= most_twins:
            sets.append(own)
            own, keys = np.zeros(table.width, bool), np.zeros(len(sample), np.int64)
    return np.array(sets[:: 1 + len(sets) // (_MOST_SETS + 1)], bool).reshape(-1, table.width)
