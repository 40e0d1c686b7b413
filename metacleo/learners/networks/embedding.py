"""Periodic embeddings (Gorishniy et al. 2022): each number becomes a few learned curves of itself.

They let a network follow steps and kinks in one column, which is what trees are good at.
"""

from dataclasses import dataclass

import numpy as np

from metacleo.graph.operations import Array, Operations
from metacleo.learners.networks.adam import Adam

_WAVES, _CURVES = 12, 3  # for each column
_MOST_COLUMNS = 48
_RATE = 0.5  # of the network's


@dataclass
class Embedding:
    columns: np.ndarray
    values: (
        np.ndarray
    )  # for each column and wave its frequency, its phase and its part in each curve

    @classmethod
    def of(cls, X: np.ndarray, frequency: float, rng: np.random.Generator) -> Embedding:
        """For the first columns that have more than a few values."""
        kinds = (np.diff(np.sort(X[:500], axis=0), axis=0) > 0).sum(axis=0)
        columns = np.flatnonzero(kinds >= 3)[:_MOST_COLUMNS]
        values = rng.standard_normal((2 + _CURVES, len(columns), _WAVES), np.float32)
        values[0] *= frequency / (X[:2000, columns].std(axis=0)[:, None] + 0.1)
        values[1] *= np.pi
        values[2:] /= np.sqrt(_WAVES)
        return cls(columns, values)

    @property
    def width(self) -> int:
        return len(self.columns) * _CURVES

    def forward(self, xp: Operations, X: Array) -> Array:
        numbers = xp.take(X, self.columns, axis=1)[:, :, None]
        waves = xp.sin((numbers * self.values[0] + self.values[1]).astype(np.float32))
        blocks = np.einsum(
            "ecw,cd->cwde", self.values[2:], np.eye(len(self.columns), dtype=X.dtype)
        )
        return waves.reshape(len(X), -1).astype(X.dtype) @ blocks.reshape(-1, self.width)


class EmbeddingTrainer:
    def __init__(self, embedding: Embedding, learning_rate: float) -> None:
        self._embedding, values = embedding, embedding.values
        rates = np.full_like(values, _RATE * learning_rate)
        rates[0] *= 1 + np.abs(values[0]).mean()
        self.adam = Adam(values, rates, 1.0)

    def forward(self, X: np.ndarray) -> np.ndarray:
        values = self._embedding.values
        self._numbers = np.ascontiguousarray(X[:, self._embedding.columns].T)[:, None, :]
        self._angles = self._numbers * values[0][:, :, None]  # columns, waves, rows
        self._angles += values[1][:, :, None]
        self._waves = np.sin(self._angles)
        return (values[2:].transpose(1, 0, 2) @ self._waves).reshape(-1, len(X)).T

    def step(self, errors: np.ndarray) -> None:
        """`errors` are the loss's gradients by the last `forward`, one row for each curve."""
        values, gradient = self._embedding.values, self.adam.gradient
        errors = errors.reshape(len(self._waves), _CURVES, -1)
        gradient[2:] = (errors @ self._waves.mT).transpose(1, 0, 2)
        by_angle = np.cos(self._angles, out=self._angles)
        by_angle *= values[2:].transpose(1, 2, 0) @ errors
        gradient[0] = (by_angle @ self._numbers.mT)[:, :, 0]
        gradient[1] = by_angle @ np.ones(errors.shape[2], np.float32)
        self.adam.step()
