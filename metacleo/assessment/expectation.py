"""What can be told of some rows without their labels, from the model's own answers."""

from dataclasses import dataclass

import numpy as np

from metacleo.ensembles.winners.promise import Answered, Promise, typical_width
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import Notice, notice
from metacleo.runtime.reasons.leading import short_number
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome

_DRAWS = 50_000
_MOST_CELLS = 2_000_000
_LEAST_SHIFT = 0.25  # of the answers' standard deviation
_SURE = 3.5  # standard errors


def score_to_expect(
    winner: Winner, answered: Outcome, intervals: np.ndarray | None
) -> float | None:
    if intervals is None:
        return _score_by_confidence(answered, winner.scorer)
    promise, metric = winner.summary.promise, winner.scorer.metric
    return _score_by_width(intervals, Answered.of(answered), promise, metric) if promise else None


def _score_by_confidence(outcome: Outcome, scorer: AnyScorer) -> float:
    """The score if each label were drawn with the probabilities that the model gives it."""
    rng, (rows, classes) = np.random.default_rng(0), outcome.probabilities.shape
    drawn = outcome.take(np.resize(rng.permutation(rows), min(_DRAWS, _MOST_CELLS // classes)))
    totals = drawn.probabilities.cumsum(axis=1)
    labels = (totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)
    return scorer(Outcome(labels, drawn.weights, drawn.probabilities, drawn.predicted))


def _score_by_width(
    intervals: np.ndarray, now: Answered, promise: Promise, metric: str
) -> float | None:
    """Errors of amounts grow as their intervals do."""
    if not promise.width or metric not in ("rmse", "mae", "r2"):
        return None
    growth, promised = typical_width(intervals) / promise.width, promise.metrics[metric]
    if metric != "r2":
        return promised * growth
    # The labels vary by as much as the predictions and their errors together.
    error = (promise.metrics["rmse"] * growth) ** 2
    return 1 - error / (error + now.spreads[0] ** 2) if error else promised


@dataclass(frozen=True)
class Shift:
    name: str
    before: float
    now: float
    is_clear: bool

    def notice(self) -> Notice:
        change = f"was {short_number(self.before)}, and is now {short_number(self.now)}"
        return notice("drift", f"The predictions have drifted: the {self.name} {change}.")


def shifts_of(winner: Winner, answered: Outcome) -> list[Shift]:
    """Of the mean amount or each class's mean probability, the largest first."""
    if not (promise := winner.summary.promise):
        return []
    before, now, positive = promise.answered, Answered.of(answered), winner.summary.positive
    titles = [f"mean probability of {str(name)!r}" for name in winner.classes] or ["mean amount"]
    gaps = np.abs(np.subtract(now.means, before.means))
    spreads = np.maximum(before.spreads, now.spreads)
    least = spreads * max(_LEAST_SHIFT, _SURE * (1 / before.rows + 1 / now.rows) ** 0.5)
    return [
        Shift(
            titles[place], before.means[place], now.means[place], bool(gaps[place] > least[place])
        )
        for place in (np.argsort(-gaps, kind="stable") if positive is None else [positive])
    ]
