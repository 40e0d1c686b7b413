"""What the top of a ranked list holds."""

from dataclasses import dataclass

import numpy as np

from metacleo.assessment.averages import as_counts, observed, stated
from metacleo.columns.five_rows import MIN_ROWS
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome
from metacleo.targets.scores import are_amounts

_TOPS = (0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Gain:
    top: float  # a share of the rows
    rows: int
    caught: float  # cases among them, or the sum of their amounts
    false_alarms: float | None  # None for amounts
    share_caught: float  # of all cases, or of the total
    lift: float  # over as many rows drawn blindly


def gains(outcome: Outcome, scorer: AnyScorer, stands_for: float | None = None) -> list[Gain]:
    """Empty without a positive class, or for amounts of both signs. Tied rows count in part.

    If the outcome is of a sample, counts are scaled to the rows that it `stands_for`.
    """
    is_amount, values = are_amounts(outcome.y), observed(outcome, scorer)
    if (scorer.positive is None and not is_amount) or values.min() < 0 or not values.any():
        return []
    weights = as_counts(outcome.weights)
    weights = weights * (stands_for / weights.sum()) if stands_for else weights
    ranks = np.unique(-stated(outcome, scorer), return_inverse=True)[1]
    passed, found = (np.r_[0, np.bincount(ranks, w).cumsum()] for w in (weights, weights * values))
    table = []
    for top in _TOPS:
        if (rows := round(top * passed[-1])) >= (MIN_ROWS if is_amount else 1):
            caught = float(np.interp(rows, passed, found))
            share = caught / float(found[-1])
            caught = caught if is_amount else round(caught)
            alarms = None if is_amount else rows - caught
            table.append(Gain(top, rows, caught, alarms, share, share * float(passed[-1]) / rows))
    return table
