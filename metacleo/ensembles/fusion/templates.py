"""Fusion methods that compare a row's probabilities with each class's typical ones.

Decision templates and Dempster-Shafer combination follow Kuncheva, Bezdek and Duin (2001).
"""

import numpy as np

from metacleo.ensembles.fusion.base import Fusion, class_averager, from_logs
from metacleo.graph.operations import Array, Operations

_LEAST_DEVIATION = 1e-5
_LEAST_SPREAD = 1e-3


class _Templates(Fusion):
    """Keeps what each member says, on average, about the rows of each class."""

    trained = True

    def _fit(self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        average = class_averager(y, weights, probabilities.shape[2])
        self._shares = np.bincount(y, weights, probabilities.shape[2]) / len(y)
        # Both are indexed by member, true class and the class that a probability is for.
        self._templates = np.stack([average @ member for member in probabilities])
        squares = [average @ np.square(member, dtype=np.float64) for member in probabilities]
        self._variances = np.maximum(np.stack(squares) - self._templates**2, 0)


class DecisionTemplates(_Templates):
    """The class whose template is nearest."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        closeness = -np.square(self._templates).sum(axis=(0, 2))
        for member, templates in zip(probabilities, self._templates, strict=True):
            closeness = closeness + member @ (2 * templates.T)
        # In units of the scatter around the templates, supports read as probabilities.
        spread = max(self._variances.sum(axis=(0, 2)) @ self._shares, _LEAST_SPREAD)
        return from_logs(xp, closeness / spread, self._shares > 0)


class DempsterShafer(_Templates):
    """Multiplies the members' beliefs in each class, which grow with nearness to its template."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        logs = 0.0
        for member, templates in zip(probabilities, self._templates, strict=True):
            squared = member @ (-2 * templates.T) + np.square(templates).sum(axis=1)
            squared += xp.square(member.astype(np.float64)).sum(axis=1, keepdims=True)
            near = 1 / (1 + xp.sqrt(xp.abs(squared)))
            near /= near.sum(axis=1, keepdims=True)
            far = 1 - near
            this_alone = near * (far.prod(axis=1, keepdims=True) / far)
            logs += xp.log(this_alone / (far + this_alone))
        return from_logs(xp, logs, self._shares > 0)


class MaximumLikelihood(_Templates):
    """The class under which the probabilities are likeliest, each an independent normal."""

    def forward(self, xp: Operations, probabilities: Array) -> Array:
        precisions = 1 / np.maximum(self._variances, _LEAST_DEVIATION**2)
        scaled_means = self._templates * precisions
        logs = (np.log(precisions) - self._templates * scaled_means).sum(axis=(0, 2))
        for member, precision, scaled_mean in zip(
            probabilities, precisions, scaled_means, strict=True
        ):
            squares = xp.square(member.astype(np.float64))
            logs = logs + member @ (2 * scaled_mean.T) - squares @ precision.T
        return from_logs(xp, logs / 2, self._shares > 0)
