"""An order in which similar rows follow each other, and so take the same paths through trees.

The processor then guesses more branches right, which saves up to a third of a model's time.
"""

from collections.abc import Mapping

import numpy as np

from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.runtime.unseen_values import ColumnNorm

_COLUMNS = 12
_CATEGORIES = 8  # all rarer ones count as one
_SAMPLE_ROWS = 500


def similar_together(
    rows: ParsedRows, parser: TableParser, norms: Mapping[str, ColumnNorm]
) -> np.ndarray:
    """By the most important columns: by a category, or by the half that a number is in."""
    keys = np.zeros(len(rows.numbers), np.int64)
    for name in sorted(norms, key=lambda name: -norms[name].importance)[:_COLUMNS]:
        if name in parser.code_places:
            codes = rows.codes[:, parser.code_places[name]]
            keys = keys * _CATEGORIES + codes.clip(0, _CATEGORIES - 1)
        elif places := parser.number_places[name]:
            values = rows.numbers[:, places[0]]
            sample = np.sort(values[:: 1 + len(values) // _SAMPLE_ROWS])
            keys = keys * 2 + (values > sample[len(sample) // 2])
    # A block of rows reads each of its distinct texts once, which saves still more if they repeat.
    repeated = [column.rows for column in rows.texts if 2 * len(column.distinct) <= len(keys)]
    return np.lexsort([keys, *repeated])
