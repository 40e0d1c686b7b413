"""How right a model was on some labelled rows. A fit's report and an evaluation's share it."""

from collections.abc import Collection
from typing import Any

import numpy as np

from metacleo.assessment.averages import average, errors, observed
from metacleo.report import plots
from metacleo.report.summaries import confusion
from metacleo.runtime.reasons.leading import short_number
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome
from metacleo.targets.scores import are_amounts


def quality(
    outcome: Outcome, scorer: AnyScorer, names: list[str], strays: Collection[int] = ()
) -> dict[str, Any]:
    """What `classes.html` or `amounts.html` shows."""
    shown: dict[str, Any] = {"in_counts": in_counts(outcome, scorer, names)}
    if are_amounts(outcome.y):
        amounts = outcome.predicted, observed(outcome, scorer)
        return shown | {
            "against_actual": plots.predicted_against_actual(*amounts),
            "residuals": plots.residuals(*amounts),
        }
    return shown | {
        "confusion": confusion(outcome, names),
        "curve": plots.ranking_curve(outcome, scorer.positive, strays),
        "calibration": plots.calibration(outcome, scorer.positive),
    }


def in_counts(outcome: Outcome, scorer: AnyScorer, names: list[str]) -> list[str]:
    """How good it is, in sentences that need no metric."""
    weights, wrong = outcome.weights, errors(outcome, scorer)
    if are_amounts(outcome.y):
        half, most = np.quantile(wrong, [0.5, 0.9], weights=weights, method="inverted_cdf")
        mean = average(observed(outcome, scorer), weights).value
        return [
            f"Half of the predictions are off by at most {short_number(half)}, and 9 of 10 by at "
            f"most {short_number(most)}.",
            f"The mean error is {short_number(average(wrong, weights).value)}, and the mean amount "
            f"{short_number(mean)}.",
        ]
    right = f"Of 100 rows, it gets {_of_100(average(~wrong, weights).value)} right."
    if scorer.positive is None:
        return [right]
    name = f"“{names[scorer.positive]}”"
    hits, cases, flagged = (float(one[scorer.positive]) for one in outcome.confusion_totals())
    if not cases:
        return [f"No row is {name}.", right]
    usual = _of_100(cases / weights.sum())
    if not flagged:
        return [f"It flags no row as {name}, though {usual} of 100 are."]
    return [
        f"Of 100 rows that it flags as {name}, {_of_100(hits / flagged)} are. Of 100 picked "
        f"blindly, {usual} would be.",
        f"It finds {_of_100(hits / cases)} of every 100 that are {name}, by flagging "
        f"{_of_100(flagged / weights.sum())} of every 100 rows.",
    ]


def _of_100(share: float) -> str:
    """Never rounded to none or to all."""
    return (
        f"{100 * share:.1g}" if share < 0.01 else f"{99 if 0.99 < share < 1 else 100 * share:.0f}"
    )
