"""A stored model on new rows: whether it keeps its promise, and if not, why."""

from dataclasses import dataclass, field, replace
from math import hypot
from typing import Any, Self

import numpy as np
import pandas as pd

from metacleo.assessment.column_changes import column_changes, readable
from metacleo.assessment.expectation import Shift, score_to_expect, shifts_of
from metacleo.assessment.gains import Gain, gains
from metacleo.assessment.segments import Segment, can_be_scored, segments, segments_as_json
from metacleo.columns.table import Table
from metacleo.ensembles.caveats import unknown_label_notices
from metacleo.ensembles.winner import Winner
from metacleo.errors import Notice, notice
from metacleo.runtime.conformal import USUAL_COVERAGE
from metacleo.runtime.unseen_values import Tally
from metacleo.sources.examples import Examples
from metacleo.sources.frames import locate
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome, shown, sign_of
from metacleo.targets.strata import strata_of
from metacleo.training.score import Score
from metacleo.training.splitting import Splitter

_FEWEST_ROWS = 20
_FEW_COPIES = 0.02  # of the training rows; with more, a row that it has seen is nothing unusual
_LEAST_LOSS = 0.05  # of the promise's lead over guessing


@dataclass(frozen=True)
class Evaluation:
    rows: int
    scorer: AnyScorer
    promised: Score
    promised_metrics: dict[str, float]
    alarms: list[Notice]  # why the model should not be trusted on these rows
    warnings: list[Notice]
    drift: dict[str, float]  # the stability index of each column that has drifted
    predictions: list[Shift]
    estimated: float | None  # the score to expect, by the model's answers alone
    segments: dict[str, list[Segment]]
    # Only with labels:
    outcome: Outcome | None = None
    score: Score | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    gains: list[Gain] = field(default_factory=list)
    calibration: Segment | None = None  # of all rows together
    coverage: float | None = None  # the share of the amounts that lie in their interval

    @property
    def trusted(self) -> bool:
        return not self.alarms

    @property
    def headline(self) -> str:
        if self.alarms:
            return "The model should not be trusted on this data."
        if self.score is None:
            return "Nothing in these rows speaks against the model."
        return "The model does as promised, as far as these rows can tell."

    @classmethod
    def of(cls, winner: Winner, examples: Examples, by: pd.DataFrame) -> Self:
        """`examples` may have no labels, or only some. `by` has the columns of the segments."""
        predictor, promise = winner.predictor, winner.summary.promise
        frame, unreadable = readable(examples.X, predictor.parser)
        table, tallies = predictor.features(frame), list[Tally]()
        answers = predictor.answers(frame, tallies)
        intervals = predictor.with_intervals(frame)[:, 1:] if predictor.conformal else None
        answered = Outcome(answers.predicted, np.ones(len(frame)), *answers[::-1])
        changes = column_changes(winner, table, Tally.sum(tallies), unreadable)
        shifts, estimated = (
            shifts_of(winner, answered),
            score_to_expect(winner, answered, intervals),
        )
        found = cls(
            rows=len(frame),
            scorer=winner.scorer,
            promised=Score.known(**promise.score) if promise else winner.score,
            promised_metrics=promise.metrics
            if promise
            else {winner.score.metric: float(winner.score)},
            alarms=changes.alarms,
            warnings=changes.warnings + [shift.notice() for shift in shifts if shift.is_clear][:1],
            drift=changes.drift,
            predictions=shifts,
            estimated=None if changes.alarms else estimated,  # its confidence is no guide then
            segments=segments(by, answered, winner.scorer, None),
        )
        outcome, rows = winner.outcome(answers, examples.y, examples.weights, examples.styles)
        if not len(rows):
            return found
        is_new, told = _new_rows(winner, table.take(rows))
        told += unknown_label_notices(winner.classes, examples.y) if intervals is None else []
        outcome, rows = outcome.take(is_new), rows[is_new]
        splitter = Splitter(strata_of(outcome.y), _groups(winner, frame.iloc[rows]), None, 0)
        found = replace(found, scorer=winner.outcome_scorer, warnings=found.warnings + told)
        intervals = None if intervals is None else intervals[rows]
        return found._with_labels(outcome, splitter, by.iloc[rows], intervals)

    def _with_labels(
        self, outcome: Outcome, splitter: Splitter, by: pd.DataFrame, intervals: np.ndarray | None
    ) -> Self:
        scorer = self.scorer
        if len(outcome.y) < _FEWEST_ROWS or not can_be_scored(outcome, scorer):
            message = f"The {len(outcome.y):,} labels are too few or too alike to give a score."
            return replace(self, warnings=[*self.warnings, notice("labels", message)])
        score = Score.of(outcome, scorer, splitter)
        return replace(
            self,
            alarms=self.alarms + _shortfall(score, self.promised),
            segments=segments(by, outcome, scorer, splitter),
            outcome=outcome,
            score=score,
            gains=gains(outcome, scorer),
            calibration=Segment.of("all", outcome, scorer, splitter),
            coverage=None if intervals is None else _coverage(outcome, intervals),
            metrics={name: scorer.measure(name, outcome) for name in scorer.defined_on(outcome)},
        )

    def calibration_sentences(self) -> list[str]:
        if not (self.calibration and (seen := self.calibration.observed)):
            return []
        if self.coverage is None:
            stated = f"The mean probability is {self.calibration.stated:.1%}"
            return [
                f"{stated}, and {seen.value:.1%} came true ({seen.low:.1%} to {seen.high:.1%})."
            ]
        stated = f"The mean prediction is {shown(self.calibration.stated)}"
        return [
            f"{stated}, and the mean amount {shown(seen.value)}.",
            f"The {USUAL_COVERAGE:.0%} intervals hold {self.coverage:.0%} of the amounts.",
        ]

    def as_json(self) -> dict[str, Any]:
        score = self.score
        return {
            "trusted": self.trusted,
            "alarms": self.alarms,
            "warnings": self.warnings,
            "rows": self.rows,
            "scored_rows": len(self.outcome.y) if self.outcome else 0,
            "metric": self.promised.metric,
            "score": None if score is None else float(score),
            "interval": None if score is None else [float(end) for end in score.interval],
            "estimated": self.estimated,
            "metrics": self.metrics,
            "promised": self.promised_metrics,
            "calibration": self.calibration and self.calibration.as_json(),
            "coverage": self.coverage,
            "drift": self.drift,
            "predictions": [vars(shift) for shift in self.predictions],
            "segments": segments_as_json(self.segments),
            "gains": [vars(gain) for gain in self.gains],
        }


def _coverage(outcome: Outcome, intervals: np.ndarray) -> float:
    is_inside = (intervals[:, 0] <= outcome.y) & (outcome.y <= intervals[:, 1])
    return float(np.average(is_inside, weights=outcome.weights))


def _new_rows(winner: Winner, table: Table) -> tuple[np.ndarray, list[Notice]]:
    """Which rows to score. Those that it was trained on would hide a fall."""
    assert winner.fingerprint
    seen, promise = winner.fingerprint.has_seen(table), winner.summary.promise
    repeats = 1 - len(winner.fingerprint.keys) / promise.training_rows if promise else 0
    if seen.mean() <= _FEW_COPIES or repeats > _FEW_COPIES:
        return np.ones(len(seen), bool), []
    are_left_out = np.count_nonzero(~seen) >= _FEWEST_ROWS
    effect = "are not scored" if are_left_out else "flatter the scores"
    message = f"{seen.sum():,} of the labelled rows were in the training table, and {effect}."
    return ~(seen & are_left_out), [notice("seen", message)]


def _groups(winner: Winner, frame: pd.DataFrame) -> np.ndarray | None:
    names = [name for name, kind in winner.summary.kinds.items() if kind == "group"]
    places = [place for place in locate(names, list(frame)) if place is not None]
    return pd.factorize(frame.iloc[:, places[0]])[0] if places else None


def _shortfall(score: Score, promised: Score) -> list[Notice]:
    """Both are uncertain, so the gap must exceed their intervals together (Newcombe 1998)."""
    sign = sign_of(score.metric)
    gap, lead = sign * (promised - score), sign * (promised - promised.best_guess)
    chance = hypot(score.interval[sign > 0] - score, promised.interval[sign < 0] - promised)
    message = (
        f"The score is clearly worse than promised: {score.metric.replace('_', ' ')} is "
        f"{shown(score)}, and was to be {shown(promised)}. Chance explains a gap of up to "
        f"{shown(chance)}."
    )
    return [notice("score", message)] if gap > max(chance, _LEAST_LOSS * lead) else []
