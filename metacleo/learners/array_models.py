"""scikit-learn's linear, generative and neighbour models, as arrays and a `forward`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from metacleo.graph.operations import Array, Operations


@dataclass
class Linear:
    weights: np.ndarray  # columns x classes, or one per column for the second of two classes
    intercepts: np.ndarray
    binarises_at: float | None = None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        weights = estimator.coef_.T.astype(np.float64)
        return cls(weights[:, 0] if weights.shape[1] == 1 else weights, estimator.intercept_)

    @classmethod
    def of_multinomial(cls, bayes: Any) -> Self:
        return cls(bayes.feature_log_prob_.T.astype(np.float64), bayes.class_log_prior_)

    @classmethod
    def of_bernoulli(cls, bayes: Any) -> Self:
        present = bayes.feature_log_prob_.T.astype(np.float64)
        absent = np.log1p(-np.exp(present))
        return cls(present - absent, bayes.class_log_prior_ + absent.sum(axis=0), bayes.binarize)

    def forward(self, xp: Operations, X: Array) -> Array:
        rows = X if self.binarises_at is None else self.binarises_at < X
        # Double precision, so that a row's result does not depend on its batch.
        return xp.softmax(rows.astype(np.float64) @ self.weights + self.intercepts)


@dataclass
class GaussianBayes:
    means: np.ndarray  # columns x classes, as are the precisions
    precisions: np.ndarray
    log_shares: np.ndarray

    @classmethod
    def of(cls, bayes: Any) -> Self:
        variances = bayes.var_.T.astype(np.float64)
        return cls(bayes.theta_.T.astype(np.float64), 1 / variances, np.log(bayes.class_prior_))

    def forward(self, xp: Operations, X: Array) -> Array:
        X, pulls = X.astype(np.float64), self.means * self.precisions
        levels = self.log_shares + (np.log(self.precisions) - self.means * pulls).sum(axis=0) / 2
        return xp.softmax(X @ pulls - (X * X) @ (self.precisions / 2) + levels)


@dataclass
class Quadratic:
    means: np.ndarray
    whitenings: list[np.ndarray]  # for each class
    levels: np.ndarray

    @classmethod
    def of(cls, qda: Any) -> Self:
        whitenings = [r * s**-0.5 for r, s in zip(qda.rotations_, qda.scalings_, strict=True)]
        volumes = np.array([np.log(scalings).sum() for scalings in qda.scalings_])
        return cls(qda.means_, whitenings, np.log(qda.priors_) - volumes / 2)

    def forward(self, xp: Operations, X: Array) -> Array:
        X = X.astype(np.float64)
        squares = [
            xp.square((X - mean) @ whitening).sum(axis=1, keepdims=True)
            for mean, whitening in zip(self.means, self.whitenings, strict=True)
        ]
        return xp.softmax(self.levels - xp.hstack(squares) / 2)


@dataclass
class Neighbors:
    points: np.ndarray
    y: np.ndarray
    count: int
    by_distance: bool

    def forward(self, xp: Operations, X: Array) -> Array:
        halves = np.square(self.points).sum(axis=1) / 2
        classes = np.eye(self.y.max() + 1)

        def votes(rows: Array) -> Array:
            closeness = rows @ self.points.T - halves
            nearest = xp.top_k(closeness, self.count)
            labels = xp.lookup(classes, xp.lookup(self.y, nearest))
            if not self.by_distance:
                return labels.sum(axis=1)
            lengths = xp.square(rows).sum(axis=1, keepdims=True)
            squares = lengths - 2 * xp.take_along_axis(closeness, nearest, axis=1)
            return (labels / xp.sqrt(xp.maximum(squares, 1e-24))[:, :, None]).sum(axis=1)

        totals = xp.by_blocks(votes, X.astype(np.float64), len(self.points))
        return totals / totals.sum(axis=1, keepdims=True)
