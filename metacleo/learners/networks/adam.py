"""AdamW on one flat array of parameters, with a running average of them. With `axes`, SOAP."""

from collections.abc import Sequence

import numpy as np

from metacleo.learners.networks.soap import GradientAxes


class Adam:
    def __init__(
        self, values: np.ndarray, rates: np.ndarray, decay: float, axes: Sequence[GradientAxes] = ()
    ) -> None:
        self._axes = axes
        self._values, self._rates, self._decay = values, rates, decay
        self.gradient = np.zeros_like(values)  # the caller fills it before each step
        self.average = values.copy()
        self._momentum, self._variance = np.zeros_like(values), np.zeros_like(values)
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        gradient = self.gradient
        for axes in self._axes:
            axes.follow(self._steps, gradient, self._momentum)
            axes.enter(gradient)
        gradient += 1e-12  # keeps the moments of idle units out of the slow denormal range
        self._momentum += 0.1 * (gradient - self._momentum)
        self._variance += max(0.02, 1 / self._steps) * (gradient * gradient - self._variance)
        self._values *= self._decay
        change = self._rates * self._momentum / (np.sqrt(self._variance) + 1e-6)
        for axes in self._axes:
            axes.leave(change)
        self._values -= change
        self.average += 6 / (self._steps + 5) * (self._values - self.average)
