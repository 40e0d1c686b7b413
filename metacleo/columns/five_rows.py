"""By default, whatever is stored about cells sums up at least five rows."""

import numpy as np

MIN_ROWS = 5
_CELLS_AT_ONCE = 100_000


def min_rows_for(stored_rows: bool) -> int:
    return 1 if stored_rows else MIN_ROWS


def sorted_summary(numbers: np.ndarray, min_rows: int) -> np.ndarray:
    """Each column of `smoothed`, sorted with its gaps last: the source of quantiles and knots."""
    ordered = np.sort(numbers, axis=0)
    if min_rows > 1:
        for columns in _column_blocks(numbers):
            ordered[:, columns] = _smooth(np.ascontiguousarray(ordered[:, columns].T), min_rows).T
    return ordered


def smoothed(numbers: np.ndarray, min_rows: int) -> np.ndarray:
    """The numbers, of which none tells more than the means of `min_rows` rows and its own rank.

    A value that so many rows share stays. Any other is read off the line through the means of
    successive groups of sorted values. So the order of the rows holds, but for the outermost.
    """
    if min_rows == 1:
        return numbers
    result = np.empty(numbers.shape[::-1], numbers.dtype)
    for columns in _column_blocks(numbers):
        block = np.ascontiguousarray(numbers[:, columns].T)
        order = np.fmin(block, np.inf).argsort(axis=1)  # sorting is much slower with NaN
        order += np.arange(len(block))[:, None] * len(numbers)
        result[columns].ravel()[order] = _smooth(block.ravel()[order], min_rows)
    return result.T


def medians(ordered: np.ndarray) -> np.ndarray:
    """Of a `sorted_summary`; 0 for a column of gaps."""
    known = np.count_nonzero(~np.isnan(ordered), axis=0)
    return np.nan_to_num(ordered[known // 2, np.arange(len(known))])


def _column_blocks(numbers: np.ndarray) -> list[slice]:
    step = max(1, _CELLS_AT_ONCE // max(1, len(numbers)))
    return [slice(start, start + step) for start in range(0, numbers.shape[1], step)]


def _smooth(ordered: np.ndarray, min_rows: int) -> np.ndarray:
    """`ordered` has a sorted column in each of its rows. One with too few values becomes gaps."""
    size, flat = ordered.shape[1], ordered.ravel()
    known = size - np.count_nonzero(np.isnan(ordered), axis=1)
    # From here on, a run of equal values is one entry, and the gaps of a column are one run.
    is_first = np.r_[True, (flat[1:] != flat[:-1]) & ~np.isnan(flat[:-1])]
    is_first[::size] = True
    starts = np.flatnonzero(is_first)
    counts, values = np.diff(starts, append=len(flat)), flat[starts]
    rare = np.flatnonzero((counts < min_rows) & ~np.isnan(values))
    if not len(rare):
        return ordered
    groups = known // min_rows
    # Each column has one group more, which holds its gaps.
    firsts = np.cumsum(groups + 1) - (groups + 1)
    column = np.repeat(np.arange(len(groups)), groups + 1)
    edges = (np.arange(len(column)) - firsts[column]) * known[column] // groups[column].clip(1)
    sizes = np.diff(edges, append=0)
    sums = np.add.reduceat(np.r_[flat, 0.0], column * size + edges, dtype=np.float64)
    means = np.where(sizes > 0, sums / sizes.clip(1), np.nan)

    column = starts[rare] // size
    middles = starts[rare] - column * size + counts[rare] / 2
    last = (groups - 1).clip(0)[column]
    places = np.clip(middles * (groups / known.clip(1))[column] - 0.5, 0, last)
    below = places.astype(int)
    low, high = means[firsts[column] + below], means[firsts[column] + np.minimum(below + 1, last)]
    line = low + (places - below) * (high - low)
    # No value may pass a neighbour that stays. A stretch of rare values ends at one, or at an edge.
    opens = np.r_[True, (np.diff(rare) > 1) | (np.diff(column) > 0)]
    stretch = np.cumsum(opens) - 1
    for neighbour, bound in (
        (rare[opens] - 1, np.fmax),
        (rare[np.r_[opens[1:], True]] + 1, np.fmin),
    ):
        place = neighbour.clip(0, len(values) - 1)
        is_beside = (place == neighbour) & (starts[place] // size == column[opens])
        line = bound(line, np.where(is_beside, values[place], np.nan)[stretch])
    values[rare] = line
    return np.repeat(values, counts).reshape(ordered.shape)
