"""What a model did on its validation rows, with which `evaluate` compares new rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from metacleo.ensembles.intervals import Intervals
from metacleo.ensembles.selection import ScoredRecipe, Selection
from metacleo.graph.operations import NUMPY
from metacleo.runtime.conformal import USUAL_COVERAGE
from metacleo.targets.metrics import Outcome
from metacleo.targets.scores import are_amounts
from metacleo.training.score import Score

_SAMPLE_ROWS = 2000


class Answered(BaseModel):
    """The answers for some rows: for each class its probability, or else the amount."""

    rows: int
    means: list[float]
    spreads: list[float]

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        values = outcome.predicted[:, None] if are_amounts(outcome.y) else outcome.probabilities
        means = np.average(values, axis=0, weights=outcome.weights)
        spreads = np.average((values - means) ** 2, axis=0, weights=outcome.weights) ** 0.5
        return cls(rows=len(values), means=means.tolist(), spreads=spreads.tolist())


class Promise(BaseModel):
    score: dict[str, Any]  # the arguments of `Score.known`, by a metric that needs no user's code
    metrics: dict[str, float]
    answered: Answered
    training_rows: int
    width: float | None  # of an amount's intervals

    @classmethod
    def of(
        cls,
        selection: Selection,
        winner: ScoredRecipe,
        outcome: Outcome,
        score: Score,
        intervals: Intervals | None,
    ) -> Self:
        """`score` was measured on `outcome`."""
        validation, scorer = selection.validation, replace(selection.goal.scorer, own=None)
        task, places = validation.task, selection.places
        if score.metric != scorer.metric:
            score = Score.of(winner.outcome, scorer, validation.splitter.take(places))
        metrics = {name: scorer.measure(name, outcome) for name in scorer.defined_on(outcome)}
        width, sample = None, slice(None, None, 1 + len(places) // _SAMPLE_ROWS)
        if intervals:
            answers = winner.outcome.probabilities[sample]
            reaches = intervals.reach.forward(NUMPY, task.table.take(places[sample]), answers)
            predicted = winner.outcome.predicted[sample]
            width = typical_width(intervals.conformal.intervals(predicted, reaches, USUAL_COVERAGE))
        return cls(
            score=score.as_dict(),
            metrics=metrics | {score.metric: float(score)},
            answered=Answered.of(outcome),
            training_rows=task.given_rows,
            width=width,
        )


def typical_width(intervals: np.ndarray) -> float:
    """The root of the mean square, as the RMSE is."""
    return float(np.sqrt(np.mean(np.square(np.diff(intervals)))))
