"""A hash of each row's features. Stored models hold these, so it must never change."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from metacleo.columns.table import Table

_CELLS = 2**15  # hashed at a time, to stay in the processor's cache
_ODD = np.uint64(0x9E3779B97F4A7C15)
_NOISY_BITS = 28  # of a float's 52, the ones that saving a file as text may disturb


def row_keys(table: Table) -> np.ndarray:
    """A 64-bit hash of each row. Noise in a number's last digits changes only the low half."""
    blocks = [table.numbers, table.codes]
    return hash_rows(blocks, _NOISY_BITS) >> 32 << 32 | hash_rows(blocks, 0) >> 32


def hash_rows(blocks: Iterable[np.ndarray], ignored_bits: int) -> np.ndarray:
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


def salted(keys: np.ndarray, salt: str) -> np.ndarray:
    """Keyed hashes, which match neither another model's nor any that were computed beforehand."""
    start, hashes = blake2b(digest_size=8, key=salt.encode()), bytearray()
    for key in keys.astype("<u8").view("V8").tolist():
        (state := start.copy()).update(key)
        hashes += state.digest()
    return np.frombuffer(hashes, "<u8")
