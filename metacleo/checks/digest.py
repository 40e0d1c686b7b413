"""What identifies a table: its cells as given, whatever a fit later makes of them."""

from collections.abc import Mapping
from hashlib import sha256
from zlib import crc32

import numpy as np
import pandas as pd

from metacleo.columns.kinds import Finding
from metacleo.columns.row_hashes import hash_rows
from metacleo.sources.frames import NUMERIC, dtype_kinds, number_block
from metacleo.sources.values.cells import Cells, cells_of
from metacleo.targets.labelled import Labelled

DIGEST_LENGTH = 20


def table_digest(given: Labelled, findings: Mapping[str, Finding] = {}) -> str:
    """Of the labelled rows. Neither their order nor the names of the columns count.

    The `findings` of parsing them only save time.
    """
    frame, is_numeric = given.frame, np.isin(dtype_kinds(given.frame), list(NUMERIC))
    texts = [
        _text_hashes(findings[name].cells if name in findings else cells_of(name, frame[name]))
        for name in frame.columns[~is_numeric]
    ]
    labels = given.y
    if len(given.classes):
        labels = _text_hashes(cells_of("label", pd.Series(given.classes)))[given.y]
    blocks = [
        number_block(frame, np.flatnonzero(is_numeric).tolist()),
        np.column_stack([labels, given.weights, *texts]),
    ]
    return sha256(np.sort(hash_rows(blocks, 0)).astype("<u8").tobytes()).hexdigest()[:DIGEST_LENGTH]


def _text_hashes(cells: Cells) -> np.ndarray:
    hashes = [crc32(text.encode(errors="replace")) for text in cells.texts]
    return np.array(hashes, float)[cells.rows]
