"""Fusion methods that count the members' labels or ranks (Kuncheva 2004, chapter 4)."""

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from metacleo.ensembles.fusion.base import Fusion, break_ties, from_logs, tally


class MajorityVote(Fusion):
    """The class with the most votes."""

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        votes = tally(probabilities.argmax(axis=2), probabilities.shape[2])
        return break_ties(votes, probabilities)


class WeightedVoting(Fusion):
    """Each member's vote is worth its accuracy."""

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._accuracy = (probabilities.argmax(axis=2) == y) @ weights / len(y)

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        votes = tally(probabilities.argmax(axis=2), probabilities.shape[2], self._accuracy[:, None])
        return break_ties(votes, probabilities)


class BordaCount(Fusion):
    """Each member gives a class a point for every class that it finds less likely."""

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        points = np.zeros(probabilities.shape[1:])
        for member in probabilities:
            points += rankdata(member, axis=1) - 1
        return break_ties(points, probabilities)


class NaiveBayes(Fusion):
    """Treats the members' labels as independent evidence, read off their confusion matrices."""

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        classes = probabilities.shape[2]
        self._sizes = np.bincount(y, weights, classes)
        cells = probabilities.argmax(axis=2) * classes + y
        counts = tally(cells.T, classes**2, weights[:, None]).reshape(-1, classes, classes)
        self._evidence = np.log((counts + 1 / classes) / (self._sizes + 1))  # member, vote, truth

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        present = self._sizes > 0
        logs = np.log(np.where(present, self._sizes, 1))
        for evidence, votes in zip(self._evidence, probabilities.argmax(axis=2), strict=True):
            logs = logs + evidence[votes]
        return from_logs(logs, present)


class BehaviourKnowledgeSpace(Fusion):
    """The commonest class among the rows on which the members voted in just the same way.

    A pattern of votes that was never seen falls back on the majority vote.
    """

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._patterns, cell = np.unique(
            _patterns(probabilities.argmax(axis=2)), return_inverse=True
        )
        shape = (len(self._patterns), probabilities.shape[2])
        self._counts = csr_array((weights, (cell, y)), shape=shape)

    def _supports(self, probabilities: np.ndarray) -> np.ndarray:
        votes = probabilities.argmax(axis=2)
        patterns = _patterns(votes)
        cell = np.searchsorted(self._patterns, patterns).clip(max=len(self._patterns) - 1)
        supports = self._counts[cell].toarray()
        unseen = (self._patterns[cell] != patterns) | ~supports.any(axis=1)
        supports[unseen] = tally(votes[:, unseen], probabilities.shape[2])
        return break_ties(supports, probabilities)


def _patterns(votes: np.ndarray) -> np.ndarray:
    """One sortable value per row, so that only the patterns that occur take any room."""
    by_row = np.ascontiguousarray(votes.T, dtype="<u2")
    return by_row.view(f"S{2 * len(votes)}").ravel()
