"""A model's results for groups of rows, such as each region's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from metacleo.assessment.averages import Average, average, errors, observed, stated
from metacleo.assessment.grouping import groups_of
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome
from metacleo.training.score import Score
from metacleo.training.splitting import Splitter

_FEWEST_TO_SCORE = 10
_FEWEST_IN_A_WEAK_SPOT = 30
_WEAK = 1.25  # times the error of all rows
_SURE = 3.0  # standard errors, since many groups are tried
_WEAK_SPOTS = 3


@dataclass(frozen=True)
class Segment:
    name: str
    rows: int
    stated: float  # the mean probability or amount
    flagged: Average | None  # if there is a positive class
    observed: Average | None = None  # what came true; unknown without labels
    score: Score | None = None

    @classmethod
    def of(cls, name: str, outcome: Outcome, scorer: AnyScorer, splitter: Splitter | None) -> Self:
        weights, positive = outcome.weights, scorer.positive
        flagged = None if positive is None else average(outcome.predicted == positive, weights)
        known = name, len(weights), average(stated(outcome, scorer), weights).value, flagged
        if splitter is None:
            return cls(*known)
        score = Score.of(outcome, scorer, splitter) if can_be_scored(outcome, scorer) else None
        return cls(*known, average(observed(outcome, scorer), weights), score)

    def as_json(self) -> dict[str, Any]:
        score = self.score
        figures = {
            "score": None if score is None else Average(float(score), *map(float, score.interval)),
            "observed": self.observed,
            "flagged": self.flagged,
        }
        return {"segment": self.name, "rows": self.rows, "stated": self.stated} | {
            name: figure and figure._asdict() for name, figure in figures.items()
        }


def can_be_scored(outcome: Outcome, scorer: AnyScorer) -> bool:
    """Most metrics compare rows of different labels, and mean nothing without such rows."""
    is_mean = scorer.metric in ("accuracy", "log_loss", "cost", "rmse", "mae", "rmsle", "poisson")
    return len(outcome.y) >= _FEWEST_TO_SCORE and (is_mean or bool(np.ptp(outcome.y)))


def segments(
    columns: pd.DataFrame, outcome: Outcome, scorer: AnyScorer, splitter: Splitter | None
) -> dict[str, list[Segment]]:
    """By each of the outcome's `columns`. Without a `splitter`, its labels are not known."""
    return {
        str(name): [
            Segment.of(group, outcome.take(rows), scorer, splitter and splitter.take(rows))
            for group, rows in groups_of(column).items()
        ]
        for name, column in columns.items()
    }


def segments_as_json(found: dict[str, list[Segment]]) -> dict[str, list[dict[str, Any]]]:
    return {column: [group.as_json() for group in groups] for column, groups in found.items()}


@dataclass(frozen=True)
class WeakSpot:
    column: str
    group: str
    rows: int
    error: float  # the share of wrong classes, or the mean distance from the amount
    usual: float  # that of all rows


def weak_spots(columns: pd.DataFrame, outcome: Outcome, scorer: AnyScorer) -> list[WeakSpot]:
    """Of each column the group with most errors, if it has clearly more than its share."""
    wrong, weights = errors(outcome, scorer), outcome.weights
    usual, spots = average(wrong, weights).value, []
    for name, column in columns.items():
        measured = [
            WeakSpot(str(name), group, len(rows), error.value, usual)
            for group, rows in groups_of(column).items()
            if len(rows) >= _FEWEST_IN_A_WEAK_SPOT
            and (error := average(wrong[rows], weights[rows], _SURE)).low > usual
            and error.value > _WEAK * usual
        ]
        spots += [max(measured, key=lambda spot: spot.error)] if measured else []
    return sorted(spots, key=lambda spot: -spot.error)[:_WEAK_SPOTS]
