"""The inputs of predicted complexity: the measures themselves, on a small part of the table."""

import numpy as np

from metacleo.columns.row_hashes import row_keys
from metacleo.profiling.complexity.class_pairs import class_pairs
from metacleo.profiling.complexity.exact import Problem, class_balance

_ROWS = 800
_DISTANCE_TERMS = _ROWS**2 * 250  # rows x rows x columns, which sets the rows of a wide table
_PAIRS = 15
_PAIR_ROWS = 2000  # shared between the pairs, as are their cells
_PAIR_CELLS = 500_000
_FEWEST_ROWS = 200

_DISTANCE_MEASURES = ("N1", "N2", "N3", "N4", "T1", "LSC", "Density", "ClsCoef", "Hubs")
HALVED = "_halved"
# The measures that are corrected, each with the input that says how much the pilot missed of it.
# F1 to F3 see every row, and no regressor that was tried improves on the pilot's F1v.
SHORTFALLS = {
    **dict.fromkeys(("F4", "L1", "L2", "L3"), "pair_shortfall"),
    **dict.fromkeys(_DISTANCE_MEASURES, "row_shortfall"),
}


def pilot(problem: Problem) -> dict[str, float]:
    """Measure leading rows of `problem`, whose every prefix must be a stratified sample."""
    table, y = problem.table, problem.y
    rows, width = problem.encoded.shape
    seen = min(rows, int(np.clip(np.sqrt(_DISTANCE_TERMS / table.width), _FEWEST_ROWS, _ROWS)))
    near = Problem.of(table, y, slice(seen)).distance_measures()
    # How the measures moved since half as many rows hints at how they will go on.
    halved = near if seen == rows else Problem.of(table, y, slice(seen // 2)).distance_measures()
    pair_sizes = np.bincount(y)[class_pairs(problem.classes, _PAIRS)].sum(axis=1)
    pair_rows = max(_FEWEST_ROWS, min(_PAIR_ROWS, _PAIR_CELLS // width) // len(pair_sizes))
    seen_sizes = np.minimum(pair_sizes, pair_rows)
    return {
        **problem.feature_measures(_PAIRS, pair_rows),
        **near,
        **{name + HALVED: value for name, value in halved.items()},
        **class_balance(y),
        "row_shortfall": np.log(rows / seen),
        "pair_shortfall": np.mean(np.log(pair_sizes / seen_sizes)),
        "pair_columns_per_row": np.mean(np.log(width / seen_sizes)),
        "columns": np.log(table.width),
        "classes": np.log(problem.classes),
        "category_share": len(table.levels) / table.width,
        "distinct_share": len(np.unique(row_keys(table))) / rows,
    }
