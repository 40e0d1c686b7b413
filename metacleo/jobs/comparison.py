"""A retrained model beside an older one, on rows that neither was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.ensembles.winner import Winner
from metacleo.fitting import FitResult
from metacleo.sources.examples import Examples
from metacleo.targets.metrics import Outcome, sign_of

_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Comparison:
    metric: str
    rows: int
    old: float | None = None  # both are unknown if there are too few rows
    new: float | None = None

    @classmethod
    def of(cls, old: Winner, examples: Examples, fit: FitResult) -> Self:
        """The new model's answers are out of fold, from models of fewer rows than the final one."""
        assert old.fingerprint
        diagnostics, scorer = fit.diagnostics, fit.winner.scorer
        rows = examples.X.iloc[diagnostics.winner_rows]
        fresh = np.flatnonzero(~old.fingerprint.has_seen(old.predictor.features(rows)))
        if len(fresh) < _FEWEST_ROWS:
            return cls(scorer.metric, len(fresh))
        new = diagnostics.winner_outcome.take(fresh)
        predicted, probabilities = old.predictor.answers(rows.iloc[fresh])
        # A class that only the old model knows gets a column of its own, and is always wrong.
        classes = len(diagnostics.task.target)
        places = diagnostics.task.target.encode(old.classes)
        places[places < 0] = classes
        widened = np.zeros((len(fresh), classes + 1))
        widened[:, places] = probabilities
        before = Outcome(new.y, new.weights, widened, places[predicted])
        return cls(scorer.metric, len(fresh), scorer.with_extra_class()(before), scorer(new))

    def objection(self, rival: str) -> str | None:
        """Why the new model must not take the place of `rival`."""
        if self.old is None or self.new is None:
            return f"too few rows are new to {rival} to tell which is better"
        is_worse = sign_of(self.metric) * (self.new - self.old) < 0
        return f"it did worse than {rival}" if is_worse else None

    def describe(self) -> str:
        if self.old is None:
            found = f"Only {self.rows} validation rows are" if self.rows else "No validation row is"
            return f"{found} new to the old model, so the two cannot be compared."
        return (
            f"On {self.rows:,} rows that neither trained on, {self.metric.replace('_', ' ')} is "
            f"{self.old:.3f} for the old model and {self.new:.3f} for the new."
        )
