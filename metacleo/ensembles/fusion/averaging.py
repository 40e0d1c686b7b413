"""Fusion methods whose answer is a mixture of the members' own."""

import numpy as np

from metacleo.ensembles.fusion.base import Fusion
from metacleo.ensembles.gram import greedy_weights, residual_gram, spread_weights


class SimpleAverage(Fusion):
    """The mean of the members' probabilities."""

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.mean(axis=0, dtype=np.float64)


class GreedyWeights(Fusion):
    """The weighted mean that forward selection finds to have the lowest Brier score."""

    trained = True
    weights: np.ndarray  # one per member, summing to 1

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.weights = greedy_weights(residual_gram(probabilities, y, weights))

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        return np.einsum("m,mrc->rc", self.weights, probabilities)


class SpreadWeights(GreedyWeights):
    """Greedy weights that do not trust a few hundred rows to single out one member."""

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.weights = spread_weights(residual_gram(probabilities, y, weights), len(y))


class CosineSimilarity(Fusion):
    """For each row, the answer of the member most like all the others."""

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        lengths = np.sqrt(np.einsum("mrc,mrc->mr", probabilities, probabilities, dtype=np.float64))
        consensus = np.einsum("mrc,mr->rc", probabilities, 1 / lengths)
        likeness = np.einsum("mrc,rc->mr", probabilities, consensus) / lengths
        # Two members always tie. Rounded, the first wins, whatever the arithmetic's noise.
        chosen = likeness.round(9).argmax(axis=0)
        return probabilities[chosen, np.arange(len(chosen))]
