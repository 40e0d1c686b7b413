"""How hard an amount is to predict: the twelve measures of Lorena et al. (2018)."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from metacleo.columns.table import Table
from metacleo.profiling.complexity.measures import Complexity
from metacleo.profiling.complexity.regression_hardness import PREFIX
from metacleo.profiling.sample import Sample, sample_rows
from metacleo.targets.strata import strata_of

ROWS = 1000
_STRONG = 0.9  # a correlation
_WELL_FITTED = 0.1  # a residual


def regression_complexity(table: Table, y: np.ndarray) -> Complexity:
    """As in the paper, every column and the label are first scaled to lie from 0 to 1."""
    strata = strata_of(y)
    sample = Sample(table, strata, sample_rows(table, strata, ROWS))
    X = _unit(sample.encoded if sample.encoded.size else np.zeros((len(sample.rows), 1)))
    order = np.argsort(y[sample.rows], kind="stable")
    X, labels = X[order], _unit(y[sample.rows][order])
    measures = _correlation(X, labels) | _fit(X, labels) | {"T2": len(table) / X.shape[1]}
    measures["label_variance"] = labels.var()  # what the errors are to be set against
    notes = [f"Complexity is that of a sample of {len(X):,} of the {len(table):,} rows."]
    return Complexity(
        {PREFIX + name: float(value) for name, value in measures.items()},
        len(X),
        notes * (len(X) < len(y)),
    )


def _unit(values: np.ndarray) -> np.ndarray:
    return (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)


def _correlations(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    X, y = X - X.mean(axis=0), y - y.mean()
    return y @ X / (np.linalg.norm(X, axis=0) * np.linalg.norm(y) + 1e-300)


def _spearman(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _correlations(rankdata(X, axis=0), rankdata(y))


def _correlation(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    strengths = np.abs(_spearman(X, y))
    return {
        "C1": strengths.max(),
        "C2": strengths.mean(),
        "C3": _rows_to_remove(rankdata(X, axis=0), rankdata(y)),
        "C4": _rows_unexplained(X, y),
    }


def _rows_to_remove(ranks: np.ndarray, label_ranks: np.ndarray) -> float:
    """The least share of rows whose removal leaves one column strongly correlated."""
    kept = 0
    for column, sign in zip(ranks.T, np.sign(_correlations(ranks, label_ranks)), strict=True):
        column = column if sign >= 0 else len(column) + 1 - column
        order = np.argsort(np.abs(column - label_ranks), kind="stable")
        a, b, count = column[order], label_ranks[order], np.arange(1, len(order) + 1)

        def scatter(u: np.ndarray, v: np.ndarray, count: np.ndarray = count) -> np.ndarray:
            return np.cumsum(u * v) - np.cumsum(u) * np.cumsum(v) / count

        is_strong = scatter(a, b) > _STRONG * np.sqrt(np.abs(scatter(a, a) * scatter(b, b))) + 1e-6
        kept = max(kept, count[is_strong].max(initial=0))
    return 1 - kept / len(ranks)


def _rows_unexplained(X: np.ndarray, y: np.ndarray) -> float:
    """The share left once each column in turn, the most correlated first, fits what it can."""
    rows = len(y)
    while X.shape[1] and len(y) > 1:
        best = np.abs(_spearman(X, y)).argmax()
        design = np.column_stack([np.ones(len(y)), X[:, best]])
        is_left = np.abs(design @ np.linalg.lstsq(design, y)[0] - y) > _WELL_FITTED
        X, y = np.delete(X[is_left], best, axis=1), y[is_left]
    return len(y) / rows


def _fit(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Of a plane and of the nearest neighbour. The rows are in the order of their labels."""
    design = np.column_stack([np.ones(len(y)), X])
    slopes = np.linalg.lstsq(design, y)[0]
    errors = design @ slopes - y
    # Made-up rows lie between two with neighbouring labels.
    steps = np.random.default_rng(0).random(len(y) - 1)
    between, between_y = (
        design[:-1] + steps[:, None] * np.diff(design, axis=0),
        y[:-1] + steps * np.diff(y),
    )
    apart = cdist(X, X) + 1e-6  # to scipy, a distance of zero is no edge
    first, second = minimum_spanning_tree(apart).nonzero()
    np.fill_diagonal(apart, np.inf)
    return {
        "L1": np.abs(errors).mean(),
        "L2": np.square(errors).mean(),
        "L3": np.square(between @ slopes - between_y).mean(),
        "S1": np.abs(y[first] - y[second]).sum() / len(y),
        "S2": np.linalg.norm(np.diff(X, axis=0), axis=1).sum() / len(y),
        "S3": np.square(y[apart.argmin(axis=1)] - y).mean(),
        "S4": np.square(y[cdist(between[:, 1:], X).argmin(axis=1)] - between_y).mean(),
    }
