"""Some rows with a model's answers, and those of them that can be scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from metacleo.columns.table import Table
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import Notice, notice
from metacleo.runtime.predictor import Answers
from metacleo.runtime.unseen_values import Tally
from metacleo.sources.examples import Examples
from metacleo.sources.frames import locate
from metacleo.targets.metrics import Outcome

FEWEST_ROWS = 20  # to score
_FEW_COPIES = 0.02  # of the training rows; with more, a row that it has seen is nothing unusual


@dataclass(frozen=True)
class PredictedRows:
    winner: Winner
    examples: Examples  # blank in the `unreadable` columns
    unreadable: list[Notice]
    answers: Answers
    intervals: np.ndarray | None  # of amounts
    tally: Tally

    @classmethod
    def of(cls, winner: Winner, examples: Examples, unreadable: list[Notice]) -> Self:
        predictor, tallies = winner.predictor, list[Tally]()
        examples = _with_blanks(examples, unreadable)
        if predictor.conformal:
            amounts = predictor.with_intervals(examples.X, tallies)
            answers, intervals = Answers(amounts[:, 0], amounts[:, :1]), amounts[:, 1:]
        else:
            answers, intervals = predictor.answers(examples.X, tallies), None
        return cls(winner, examples, unreadable, answers, intervals, Tally.sum(tallies))

    @classmethod
    def unanswered(cls, winner: Winner, sample: Examples, unreadable: list[Notice]) -> Self:
        """Its answers are zero until `copy_answers` has met every part of its table."""
        rows, classes = len(sample.X), len(winner.classes)
        predicted = np.zeros(rows, int if classes else float)
        answers = Answers(predicted, np.zeros((rows, classes or 1)))
        intervals = None if classes else np.zeros((rows, 2))
        sample = _with_blanks(sample, unreadable)
        return cls(winner, sample, unreadable, answers, intervals, Tally())

    def copy_answers(self, part: PredictedRows) -> None:
        """Of the rows that it shares with `part`. The index of both counts the table's rows."""
        own, other = self.examples.X.index, part.examples.X.index
        shared = slice(*own.searchsorted([other[0], other[-1] + 1]))
        pairs = zip([*self.answers, self.intervals], [*part.answers, part.intervals], strict=True)
        for mine, theirs in pairs:
            if mine is not None and theirs is not None:
                mine[shared] = theirs[own[shared] - other[0]]

    @cached_property
    def table(self) -> Table:
        return self.winner.predictor.features(self.examples.X)

    @property
    def answered(self) -> Outcome:
        """The answers, which stand in for the labels too."""
        predicted, probabilities = self.answers
        return Outcome(predicted, np.ones(len(predicted)), probabilities, predicted)

    def labelled(self, *, is_part: bool = False) -> LabelledRows:
        """In one part of a table, all labels may be ones that the model does not know."""
        given = self.examples.y, self.examples.weights, self.examples.styles
        return LabelledRows(self, *self.winner.outcome(self.answers, *given, is_part=is_part))


@dataclass(frozen=True)
class LabelledRows:
    among: PredictedRows
    outcome: Outcome
    places: np.ndarray

    def take(self, rows: np.ndarray) -> LabelledRows:
        return LabelledRows(self.among, self.outcome.take(rows), self.places[rows])

    @cached_property
    def are_seen(self) -> np.ndarray:
        """Whether each was in the training table."""
        fingerprint = self.among.winner.fingerprint
        assert fingerprint
        return fingerprint.has_seen(self.among.table.take(self.places))

    @property
    def has_many_seen(self) -> bool:
        """Rows that the model was trained on would hide a fall of its score."""
        fingerprint, promise = self.among.winner.fingerprint, self.among.winner.summary.promise
        assert fingerprint
        repeats = 1 - len(fingerprint.keys) / promise.training_rows if promise else 0
        return bool(len(self.places) and repeats <= _FEW_COPIES < self.are_seen.mean())

    @property
    def leaves_out_seen(self) -> bool:
        return self.has_many_seen and np.count_nonzero(~self.are_seen) >= FEWEST_ROWS

    def seen_notices(self, count: int | None = None) -> list[Notice]:
        """Of a sample, `count` is that of the whole table."""
        if not self.has_many_seen:
            return []
        count = int(self.are_seen.sum()) if count is None else count
        effect = "are not scored" if self.leaves_out_seen else "flatter the scores"
        message = f"{count:,} of the labelled rows were in the training table, and {effect}."
        return [notice("seen", message)]

    def coverage(self) -> float | None:
        """The share of the amounts that lie in their interval."""
        if self.among.intervals is None:
            return None
        (lower, upper), y = self.among.intervals[self.places].T, self.outcome.y
        return float(np.average((lower <= y) & (y <= upper), weights=self.outcome.weights))

    def groups(self) -> np.ndarray | None:
        frame, kinds = self.among.examples.X, self.among.winner.summary.kinds
        names = [name for name, kind in kinds.items() if kind == "group"]
        places = [place for place in locate(names, list(frame)) if place is not None]
        return pd.factorize(frame.iloc[self.places, places[0]])[0] if places else None


def _with_blanks(examples: Examples, unreadable: list[Notice]) -> Examples:
    names = list(examples.X)
    places = locate([str(told["column"]) for told in unreadable], names)
    blanks = {names[place]: np.nan for place in places if place is not None}
    return replace(examples, X=examples.X.assign(**blanks))
