"""The new task beside the past ones, all described by the same members' results.

Every past task can say what the members fitted so far scored there. A Gaussian process over
those scores and a few meta-features then carries anything known of past tasks over to the new one.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from metacleo.ensembles.gram import spread_weights
from metacleo.learners.kernels import squared_distances
from metacleo.metalearning.past_results import BRIER_FLOOR, PastResults, among, log_brier
from metacleo.training.shape import Shape

_TRAITS = ("can_cor.mean", "attr_ent.mean", "attr_conc.mean", "class_conc.mean", "C1")
_TRAIT_RATIOS = (("mut_inf.mean", "class_ent"), ("p_trace", "nr_disc"), ("nr_bin", "nr_attr"))
_NOISE = 2.0
_BANDWIDTH = 3.0
_LINEAR_PART = 0.1


@dataclass(frozen=True)
class Observed:
    """The Gram matrix and rounds of the members at `fitted` in the pool, on the new task."""

    fitted: list[int]
    gram: np.ndarray
    rounds: np.ndarray


@dataclass(frozen=True)
class Outline:
    """What is known before any fit. Row 0 is the new task, and the past ones follow."""

    shapes: Shape  # of arrays
    sizes: np.ndarray
    traits: np.ndarray

    @classmethod
    def of(cls, past_results: PastResults, shape: Shape, profile: Mapping[str, float]) -> Outline:
        shapes = Shape(*np.vstack([shape, past_results.shapes]).T)
        width = shapes.numbers + shapes.categories
        rows = np.minimum(shapes.rows, past_results.shapes[:, 0].max())
        sizes = [np.log(rows), np.log(width), np.log(shapes.classes), shapes.categories / width]
        profiles = [profile, *(task.profile for task in past_results.tasks)]

        def values(name: str) -> pd.Series:
            return pd.Series([each.get(name, np.nan) for each in profiles])

        traits = [*map(values, _TRAITS), *(values(a) / values(b) for a, b in _TRAIT_RATIOS)]
        ranks = pd.concat(traits, axis=1).rank(pct=True).fillna(0.5).to_numpy()
        return cls(shapes, _unit(np.column_stack(sizes)), _unit(ranks))


class TaskModel:
    def __init__(
        self, past_results: PastResults, outline: Outline, observed: Observed | None
    ) -> None:
        features = [outline.sizes, outline.traits]
        # What foretells how long iterative members will train.
        self.clues = outline.traits / 2
        if observed:
            described, clues = _described_by_members(past_results, outline, observed)
            features += described
            self.clues = np.hstack([self.clues, clues])
        points = np.hstack(features)
        apart = np.sqrt(squared_distances(points, points))
        kernel = np.exp(-apart / _BANDWIDTH) + 1 + _LINEAR_PART * points @ points.T
        self._factor = cho_factor(kernel[1:, 1:] + _NOISE * np.eye(len(kernel) - 1))
        self.task_weights = cho_solve(self._factor, kernel[0, 1:])
        nearness = np.exp(apart[0, 1:].min() - apart[0, 1:])
        self.likelihoods = nearness / nearness.sum()

    def outcomes(self, past: np.ndarray) -> np.ndarray:
        """Values that the new task may have, one row for each of `likelihoods`.

        Each is the prediction plus the error that the same prediction made on a past task.
        """
        return self.task_weights @ past + _NOISE * cho_solve(self._factor, past, check_finite=False)


def _described_by_members(
    past_results: PastResults, outline: Outline, observed: Observed
) -> tuple[list[np.ndarray], np.ndarray]:
    """Weighted groups of features, and the clues to cost among them."""
    shapes = outline.shapes
    grams = np.concatenate(
        [observed.gram[None], among(past_results.selection_gram, observed.fitted)]
    )
    weights = spread_weights(grams, shapes.held_rows * shapes.folds)
    overlap = np.matvec(grams, weights)
    joint = np.vecdot(overlap, weights)[:, None]
    own = np.diagonal(grams, axis1=1, axis2=2)
    learnable = log_brier(joint[:, 0]) - log_brier(shapes.baseline)
    ease = np.log(0.1 - np.minimum(learnable, 0))
    averaging_gain = np.log(log_brier(own.mean(axis=1)) - log_brier(grams.mean(axis=(1, 2))) + 0.01)
    behind = np.log(np.maximum(log_brier(own) - log_brier(joint), 0) + 0.02)
    unlike = np.log(np.maximum(joint - 2 * overlap + own, 0) / (joint + BRIER_FLOOR) + 0.02)
    rounds = np.vstack([observed.rounds, past_results.rounds[:, observed.fitted]])
    rounds = np.log1p(rounds[:, rounds.any(axis=0)])
    features = [
        0.7 * _unit(np.column_stack([ease, averaging_gain])),
        1.4 * _unit(behind),
        _unit(unlike),
        0.5 * _unit(rounds),
    ]
    return features, np.column_stack([learnable, ease, 0.7 * rounds])


def _unit(features: np.ndarray) -> np.ndarray:
    """Standardised over the past tasks, so that the columns together have a variance of 1."""
    past = features[1:]
    scale = (past.std(axis=0) + 1e-3) * np.sqrt(features.shape[1])
    return np.clip((features - past.mean(axis=0)) / scale, -5, 5)
