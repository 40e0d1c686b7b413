"""Fusion methods that count the members' labels or ranks (Kuncheva 2004, chapter 4)."""

from functools import reduce
from operator import add
from typing import Any

import numpy as np

from metacleo.ensembles.fusion.base import Fusion, break_ties, from_logs, tally, votes_of
from metacleo.graph.operations import NUMPY, Array, Operations


class MajorityVote(Fusion):
    """The class with the most votes."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        votes = tally(votes_of(xp, probabilities), probabilities.shape[2])
        return break_ties(votes, probabilities)


class WeightedVoting(Fusion):
    """Each member's vote is worth its accuracy."""

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._accuracy = (probabilities.argmax(axis=2) == y) @ weights / len(y)

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        votes = tally(votes_of(xp, probabilities), probabilities.shape[2], self._accuracy[None])
        return break_ties(votes, probabilities)


class BordaCount(Fusion):
    """Each member gives a class a point for every class that it finds less likely."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        return break_ties(reduce(add, map(xp.ranks, probabilities)), probabilities)


class NaiveBayes(Fusion):
    """Treats the members' labels as independent evidence, read off their confusion matrices."""

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        classes = probabilities.shape[2]
        self._sizes = np.bincount(y, weights, classes)
        cells = probabilities.argmax(axis=2) * classes + y
        counts = np.reshape(
            [np.bincount(c, weights, classes**2) for c in cells], (-1, classes, classes)
        )
        self._evidence = np.log((counts + 1 / classes) / (self._sizes + 1))  # member, vote, truth

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        present = self._sizes > 0
        logs = np.log(np.where(present, self._sizes, 1))
        for evidence, member in zip(self._evidence, probabilities, strict=True):
            logs = xp.lookup(evidence, member.argmax(axis=1)) + logs
        return from_logs(xp, logs, present)


class BehaviourKnowledgeSpace(Fusion):
    """The commonest class among the rows on which the members voted in just the same way.

    A pattern of votes that was never seen falls back on the majority vote.
    """

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        keys = pattern_keys(votes_of(NUMPY, probabilities))[weights > 0]
        self._keys, cell = np.unique(keys, return_inverse=True)
        self._counts = np.zeros((len(self._keys), probabilities.shape[2]))
        np.add.at(self._counts, (cell, y[weights > 0]), weights[weights > 0])

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        votes = votes_of(xp, probabilities)
        keys = pattern_keys(votes)
        cell = xp.last_at_most(self._keys, keys)
        is_known = (xp.lookup(self._keys, cell) == keys)[:, None]
        majority = tally(votes, probabilities.shape[2])
        return break_ties(
            xp.where(is_known, xp.lookup(self._counts, cell), majority), probabilities
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_keys" not in state and state:
            from metacleo.migrations.predictors import hashed_patterns

            state = hashed_patterns(state)
        self.__dict__.update(state)


def pattern_keys(votes: Array) -> Array:
    """A hash of each row of votes, so that only the patterns that occur take any room."""
    return (votes * np.random.default_rng(0).integers(2**44, size=votes.shape[1])).sum(axis=1)
