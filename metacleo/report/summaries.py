"""The numbers behind the report's tables and bars."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from metacleo.assessment.averages import as_counts
from metacleo.targets.metrics import Outcome

_MOST_CLASSES = 12
_MOST_COLUMNS = 12


@dataclass(frozen=True)
class Confusion:
    """Rows are true classes and columns predicted ones; a last column may hold all the others."""

    names: list[str]
    counts: list[list[float]]
    totals: list[float]  # of each true class
    right_when_said: list[float | None]  # None for a class that was never predicted
    hidden: int  # classes that are not shown
    weighted: bool  # the counts are not plain numbers of rows


def confusion(outcome: Outcome, names: list[str]) -> Confusion:
    """The whole matrix, or of many classes the part in which most mistakes are made."""
    classes = int(max(len(names), outcome.y.max() + 1))
    names = [*names, "(unknown)"]  # for the labels that the model was not trained on
    weighted, weights = bool((outcome.weights % 1).any()), as_counts(outcome.weights)
    matrix = np.bincount(outcome.y * classes + outcome.predicted, weights, classes**2)
    matrix = matrix.reshape(classes, classes)
    totals, said, right = matrix.sum(axis=1), matrix.sum(axis=0), matrix.diagonal()
    shown = np.sort(np.argsort(2 * right - totals - said, kind="stable")[:_MOST_CLASSES])
    counts = matrix[np.ix_(shown, shown)]
    if hidden := classes - len(shown):
        counts = np.c_[counts, np.delete(matrix[shown], shown, axis=1).sum(axis=1)]
    return Confusion(
        names=[names[code] for code in shown],
        counts=counts.tolist(),
        totals=totals[shown].tolist(),
        right_when_said=[right[code] / said[code] if said[code] else None for code in shown],
        hidden=hidden,
        weighted=weighted,
    )


def importance_bars(importances: Mapping[str, float]) -> list[tuple[str, float]]:
    """The columns that matter most, each as a share of the first one's importance."""
    ranked = sorted(importances.items(), key=lambda item: -item[1])[:_MOST_COLUMNS]
    least = max(1e-9, ranked[0][1] / 200)
    return [(name, value / ranked[0][1]) for name, value in ranked if value > least]
