"""Turns rough probabilities or votes into probabilities that mean what they say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

from metacleo.graph.operations import NUMPY, Array, Operations

_UNCHANGED = np.array([1.0, 0.0, 0.0])
_IMAGINED_ERRORS = 1.0
_MOST_CELLS = 60_000
_TRUST = (0.05, 1.25)


@dataclass(frozen=True)
class Calibration:
    """A softmax of three terms: the log probability, a log that spares zeros, and the log prior.

    Three parameters cannot overfit, and as the first two are never negative, chance patterns
    in the validation rows cannot be turned upside down into skill.
    """

    factors: np.ndarray
    log_shares: np.ndarray

    @classmethod
    def fit(cls, shares: np.ndarray, rough: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """With a prior in proportion to `shares`. Few rows' own shares would tell their labels."""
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
        # As in Platt's method, a few imagined errors keep a flawless record from meaning certainty.
        doubt = min(0.5, _IMAGINED_ERRORS / len(rough))
        observed = ((1 - doubt) * terms[:, y, rows] + doubt * terms.mean(axis=1)) @ weights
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
        """As sure as these rows allow. It keeps its prior, whatever their class shares are."""
        sample = slice(None, None, 1 + rough.size // _MOST_CELLS)
        y, weights = y[sample], weights[sample]
        lifts = np.log(self(rough[sample]) + 1e-300) - self.log_shares
        right = np.average(lifts[np.arange(len(y)), y], weights=weights)

        def loss(trust: float) -> float:
            totals = logsumexp(trust * lifts + self.log_shares, axis=1)
            return np.average(totals, weights=weights) - trust * right + (trust - 1) ** 2 / len(y)

        trust = minimize_scalar(loss, bounds=_TRUST, options={"xatol": 0.005}).x
        return type(self)(trust * self.factors + [0, 0, 1 - trust], self.log_shares)

    def __call__(self, rough: np.ndarray) -> np.ndarray:
        # With classes before rows in memory, numpy's sums over a few classes are far quicker.
        return np.ascontiguousarray(self.forward(NUMPY, np.asfortranarray(rough)))

    def forward(self, xp: Operations, rough: Array) -> Array:
        terms = _terms(xp, rough, self.log_shares)
        first, second, third = (term * f for f, term in zip(self.factors, terms, strict=True))
        return xp.softmax(first + second + third)


def _terms(xp: Operations, rough: Array, log_shares: np.ndarray) -> tuple[Array, ...]:
    return xp.log(rough + 1e-6), xp.log(rough + 0.03), log_shares
