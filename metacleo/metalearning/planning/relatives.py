"""The members that a team's related tables agree on, and whether the new table agrees too.

Their results together are far less noisy than the new table's own, so a few members suffice.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.ensembles.gram import spread_weights
from metacleo.metalearning.planning.past_results import PastResults, among, log_brier
from metacleo.metalearning.planning.task_model import Observed
from metacleo.training.shape import Shape

_FEWEST_SEARCHES = 3
# A fit of fewer members explored too little. So as searches age out, new ones are made.
_MEMBERS_OF_A_SEARCH = 10
_SIZE_RATIO = 2  # at most, between the rows of two tables that suit the same members
_LEAST_WEIGHT = 0.05
# How far log Brier scores may differ, over the root of the rows: their mean, and their pattern.
_LEVEL_NOISE, _PATTERN_NOISE = 5.0, 1.5
_NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Relatives:
    """Those of about the new table's size, with one row each."""

    grams: np.ndarray  # over the Brier score of guessing
    measured: np.ndarray
    rows: np.ndarray  # that were validated

    @classmethod
    def of(cls, past: PastResults, shape: Shape) -> Self:
        whole = np.ones(past.fit_seconds.shape, bool)
        measured = np.vstack([whole, past.fits.measured]) if past.fits else whole
        shapes = Shape(*np.vstack([part.shapes for part in past.parts]).T)
        ids = [task.task_id for part in past.parts for task in part.tasks]
        is_alike = np.isin(ids, list(past.relatives)) & (shapes.classes == shape.classes)
        is_alike &= np.abs(np.log(shapes.rows / shape.rows)) <= np.log(_SIZE_RATIO)
        grams = np.concatenate([part.selection_gram for part in past.parts])[is_alike]
        baselines, rows = np.array([shapes.baseline, shapes.held_rows * shapes.folds])[:, is_alike]
        return cls(grams / (baselines[:, None, None] + 1e-9), measured[is_alike], rows)

    def agreed_members(self) -> list[int]:
        """Their places in the pool; none unless enough of these tables were searched."""
        searches = self.measured[self.measured.sum(axis=1) >= _MEMBERS_OF_A_SEARCH]
        known = np.flatnonzero(2 * searches.sum(axis=0) > len(searches))
        if len(searches) < _FEWEST_SEARCHES or not len(known):
            return []
        pooled = np.average(among(self.grams, known.tolist()), axis=0, weights=self.rows)
        return known[spread_weights(pooled, self.rows.sum()) >= _LEAST_WEIGHT].tolist()

    def resembling(self, observed: Observed, shape: Shape) -> Self:
        """Those on which the fitted members scored as on the new table, but for chance."""
        theirs = log_brier(self.grams[:, observed.fitted, observed.fitted])
        gaps = theirs - log_brier(observed.gram.diagonal() / (shape.baseline + 1e-9))
        noise = np.minimum(self.rows, shape.held_rows * shape.folds) ** -0.5
        is_like = np.abs(gaps.mean(axis=1)) <= _LEVEL_NOISE * noise + _NEGLIGIBLE
        is_like &= gaps.std(axis=1) <= _PATTERN_NOISE * noise + _NEGLIGIBLE
        return type(self)(self.grams[is_like], self.measured[is_like], self.rows[is_like])
