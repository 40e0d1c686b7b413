"""A retrained model beside an older one, on cases that neither was trained on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from metacleo.checks.task import Task
from metacleo.ensembles.winners.winner import Winner
from metacleo.fitting import FitResult
from metacleo.runtime.known_cases import id_keys
from metacleo.sources.examples import Examples
from metacleo.targets.metrics import Outcome, Scorer, shown, sign_of
from metacleo.training.score import spread_of
from metacleo.training.splitting import Splitter

_FEWEST_ROWS = 20
_RECURRING = 0.3  # of the rows repeat a case


@dataclass(frozen=True)
class Comparison:
    metric: str
    rows: int
    old: float | None = None  # all that follows is unknown if there are too few rows
    new: float | None = None
    margin: float | None = None  # half the 95% interval of their difference, row by row
    baseline: float | None = None

    @classmethod
    def of(cls, old: Winner, examples: Examples, fit: FitResult) -> Self:
        """The new model's answers are out of fold, from models of fewer rows than the final one."""
        diagnostics, scorer = fit.diagnostics, fit.diagnostics.scorer
        task, places = diagnostics.task, diagnostics.winner_rows
        given = examples.X.iloc[task.positions]
        fresh = np.flatnonzero(_are_new_to(old, given, task, places))
        if len(fresh) < _FEWEST_ROWS:
            return cls(scorer.name, len(fresh))
        new = diagnostics.winner_outcome.take(fresh)
        predicted, probabilities = old.predictor.answers(given.iloc[places[fresh]])
        before, wider = Outcome(new.y, new.weights, probabilities, predicted), scorer
        if isinstance(scorer, Scorer):
            before, wider = _in_classes_of(task, old.classes, before), scorer.with_extra_class()
        variance, reach = spread_of(
            lambda rows: scorer(new.take(rows)) - wider(before.take(rows)),
            Splitter.of(task, 0).take(places[fresh]),
        )
        scores = wider(before), scorer(new), reach * variance**0.5, scorer.best_guess(new)
        return cls(scorer.name, len(fresh), *scores)

    def objection(self, rival: str) -> str | None:
        """Why the new model must not take the place of `rival`. With newer rows, it wins a tie."""
        too_few = f"too few rows are new to {rival} to tell which is better"
        if self.old is None or self.new is None or self.margin is None or self.baseline is None:
            return too_few
        gain = sign_of(self.metric) * (self.new - self.old)
        if gain + self.margin < 0:
            return f"it did worse than {rival}"
        # So that luck earns nothing, the rows must rule out that it lost half of the rival's skill.
        skill = sign_of(self.metric) * (self.old - self.baseline)
        return too_few if skill > 0 and gain - self.margin < -max(skill / 2, self.margin) else None

    def describe(self) -> str:
        if self.old is None or self.new is None or self.margin is None:
            found = f"Only {self.rows} validation rows are" if self.rows else "No validation row is"
            return f"{found} new to the old model, so the two cannot be compared."
        return (
            f"On {self.rows:,} rows that neither trained on, {self.metric.replace('_', ' ')} is "
            f"{shown(self.old)} for the old model and {shown(self.new)} for the new. Chance "
            f"explains a difference of up to {shown(self.margin)}."
        )


def _in_classes_of(task: Task, classes: np.ndarray, outcome: Outcome) -> Outcome:
    """A class that only the old model knows gets a column of its own, and is always wrong."""
    columns = task.target.encode(classes)
    columns[columns < 0] = len(task.target)
    widened = np.zeros((len(outcome.y), len(task.target) + 1))
    widened[:, columns] = outcome.probabilities
    return replace(outcome, probabilities=widened, predicted=columns[outcome.predicted])


def _are_new_to(old: Winner, given: pd.DataFrame, task: Task, places: np.ndarray) -> np.ndarray:
    """Which of some `places` in the task are as new to `old` as they were to the new model."""
    assert old.fingerprint
    table, about = old.predictor.features(given), old.summary
    is_new = ~old.fingerprint.has_seen(table.take(places))
    if task.times is not None and about.time_columns == list(task.time_columns):
        is_new &= task.times[places] > about.latest_time
    if not (cases := old.cases):
        return is_new
    for place, keys in reversed(list(enumerate(cases.keys(table, id_keys(given, about.kinds))))):
        if keys is None or (
            task.groups is None and pd.Index(keys).duplicated().mean() > _RECURRING
        ):
            continue  # then the new model has met those cases before too
        others = is_new & ~cases.matches(place, keys[places])
        # Ids that all come again, with nothing else to show for it, just start again in each file.
        if place >= len(cases.ids) or others.sum() >= _FEWEST_ROWS or task.group_column:
            is_new = others
    return is_new
