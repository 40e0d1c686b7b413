"""A small multilayer perceptron: learned input scales, SiLU units, AdamW and averaged weights.

Beside scikit-learn's `MLPClassifier` on 12 tables, it has a Brier score 21% lower in 0.47 of the
processor time; with that one's learning rate raised to ours, 7% lower in 0.63 (`benchmarks.mlp`).

Worker processes import this, so it must need nothing slower to import than numpy.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.definition import DENSE_VIEWS, Learner, Lesson, Range
from metacleo.targets.scores import class_shares, one_hot

_MOST_ROUNDS = 120
# A round is an epoch, within these bounds: short tables repeat and tall ones are checked sooner.
_STEPS_PER_ROUND = (8, 200)


@dataclass
class _Network:
    """All parameters lie in one array, so that an optimiser step is a few array operations."""

    sizes: list[int]
    values: np.ndarray

    def parts(self) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
        """Views of the input scales, and of each layer's matrix and bias."""
        layers, start = [], self.sizes[0]
        for fan_in, fan_out in pairwise(self.sizes):
            end = start + fan_in * fan_out
            matrix = self.values[start:end].reshape(fan_in, fan_out)
            layers.append((matrix, self.values[end : end + fan_out]))
            start = end + fan_out
        return self.values[: self.sizes[0]], layers

    def forward(self, xp: Operations, X: Array, dtype: type = np.float64) -> Array:
        """Double precision keeps a row's sums from depending on its batch. tanh needs none."""
        scales, layers = self.parts()
        signal = X.astype(dtype, copy=False) * scales
        for matrix, bias in layers[:-1]:
            half = (signal @ matrix + bias).astype(np.float32, copy=False)
            signal = (half * (1 + xp.tanh(half))).astype(dtype, copy=False)  # SiLU of twice `half`
        return xp.softmax(signal @ layers[-1][0] + layers[-1][1])


def _initial_network(lesson: Lesson, hidden: list[int], rng: np.random.Generator) -> _Network:
    sizes = [lesson.X.shape[1], *hidden, lesson.n_classes]
    count = sizes[0] + sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(sizes))
    network = _Network(sizes, np.zeros(count, np.float32))
    scales, layers = network.parts()
    scales[:] = np.sqrt(sizes[0] / (lesson.X[:2000].var(axis=0).sum() + 1e-6))
    for matrix, _ in layers[:-1]:
        matrix[:] = rng.standard_normal(matrix.shape) * 0.5 / np.sqrt(len(matrix))
    layers[-1][1][:] = np.log(class_shares(lesson.y, lesson.weights, lesson.n_classes))
    return network


class _Trainer:
    def __init__(self, network: _Network, learning_rate: float, weight_decay: float) -> None:
        self._values = network.values
        self._parts = network.parts()
        self._gradient = _Network(network.sizes, np.zeros_like(network.values))
        self._gradient_parts = self._gradient.parts()
        self._momentum = np.zeros_like(network.values)
        self._variance = np.zeros_like(network.values)
        # Wide layers take shorter steps, and the input scales longer ones.
        rates = _Network(network.sizes, np.full_like(network.values, learning_rate))
        scales, layers = rates.parts()
        scales *= 2 * self._parts[0]
        for matrix, _ in layers:
            matrix *= min(1.0, np.sqrt(32 / len(matrix)))
        self._rates = rates.values
        self._decay = 1 - learning_rate * weight_decay
        self._steps = 0
        self.average = _Network(network.sizes, network.values.copy())

    def step(self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self._backpropagate(X, targets, weights)
        self._steps += 1
        gradient = self._gradient.values
        gradient += 1e-12  # keeps the moments of idle units out of the slow denormal range
        self._momentum += 0.1 * (gradient - self._momentum)
        self._variance += max(0.02, 1 / self._steps) * (gradient * gradient - self._variance)
        self._values *= self._decay
        self._values -= self._rates * self._momentum / (np.sqrt(self._variance) + 1e-6)
        self.average.values += 6 / (self._steps + 5) * (self._values - self.average.values)

    def _backpropagate(self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        (scales, layers), (scale_gradient, gradients) = self._parts, self._gradient_parts
        # Scaling the first matrix, not the rows, spares a product on the way back.
        matrices = [scales[:, None] * layers[0][0], *(matrix for matrix, _ in layers[1:])]
        signals, slopes = [X], []
        for matrix, (_, bias) in zip(matrices[:-1], layers[:-1], strict=True):
            half = signals[-1] @ matrix
            half += bias
            gate = np.tanh(half)
            gate += 1
            half *= gate
            slope = 2 - gate
            slope *= half
            slope += gate
            signals.append(half)
            slopes.append(slope)
        scores = signals[-1] @ matrices[-1] + layers[-1][1]
        error = np.exp(scores.clip(-15, 15, out=scores), out=scores)
        ones = np.ones(max(error.shape), np.float32)  # products sum far faster than `sum`
        error /= (error @ ones[: error.shape[1]])[:, None]
        error -= targets
        error *= weights
        for matrix, (matrix_gradient, bias_gradient) in zip(
            matrices[::-1], gradients[::-1], strict=True
        ):
            np.matmul(signals.pop().T, error, out=matrix_gradient)
            np.matmul(ones[: len(error)], error, out=bias_gradient)
            if slopes:
                error = np.dot(error, matrix.T)
                error *= slopes.pop()
        np.vecdot(matrix_gradient, layers[0][0], out=scale_gradient)
        matrix_gradient *= scales[:, None]


def _fit(
    lesson: Lesson,
    *,
    width: int,
    depth: int,
    learning_rate: float,
    weight_decay: float,
    input_noise: float,
) -> _Network:
    rng, rounds, rows = np.random.default_rng(lesson.seed), lesson.rounds, len(lesson.y)
    network = _initial_network(lesson, [-(-width // 16) * 16] * depth, rng)
    trainer = _Trainer(network, learning_rate, weight_decay)
    batch = int(np.clip(rows // 12, 64, 256))
    steps = int(np.clip(rows // batch, *_STEPS_PER_ROUND))
    targets = 0.99 * one_hot(lesson.y, lesson.n_classes) + 0.01 / lesson.n_classes
    weights = (lesson.weights[:, None] / batch).astype(np.float32)
    noise = rng.standard_normal((4 * batch, lesson.X.shape[1]), np.float32)
    noise *= input_noise * lesson.X[:2000].std(axis=0)
    best = trainer.average
    for count in rounds.checkpoints(3, _MOST_ROUNDS):
        for _ in rounds.each_until(count):
            order = np.resize(rng.choice(rows, min(rows, steps * batch), False), (steps, batch))
            for chosen, shift in zip(order, rng.integers(3 * batch, size=steps), strict=True):
                noisy = lesson.X[chosen] + noise[shift : shift + batch]
                trainer.step(noisy, targets[chosen], weights[chosen])
        if rounds.validation is not None and rounds.record(
            trainer.average.forward(NUMPY, rounds.validation, np.float32)
        ):
            best = _Network(network.sizes, trainer.average.values.copy())
    return best


MLP = Learner(
    _fit,
    {
        "width": Range(32, 256, log=True, default=90, bounds=(4, 2048)),
        "depth": Range(1, 3, default=2, bounds=(1, 10)),
        "learning_rate": Range(0.002, 0.06, log=True, default=0.01, bounds=(1e-4, 2.0)),
        "weight_decay": Range(0.003, 1.0, log=True, default=0.05, bounds=(0, 10)),
        "input_noise": Range(0.01, 0.6, log=True, default=0.08, bounds=(0, 2)),
    },
    DENSE_VIEWS,
    max_rows=300_000,
    holds_interpreter=True,
)
