"""Predicts what each further member would add, from what the members fitted so far reveal.

Every past task can say what the same members scored there, and what each other member then
added. Tasks on which they scored alike are the ones to learn from.
"""

from dataclasses import dataclass

import numpy as np

from metacleo.ensembles.gram import brier_of, greedy_weights
from metacleo.learners.kernels import squared_distances
from metacleo.metalearning.experience import Experience, log_brier
from metacleo.training.shape import Shape

_GAIN_RANGE = (-0.05, 0.25)  # so that no one past task decides
_RIDGE = 1.0
_BANDWIDTH = 1.5


@dataclass(frozen=True)
class Observed:
    """What is known of the new task: the Gram matrix and rounds of the members at `fitted`."""

    shape: Shape
    fitted: list[int]
    gram: np.ndarray
    rounds: np.ndarray


def _among(grams: np.ndarray, members: list[int]) -> np.ndarray:
    return grams[:, np.array(members)[:, None], members].astype(np.float64)


def past_gains(experience: Experience, members: list[int]) -> np.ndarray:
    """(tasks, pool): the fall in log Brier score on held-out rows from mixing each member in."""
    weights = greedy_weights(_among(experience.selection_gram, members))

    def line(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Brier score at a share s of the new member is now - 2 s slope + s^2 curve."""
        overlap = np.einsum("tm,tmp->tp", weights, grams[:, members])
        now = np.vecdot(overlap[:, members], weights)[:, None]
        return now, now - overlap, now - 2 * overlap + np.diagonal(grams, axis1=1, axis2=2)

    _, slope, curve = line(experience.selection_gram)
    share = np.clip(slope / np.maximum(curve, 1e-9), 0, 1)
    now, slope, curve = line(experience.scoring_gram)
    return np.clip(
        log_brier(now) - log_brier(now - share * (2 * slope - share * curve)), *_GAIN_RANGE
    )


class Analogy:
    """The new task beside the past ones, all described by the same fitted members."""

    def __init__(self, experience: Experience, observed: Observed) -> None:
        shapes = Shape(*np.vstack([observed.shape, experience.shapes]).T)
        grams = np.concatenate(
            [observed.gram[None], _among(experience.selection_gram, observed.fitted)]
        )
        joint = log_brier(brier_of(greedy_weights(grams), grams))
        own = np.diagonal(grams, axis1=1, axis2=2)
        learnable = joint - log_brier(shapes.baseline)
        rounds = np.vstack([observed.rounds, experience.rounds[:, observed.fitted]])
        # These also foretell how long other iterative members will train.
        self.clues = np.column_stack([learnable, np.log1p(rounds[:, rounds.any(axis=0)])[:, :4]])
        behind = np.log(np.maximum(log_brier(own) - joint[:, None], 0) + 0.02)
        # How much plain averaging gains, which tells how unlike the members' errors are.
        spread = np.log(log_brier(own.mean(axis=1)) - log_brier(grams.mean(axis=(1, 2))) + 0.01)
        width = shapes.numbers + shapes.categories
        sizes = [
            np.log(np.minimum(shapes.rows, np.max(experience.shapes[:, 0]))),
            np.log(width),
            np.log(shapes.classes),
            shapes.categories / width,
        ]
        features = np.hstack(
            [
                _standardised(np.column_stack(sizes)) / 2,
                _standardised(np.column_stack([np.log(0.1 - np.minimum(learnable, 0)), spread]))
                / 2,
                _standardised(behind) * np.sqrt(2 / behind.shape[1]),
            ]
        )
        kernel = np.exp(-np.sqrt(squared_distances(features, features)) / (2 * _BANDWIDTH)) + 1
        past = kernel[1:, 1:] + _RIDGE * np.eye(len(kernel) - 1)
        self.task_weights = np.linalg.solve(past, kernel[0, 1:])


def _standardised(features: np.ndarray) -> np.ndarray:
    return (features - features[1:].mean(axis=0)) / (features[1:].std(axis=0) + 1e-6)
