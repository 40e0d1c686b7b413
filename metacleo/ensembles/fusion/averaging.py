"""Fusion methods whose answer is a mixture of the members' own."""

from functools import reduce
from operator import add

import numpy as np

from metacleo.ensembles.fusion.base import Fusion
from metacleo.ensembles.gram import greedy_weights, residual_gram, spread_weights
from metacleo.graph.operations import Array, Operations
from metacleo.learners.definition import BOTH_TASKS
from metacleo.targets.scores import are_amounts

_AMOUNT_LEVEL = 2.0  # the best member's squared error is scaled to this Brier score


class SimpleAverage(Fusion):
    """The mean of the members' answers."""

    tasks = BOTH_TASKS

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        return probabilities.mean(axis=0, dtype=np.float64)


class GreedyWeights(Fusion):
    """The weighted mean that forward selection finds to have the lowest Brier score."""

    trained, tasks = True, BOTH_TASKS
    weights: np.ndarray  # one per member, summing to 1

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.weights = greedy_weights(residual_gram(probabilities, y, weights))

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        return reduce(add, (p * w for w, p in zip(self.weights, probabilities, strict=True)))


class SpreadWeights(GreedyWeights):
    """Greedy weights that do not trust a few hundred rows to single out one member."""

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        gram = residual_gram(probabilities, y, weights)
        if are_amounts(y):  # the spread must not depend on the error's unit
            gram *= _AMOUNT_LEVEL / max(gram.diagonal().min(), 1e-300)
        self.weights = spread_weights(gram, len(y))


class CosineSimilarity(Fusion):
    """For each row, the answer of the member most like all the others."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        probabilities = probabilities.astype(np.float64)
        units = probabilities / xp.sqrt(xp.square(probabilities).sum(axis=2, keepdims=True))
        likeness = (units * units.sum(axis=0)).sum(axis=2)
        # Two members always tie. Rounded, the first wins, whatever the arithmetic's noise.
        chosen = xp.rint(likeness * 1e9).argmax(axis=0)
        is_chosen = chosen == np.arange(len(probabilities))[:, None]
        return (probabilities * is_chosen[:, :, None]).sum(axis=0)
