"""The new task beside the past ones, all described by the same members' results.

Every past task can say what the members fitted so far scored there. A Gaussian process over
those scores and a few meta-features then carries anything known of past tasks over to the new one.
Tasks with the new one's columns count for more, as far as their scores resemble its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from metacleo.ensembles.gram import spread_weights
from metacleo.learners.kernels import squared_distances
from metacleo.metalearning.planning.gaps import BRIER_FLOOR
from metacleo.metalearning.planning.guiding_tasks import AMOUNT_TRAITS, TRAITS, percentiles
from metacleo.metalearning.planning.past_results import PastResults, among, log_brier
from metacleo.training.shape import Shape

_TRAIT_RATIOS = (("mut_inf.mean", "class_ent"), ("p_trace", "nr_disc"), ("nr_bin", "nr_attr"))
_NOISE = 2.0
_BANDWIDTH = 3.0
_LINEAR_PART = 0.1
_RELATIVES_PART = 6.0
_RELATIVES_BANDWIDTH = 1.5


@dataclass(frozen=True)
class Observed:
    """The Gram matrix and rounds of the members at `fitted` in the pool, on the new task."""

    fitted: list[int]
    gram: np.ndarray
    rounds: np.ndarray


@dataclass(frozen=True)
class Outline:
    """What is known before any fit. Row 0 is the new task; the past ones and fits follow."""

    shapes: Shape  # of arrays
    sizes: np.ndarray
    traits: np.ndarray
    is_related: np.ndarray
    past: slice  # the rows of the tasks without gaps

    @classmethod
    def of(cls, past_results: PastResults, shape: Shape, profile: Mapping[str, float]) -> Outline:
        parts, past = past_results.parts, slice(1, 1 + len(past_results.tasks))
        tasks = [task for part in parts for task in part.tasks]
        shapes = Shape(*np.vstack([shape, *(part.shapes for part in parts)]).T)
        width = np.maximum(shapes.numbers + shapes.categories, 1)
        rows = np.minimum(shapes.rows, past_results.shapes[:, 0].max())
        sizes = [np.log(rows), np.log(width), np.log(shapes.classes), shapes.categories / width]
        profiles = [profile, *(task.profile for task in tasks)]

        def values(name: str) -> np.ndarray:
            return np.array([each.get(name, np.nan) for each in profiles])

        with np.errstate(all="ignore"):
            ratios = [values(a) / values(b) for a, b in _TRAIT_RATIOS]
        traits = np.column_stack(
            [*map(values, TRAITS if shape.classes > 1 else AMOUNT_TRAITS), *ratios]
        )
        return cls(
            shapes,
            _unit(np.column_stack(sizes), past),
            _unit(percentiles(traits, traits[past]), past),
            np.array([True, *(task.task_id in past_results.relatives for task in tasks)]),
            past,
        )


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
        self.distances = apart[0, 1:]  # from the past tasks, and then the fits
        kernel = np.exp(-apart / _BANDWIDTH) + 1 + _LINEAR_PART * points @ points.T
        related = np.ix_(outline.is_related, outline.is_related)
        kernel[related] += _RELATIVES_PART * np.exp(-apart[related] / _RELATIVES_BANDWIDTH)
        past, others = outline.past, np.r_[0, outline.past.stop : len(kernel)]
        self._factor = cho_factor(kernel[past, past] + _NOISE * np.eye(len(past_results.tasks)))
        weights = cho_solve(self._factor, kernel[past, others]).T
        self.task_weights, self._weights_for_fits = weights[0], weights[1:]
        nearness = np.exp(apart[0, past].min() - apart[0, past])
        self.likelihoods = nearness / nearness.sum()
        if past_results.fits:
            unexplained = kernel[np.ix_(others, others)] - weights @ kernel[past, others]
            self._fit_weights = _weights_by_member(unexplained, past_results.fits.measured.T)

    def outcomes(self, past: np.ndarray) -> np.ndarray:
        """Values that the new task may have, one row for each of `likelihoods`.

        Each is the prediction plus the error that the same prediction made on a past task.
        """
        return self.task_weights @ past + _NOISE * cho_solve(self._factor, past, check_finite=False)

    def correction(self, past: np.ndarray, of_fits: np.ndarray) -> np.ndarray:
        """For each member, what the fits that measured it add to the prediction from `past`."""
        surprises = np.nan_to_num(of_fits - self._weights_for_fits @ past)
        return np.vecdot(self._fit_weights, surprises.T)


def _weights_by_member(kernel: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """(members, fits): a Gaussian process for each member, over the fits that have it."""
    between = kernel[1:, 1:] * measured[:, :, None] * measured[:, None, :]
    towards = (kernel[0, 1:] * measured)[..., None]
    return np.linalg.solve(between + _NOISE * np.eye(len(kernel) - 1), towards)[..., 0]


def _described_by_members(
    past_results: PastResults, outline: Outline, observed: Observed
) -> tuple[list[np.ndarray], np.ndarray]:
    """Weighted groups of features, and the clues to cost among them."""
    shapes = outline.shapes
    parts, past = past_results.parts, outline.past
    past_grams = (among(part.selection_gram, observed.fitted) for part in parts)
    grams = np.concatenate([observed.gram[None], *past_grams])
    weights = spread_weights(grams, shapes.held_rows * shapes.folds)
    overlap = np.matvec(grams, weights)
    joint = np.vecdot(overlap, weights)[:, None]
    own = np.diagonal(grams, axis1=1, axis2=2)
    learnable = log_brier(joint[:, 0]) - log_brier(shapes.baseline)
    ease = np.log(0.1 - np.minimum(learnable, 0))
    averaging_gain = np.log(log_brier(own.mean(axis=1)) - log_brier(grams.mean(axis=(1, 2))) + 0.01)
    behind = np.log(np.maximum(log_brier(own) - log_brier(joint), 0) + 0.02)
    unlike = np.log(np.maximum(joint - 2 * overlap + own, 0) / (joint + BRIER_FLOOR) + 0.02)
    rounds = np.vstack([observed.rounds, *(part.rounds[:, observed.fitted] for part in parts)])
    rounds = np.log1p(rounds[:, rounds.any(axis=0)])
    features = [
        0.7 * _unit(np.column_stack([ease, averaging_gain]), past),
        1.4 * _unit(behind, past),
        _unit(unlike, past),
        0.5 * _unit(rounds, past),
    ]
    return features, np.column_stack([learnable, ease, 0.7 * rounds])


def _unit(features: np.ndarray, past_rows: slice) -> np.ndarray:
    """Standardised over the past tasks, so that the columns together have a variance of 1."""
    past = features[past_rows]
    scale = (past.std(axis=0) + 1e-3) * np.sqrt(features.shape[1])
    return np.clip((features - past.mean(axis=0)) / scale, -5, 5)
