"""The figures that can be added up over the parts of a table, and so are exact for any size."""

from collections import defaultdict

import numpy as np

from metacleo.assessment.predicted_rows import LabelledRows, PredictedRows
from metacleo.runtime.unseen_values import Tally
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome

# Each of these metrics, to this power, is a mean over the rows.
_POWERS = {"log_loss": 1, "mae": 1, "poisson": 1, "rmse": 2, "rmsle": 2}
_OF_CONFUSION = ("accuracy", "balanced_accuracy", "f1", "cost")


class Totals:
    def __init__(self, scorer: AnyScorer, sample: LabelledRows | None) -> None:
        """The `sample` decides whether rows of the training table are counted, and left out."""
        sample = sample if sample and len(sample.places) else None
        self.rows = self.scored_rows = self.seen_rows = 0
        self.tally = Tally()
        self._scorer, self._sample = scorer, sample
        self._metrics = scorer.defined_on(sample.outcome) if sample else []
        self._sums: dict[str, float] = defaultdict(float)  # of weights, and of weighted values
        self._confusion = np.zeros((len(scorer.counted),) * 2)
        self._are_weights_whole = True

    def add(self, part: PredictedRows) -> None:
        self.rows += len(part.examples.X)
        self.tally = Tally.sum([self.tally, part.tally])
        if not self._sample or not len((rows := part.labelled(is_part=True)).places):
            return
        if self._sample.has_many_seen:
            self.seen_rows += int(rows.are_seen.sum())
            rows = rows.take(~rows.are_seen) if self._sample.leaves_out_seen else rows
        if len(rows.places):
            self._add_scored(rows, self._sample)

    def _add_scored(self, rows: LabelledRows, sample: LabelledRows) -> None:
        outcome, scorer, weights = rows.outcome, self._scorer, rows.outcome.weights
        self.scored_rows += len(weights)
        self._are_weights_whole &= not (weights % 1).any()
        means = {"weight": 1.0, "coverage": rows.coverage() or 0.0} | {
            name: scorer.measure(name, outcome) ** power
            for name, power in _POWERS.items()
            if name in self._metrics
        }
        if isinstance(scorer, AmountScorer):
            # Measured from near their mean, so that large amounts keep their variance.
            apart = scorer.actual(outcome) - sample.outcome.y.mean()
            means["apart"] = np.average(apart, weights=weights)
            means["apart squared"] = np.average(apart**2, weights=weights)
        else:
            np.add.at(self._confusion, (outcome.y, outcome.predicted), weights)
        for name, mean in means.items():
            self._sums[name] += float(mean * weights.sum())

    def mean(self, name: str) -> float:
        return self._sums[name] / self._sums["weight"]

    @property
    def count(self) -> float:
        """Of the scored rows, of which one of a whole weight counts as so many."""
        return self._sums["weight"] if self._are_weights_whole else self.scored_rows

    def metrics(self) -> dict[str, float]:
        """All but those that rank the rows."""
        found = {n: self.mean(n) ** (1 / p) for n, p in _POWERS.items() if n in self._metrics}
        if isinstance(self._scorer, AmountScorer):
            variance = self.mean("apart squared") - self.mean("apart") ** 2
            return found | {"r2": 1 - self.mean("rmse") / variance if variance > 0 else 0.0}
        labels, predicted = self._confusion.nonzero()
        unused = np.broadcast_to(0.0, (len(labels), len(self._confusion)))
        cells = Outcome(labels, self._confusion[labels, predicted], unused, predicted)
        names = [name for name in _OF_CONFUSION if name in self._metrics]
        return found | {name: self._scorer.measure(name, cells) for name in names}
