"""A quick screen of every feature: do rows with similar values have the same label?"""

from dataclasses import dataclass

import numpy as np

from metacleo.columns.table import MISSING, Table

_CELLS = 2**18  # sorted at a time


def feature_values(table: Table, feature: int, rows: np.ndarray) -> np.ndarray:
    """One feature on some rows, with NaN for a gap."""
    if feature < table.numbers.shape[1]:
        return table.numbers[rows, feature]
    codes = table.codes[rows, feature - table.numbers.shape[1]]
    return np.where(codes == MISSING, np.nan, codes)


def beyond_chance(agreement: np.ndarray | float, y: np.ndarray) -> np.ndarray:
    """Rescale a share of agreeing pairs, so that chance is 0 and full agreement is 1."""
    chance = np.square(np.bincount(y) / len(y)).sum()
    return (agreement - chance) / max(1 - chance, 1e-9)


@dataclass(frozen=True)
class Neighbors:
    """Counts, per feature, over the pairs of rows that are adjacent when sorted by it."""

    agreeing: np.ndarray  # with the same label
    tied: np.ndarray  # with the same value
    tied_and_agreeing: np.ndarray


def count_neighbors(sample: Table, y: np.ndarray) -> Neighbors:
    counts = []
    step = max(1, _CELLS // len(y))
    for block in (sample.numbers.T, sample.codes.T):
        for start in range(0, len(block), step):
            values = block[start : start + step].astype(float, order="C")
            values[np.isnan(values)] = np.inf  # sorting is much slower with NaN
            order = values.argsort(axis=1)
            values, labels = np.take_along_axis(values, order, axis=1), y[order]
            agree, tied = labels[:, 1:] == labels[:, :-1], values[:, 1:] == values[:, :-1]
            counts.append([agree.sum(axis=1), tied.sum(axis=1), (agree & tied).sum(axis=1)])
    return Neighbors(*np.concatenate(counts, axis=1))


def likeliest(scores: np.ndarray, least: float, most: int) -> list[int]:
    """At most `most` features with a score of `least` or more, the highest first."""
    best = np.argsort(-scores, kind="stable")[:most]
    return best[scores[best] >= least].tolist()
