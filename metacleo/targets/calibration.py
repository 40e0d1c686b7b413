"""Calibration: of rough probabilities or votes, and of predicted amounts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

from metacleo.graph.operations import NUMPY, Array, Operations

_UNCHANGED = np.array([1.0, 0.0, 0.0])
_PSEUDO_ERRORS = 1.0
_MOST_CELLS = 60_000
_SHARPNESS = (0.05, 1.25)  # the range of the inverse temperature
_SLOPE_VARIANCE = 0.04  # of the prior


@dataclass(frozen=True)
class Calibration:
    """A softmax of three terms: the log probability, a smoothed log of it, and the log prior.

    Three parameters cannot overfit. The first two are never negative, so a model that is worse
    than chance on the validation rows cannot be inverted into a good score.
    """

    factors: np.ndarray
    log_shares: np.ndarray

    @classmethod
    def fit(cls, shares: np.ndarray, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """With a prior in proportion to `shares`. A small sample's own would leak its labels."""
        log_shares = np.log(shares)
        log_shares -= log_shares.mean()
        if not len(y):
            return cls(_UNCHANGED, log_shares)
        sample = slice(None, None, 1 + rough.size // _MOST_CELLS)
        y, weights = y[sample], weights[sample]
        terms = np.empty((3, rough.shape[1], len(y)))
        for term, values in zip(terms, _terms(NUMPY, rough[sample], log_shares), strict=True):
            term.T[:] = values
        weights, rows = weights / weights.sum(), np.arange(len(y))
        # As in Platt's method, labels are smoothed, so that no errors does not mean certainty.
        smoothing = min(0.5, _PSEUDO_ERRORS / len(rough))
        observed = ((1 - smoothing) * terms[:, y, rows] + smoothing * terms.mean(axis=1)) @ weights
        flat = terms.reshape(3, -1)

        def loss(factors: np.ndarray) -> tuple[float, np.ndarray]:
            scores = (factors @ flat).reshape(terms.shape[1:])
            top = scores.max(axis=0)
            powers = np.exp(scores - top)
            totals = powers.sum(axis=0)
            pull = (factors - _UNCHANGED) / len(y)
            value = weights @ (np.log(totals) + top) - factors @ observed
            slope = flat @ (powers * (weights / totals)).ravel() - observed
            return value + pull @ (factors - _UNCHANGED) / 2, slope + pull

        bounds = [(0.02, None), (0, None), (None, None)]
        found = minimize(loss, _UNCHANGED, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5)
        return cls(found.x, log_shares)

    def tempered(self, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """With its temperature fitted to these rows. The prior stays, whatever their shares."""
        sample = slice(None, None, 1 + rough.size // _MOST_CELLS)
        y, weights = y[sample], weights[sample]
        lifts = np.log(self(rough[sample]) + 1e-300) - self.log_shares
        right = np.average(lifts[np.arange(len(y)), y], weights=weights)

        def loss(sharpness: float) -> float:
            totals = logsumexp(sharpness * lifts + self.log_shares, axis=1)
            return (
                np.average(totals, weights=weights)
                - sharpness * right
                + (sharpness - 1) ** 2 / len(y)
            )

        sharpness = minimize_scalar(loss, bounds=_SHARPNESS, options={"xatol": 0.005}).x
        return type(self)(sharpness * self.factors + [0, 0, 1 - sharpness], self.log_shares)

    def __call__(self, rough: np.ndarray) -> np.ndarray:
        # With classes before rows in memory, numpy's sums over a few classes are far quicker.
        return np.ascontiguousarray(self.forward(NUMPY, np.asfortranarray(rough)))

    def forward(self, xp: Operations, rough: Array) -> Array:
        terms = _terms(xp, rough, self.log_shares)
        first, second, third = (term * f for f, term in zip(self.factors, terms, strict=True))
        return xp.softmax(first + second + third)


def _terms(xp: Operations, rough: Array, log_shares: np.ndarray) -> tuple[Array, ...]:
    return xp.log(rough + 1e-6), xp.log(rough + 0.03), log_shares


@dataclass(frozen=True)
class LinearCalibration:
    """Takes the bias out of predicted amounts. Its slope is never negative."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        if len(y) < 2:
            return cls()
        shares, predicted = weights / weights.sum(), rough[:, 0].astype(np.float64)
        mean, predicted_mean, lowest = shares @ y, shares @ predicted, y.min()
        # A model of the logarithm is too low by a factor (Duan's smearing), the slope's prior.
        slope = float(np.clip((mean - lowest) / max(predicted_mean - lowest, 1e-9), 1, 3))
        centred = predicted - predicted_mean
        if (variance := shares @ np.square(centred)) > 1e-12:
            # A few huge values make the least-squares slope unsure, and then it counts less.
            influences = shares * centred * (y - mean - slope * centred) / variance
            shrinkage = _SLOPE_VARIANCE / (_SLOPE_VARIANCE + influences @ influences)
            slope = max(0.0, slope + float(shrinkage * influences.sum()))
        return cls(slope, float(mean - slope * predicted_mean))

    def tempered(self, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """Unchanged, since the level of some later rows says little about the rows after them."""
        return self

    def __call__(self, rough: np.ndarray) -> np.ndarray:
        return self.forward(NUMPY, rough)

    def forward(self, xp: Operations, rough: Array) -> Array:
        return rough.astype(np.float64) * self.slope + self.intercept
