"""A stored model on new rows: whether it keeps its promise, and if not, why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import hypot
from typing import Any, Self

import pandas as pd

from metacleo.assessment.column_changes import column_changes, unreadable_columns
from metacleo.assessment.expectation import Shift, score_to_expect, shifts_of
from metacleo.assessment.gains import Gain, gains
from metacleo.assessment.predicted_rows import FEWEST_ROWS, LabelledRows, PredictedRows
from metacleo.assessment.segments import Segment, can_be_scored, segments, segments_as_json
from metacleo.assessment.totals import Totals
from metacleo.ensembles.caveats import unknown_label_notices
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import Notice, notice
from metacleo.runtime.conformal import USUAL_COVERAGE
from metacleo.sources.examples import Examples
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome, shown, sign_of
from metacleo.targets.strata import strata_of
from metacleo.training.score import Score
from metacleo.training.splitting import Splitter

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
    sample_rows: int | None = None  # of a large table
    # Only with labels:
    scored_rows: int = 0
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
        unreadable = unreadable_columns(examples.X, winner.predictor.parser)
        rows = PredictedRows.of(winner, examples, unreadable)
        return cls._without_labels(rows, by)._with_labels(rows.labelled(), by)

    @classmethod
    def of_parts(
        cls,
        winner: Winner,
        parts: Iterable[Examples],
        plain: Examples,
        labelled: Examples | None,
        by: Sequence[str],
    ) -> Self:
        """Of a large table. What cannot be added up over its `parts` comes from two samples.

        The `plain` one gives each row the same chance. That of `labelled` rows has weights.
        """
        unreadable = unreadable_columns(plain.X, winner.predictor.parser)
        rows = PredictedRows.unanswered(winner, plain, unreadable)
        sample = PredictedRows.unanswered(winner, labelled, unreadable) if labelled else None
        totals = Totals(winner.outcome_scorer, sample.labelled() if sample else None)
        for part in parts:
            totals.add(predicted := PredictedRows.of(winner, part, unreadable))
            for one in filter(None, (rows, sample)):
                one.copy_answers(predicted)
        found = cls._without_labels(replace(rows, tally=totals.tally), plain.columns(by))
        if labelled and sample:
            found = found._with_labels(sample.labelled(), labelled.columns(by), totals)
        size = len(found.outcome.y) if found.outcome else found.rows
        message = (
            f"All {totals.rows:,} rows are predicted and counted. Intervals, segments, drift and "
            f"the figures that rank rows come from a sample of {size:,}."
        )
        warnings = [*found.warnings, notice("sample", message)]
        return replace(found, rows=totals.rows, sample_rows=size, warnings=warnings)

    @classmethod
    def _without_labels(cls, rows: PredictedRows, by: pd.DataFrame) -> Self:
        winner, answered, promise = rows.winner, rows.answered, rows.winner.summary.promise
        changes = column_changes(winner, rows.table, rows.tally, rows.unreadable)
        shifts, score = shifts_of(winner, answered), winner.score
        return cls(
            rows=len(by),
            scorer=winner.scorer,
            promised=Score.known(**promise.score) if promise else score,
            promised_metrics=promise.metrics if promise else {score.metric: float(score)},
            alarms=changes.alarms,
            warnings=changes.warnings + [shift.notice() for shift in shifts if shift.is_clear][:1],
            drift=changes.drift,
            predictions=shifts,
            # After an alarm, the model's confidence is no guide.
            estimated=None if changes.alarms else score_to_expect(winner, answered, rows.intervals),
            segments=segments(by, answered, winner.scorer, None),
        )

    def _with_labels(
        self, rows: LabelledRows, by: pd.DataFrame, totals: Totals | None = None
    ) -> Self:
        if not len(rows.places):
            return self
        winner, told = rows.among.winner, rows.seen_notices(totals.seen_rows if totals else None)
        if len(winner.classes):
            told += unknown_label_notices(winner.classes, rows.among.examples.y)
        rows = rows.take(~rows.are_seen) if rows.leaves_out_seen else rows
        outcome, scorer = rows.outcome, winner.outcome_scorer
        if len(outcome.y) < FEWEST_ROWS or not can_be_scored(outcome, scorer):
            message = f"The {len(outcome.y):,} labels are too few or too alike to give a score."
            told.append(notice("labels", message))
            return replace(self, scorer=scorer, warnings=self.warnings + told)
        splitter = Splitter(strata_of(outcome.y), rows.groups(), None, 0)
        score, coverage = Score.of(outcome, scorer, splitter), rows.coverage()
        metrics = {name: scorer.measure(name, outcome) for name in scorer.defined_on(outcome)}
        if totals:
            metrics |= totals.metrics()
            score = _with_value(score, metrics[score.metric])
            coverage = None if coverage is None else totals.mean("coverage")
        return replace(
            self,
            scorer=scorer,
            alarms=self.alarms + _shortfall(score, self.promised),
            warnings=self.warnings + told,
            segments=segments(by.iloc[rows.places], outcome, scorer, splitter),
            outcome=outcome,
            scored_rows=totals.scored_rows if totals else len(outcome.y),
            score=score,
            gains=gains(outcome, scorer, totals.count if totals else None),
            calibration=Segment.of("all", outcome, scorer, splitter),
            coverage=coverage,
            metrics=metrics,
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
            "scored_rows": self.scored_rows,
            "sample_rows": self.sample_rows,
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


def _with_value(score: Score, value: float) -> Score:
    """A sample's score with the whole table's value. Its interval is wider than it need be."""
    low, high = score.interval
    exact: dict[str, Any] = {"value": value, "interval": (min(low, value), max(high, value))}
    return Score.known(**score.as_dict() | exact)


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
