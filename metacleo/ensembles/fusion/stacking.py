"""Stacking with few enough parameters to be safe on small tables and many classes."""

import numpy as np
from scipy.optimize import minimize

from metacleo.ensembles.fusion.averaging import SpreadWeights
from metacleo.ensembles.fusion.base import Fusion, at_most
from metacleo.graph.operations import NUMPY, Array, Operations

_MOST_VALUES = 4_000_000
_FEWEST_ROWS = 1_000
_CLASS_PENALTY = 20.0


class LogisticStacking(Fusion):
    """A logistic regression on the members' log probabilities.

    It has one non-negative slope per member and one intercept per class. Both are shrunk towards
    the members' geometric mean, which is therefore its answer on few rows.
    """

    trained = True
    _member_penalty = 10.0
    _least_slope: float | None = 0.0

    def _prior_slopes(
        self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return np.full(len(probabilities), 1 / len(probabilities))

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        members, _, classes = probabilities.shape
        prior = np.r_[self._prior_slopes(probabilities, y, weights), np.zeros(classes)]
        rows = at_most(max(_FEWEST_ROWS, _MOST_VALUES // (members * classes)), weights)
        # With classes before rows, the sums over a few classes run along whole vectors.
        logs = _logs(
            NUMPY, np.ascontiguousarray(probabilities[:, rows].transpose(0, 2, 1)), classes
        )
        logs = logs.reshape(members, -1)
        truth, weights = (y[rows], np.arange(len(rows))), weights[rows]
        penalty = np.repeat([self._member_penalty, _CLASS_PENALTY], [members, classes])

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            scores = (parameters[:members] @ logs).reshape(classes, -1) + parameters[members:, None]
            scores -= scores.max(axis=0)
            errors = np.exp(scores)
            totals = errors.sum(axis=0)
            errors *= weights / totals
            errors[truth] -= weights
            pull = penalty * (parameters - prior)
            value = weights @ (np.log(totals) - scores[truth]) + pull @ (parameters - prior) / 2
            slope = np.concatenate([logs @ errors.ravel(), errors.sum(axis=1)]) + pull
            return value / len(rows), slope / len(rows)

        bounds = [(self._least_slope, None)] * members + [(None, None)] * classes
        stop = {"maxiter": 40, "ftol": 1e-6}
        found = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=stop).x
        self._slopes, self._intercepts = found[:members], found[members:]

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        scores = self._intercepts
        for member, slope in zip(probabilities, self._slopes, strict=True):
            scores = _logs(xp, member, len(self._intercepts)) * slope + scores
        return xp.softmax(scores)


class SignedStacking(LogisticStacking):
    """Its slopes start from the spread weights and may be negative, which takes many rows.

    It can then subtract a weak member, and with it the errors that the better ones share with it.
    """

    _member_penalty = 60.0
    _least_slope = None

    @property
    def slopes(self) -> np.ndarray:
        return self._slopes

    def _prior_slopes(
        self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return SpreadWeights().fit(probabilities, y, weights).weights


def _logs(xp: Operations, probabilities: Array, classes: int) -> Array:
    # The floor keeps one member that says "impossible" from overruling all the others.
    return xp.log((probabilities + 0.01 / classes).astype(np.float64))
