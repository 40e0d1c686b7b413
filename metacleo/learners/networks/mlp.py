"""A small multilayer perceptron: learned input scales, SiLU units, AdamW and averaged weights.

Beside scikit-learn's `MLPClassifier` on 12 tables, it has a Brier score 21% lower in 0.47 of the
processor time; with that one's learning rate raised to ours, 7% lower in 0.63 (`benchmarks.mlp`).

Worker processes import this, so it must need nothing slower to import than numpy.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.definition import BOTH_TASKS, DENSE_VIEWS, Learner, Lesson, Range
from metacleo.learners.networks.adam import Adam
from metacleo.learners.networks.embedding import Embedding, EmbeddingTrainer
from metacleo.learners.networks.soap import GradientAxes
from metacleo.targets.scores import class_shares, right_answers

# A round is an epoch, within these bounds: short tables repeat and tall ones are checked sooner.
_STEPS_PER_ROUND = (8, 200)
_STEPS_FOR_AMOUNTS = 38  # their error often falls up to the last round, so this bounds the time


@dataclass
class _Network:
    """All parameters lie in one array, so that an optimiser step is a few array operations."""

    sizes: list[int]
    values: np.ndarray
    embedding: Embedding | None = None  # whose curves follow the columns

    def matrices(self) -> Iterator[tuple[slice, tuple[int, int]]]:
        """Each layer's place in `values`, and its shape. Its bias follows it."""
        start = self.sizes[0]
        for fan_in, fan_out in pairwise(self.sizes):
            yield slice(start, start + fan_in * fan_out), (fan_in, fan_out)
            start += (fan_in + 1) * fan_out

    def parts(self) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
        """Views of the input scales, and of each layer's matrix and bias."""
        return self.values[: self.sizes[0]], [
            (self.values[place].reshape(shape), self.values[place.stop :][: shape[1]])
            for place, shape in self.matrices()
        ]

    def forward(self, xp: Operations, X: Array, dtype: type = np.float64) -> Array:
        """Double precision keeps a row's sums from depending on its batch. tanh needs none."""
        scales, layers = self.parts()
        signal = X.astype(dtype, copy=False)
        if self.embedding:
            signal = xp.hstack([signal, self.embedding.forward(xp, signal)])
        signal = signal * scales
        for matrix, bias in layers[:-1]:
            half = (signal @ matrix + bias).astype(np.float32, copy=False)
            signal = (half * (1 + xp.tanh(half))).astype(dtype, copy=False)  # SiLU of twice `half`
        scores = signal @ layers[-1][0] + layers[-1][1]
        return scores if self.sizes[-1] == 1 else xp.softmax(scores)


def _initial_network(
    lesson: Lesson, hidden: list[int], frequency: float, rng: np.random.Generator
) -> _Network:
    embedding = Embedding.of(lesson.X, frequency, rng) if frequency else None
    embedding = embedding if embedding and embedding.width else None
    curves = embedding.width if embedding else 0
    sizes = [lesson.X.shape[1] + curves, *hidden, lesson.n_classes]
    count = sizes[0] + sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(sizes))
    network = _Network(sizes, np.zeros(count, np.float32), embedding)
    scales, layers = network.parts()
    scales[:] = np.sqrt(sizes[0] / (lesson.X[:2000].var(axis=0).sum() + curves / 2 + 1e-6))
    for matrix, _ in layers[:-1]:
        matrix[:] = rng.standard_normal(matrix.shape) * 0.5 / np.sqrt(len(matrix))
    if not lesson.of_amounts:
        layers[-1][1][:] = np.log(class_shares(lesson.y, lesson.weights, lesson.n_classes))
    return network


class _Trainer:
    def __init__(
        self, network: _Network, learning_rate: float, weight_decay: float, optimizer: str
    ) -> None:
        self._network, self._parts = network, network.parts()
        # Wide layers take shorter steps, and the input scales longer ones.
        rates = _Network(network.sizes, np.full_like(network.values, learning_rate))
        scales, layers = rates.parts()
        scales *= 2 * self._parts[0]
        for matrix, _ in layers:
            matrix *= min(1.0, np.sqrt(32 / len(matrix)))
        axes = [GradientAxes(*matrix) for matrix in network.matrices() if optimizer == "soap"]
        self._adam = Adam(network.values, rates.values, 1 - learning_rate * weight_decay, axes)
        self._gradient_parts = _Network(network.sizes, self._adam.gradient).parts()
        self._curves = network.embedding and EmbeddingTrainer(network.embedding, learning_rate)

    def step(
        self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, masks: np.ndarray | None
    ) -> None:
        """`masks` has a factor for each layer, row and unit: 0 for one that is dropped."""
        if not self._curves:
            self._backpropagate(X, targets, weights, masks)
        else:
            embedded = np.hstack([X, self._curves.forward(X)])
            error = self._backpropagate(embedded, targets, weights, masks)
            (scales, layers), own = self._parts, slice(X.shape[1], None)
            self._curves.step((scales[own, None] * layers[0][0][own]) @ error.T)
        self._adam.step()

    def average(self) -> _Network:
        embedding = self._network.embedding
        if embedding and self._curves:
            embedding = replace(embedding, values=self._curves.adam.average.copy())
        return _Network(self._network.sizes, self._adam.average.copy(), embedding)

    def _backpropagate(
        self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, masks: np.ndarray | None
    ) -> np.ndarray:
        """Fills in the gradient, and returns that by the first layer's sums."""
        (scales, layers), (scale_gradient, gradients) = self._parts, self._gradient_parts
        # Scaling the first matrix, not the rows, spares a product on the way back.
        matrices = [scales[:, None] * layers[0][0], *(matrix for matrix, _ in layers[1:])]
        signals, slopes = [X], []
        for depth, (matrix, (_, bias)) in enumerate(zip(matrices[:-1], layers[:-1], strict=True)):
            half = signals[-1] @ matrix
            half += bias
            gate = np.tanh(half)
            gate += 1
            half *= gate
            slope = 2 - gate
            slope *= half
            slope += gate
            if masks is not None:
                half *= masks[depth]
                slope *= masks[depth]
            signals.append(half)
            slopes.append(slope)
        error = signals[-1] @ matrices[-1] + layers[-1][1]
        ones = np.ones(max(error.shape), np.float32)  # products sum far faster than `sum`
        if error.shape[1] > 1:
            np.exp(error.clip(-15, 15, out=error), out=error)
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
        return error


def _fit(
    lesson: Lesson,
    *,
    width: int,
    depth: int,
    learning_rate: float,
    weight_decay: float,
    input_noise: float,
    dropout: float,
    frequency: float,
    epochs: int,
    optimizer: str,
) -> _Network:
    rng, rounds, rows = np.random.default_rng(lesson.seed), lesson.rounds, len(lesson.y)
    network = _initial_network(lesson, [-(-width // 16) * 16] * depth, frequency, rng)
    trainer = _Trainer(network, learning_rate, weight_decay, optimizer)
    batch = int(np.clip(rows // 12, 64, 256))
    steps = int(np.clip(rows // batch, *_STEPS_PER_ROUND))
    steps = min(steps, _STEPS_FOR_AMOUNTS) if lesson.of_amounts else steps
    targets = right_answers(lesson.y, lesson.n_classes)
    if not lesson.of_amounts:
        targets = 0.99 * targets + 0.01 / lesson.n_classes
    weights = (lesson.weights[:, None] / batch).astype(np.float32)
    noise = rng.standard_normal((4 * batch, lesson.X.shape[1]), np.float32)
    noise *= input_noise * lesson.X[:2000].std(axis=0)
    masks = None
    if dropout:
        is_kept = rng.random((depth, 4 * batch, network.sizes[1])) >= dropout
        masks = is_kept / np.float32(1 - dropout)
    best = None
    for count in rounds.checkpoints(max(3, epochs // 40), epochs):
        for _ in rounds.each_until(count):
            order = np.resize(rng.choice(rows, min(rows, steps * batch), False), (steps, batch))
            for chosen, shift in zip(order, rng.integers(3 * batch, size=steps), strict=True):
                drawn = slice(shift, shift + batch)
                noisy = lesson.X[chosen] + noise[drawn]
                dropped = None if masks is None else masks[:, drawn]
                trainer.step(noisy, targets[chosen], weights[chosen], dropped)
        average = trainer.average()
        if rounds.validation is None or rounds.record(
            average.forward(NUMPY, rounds.validation, np.float32)
        ):
            best = average
    assert best
    return best


MLP = Learner(
    _fit,
    {
        "width": Range(32, 256, log=True, default=90, bounds=(4, 2048)),
        "depth": Range(1, 3, default=2, bounds=(1, 10)),
        "learning_rate": Range(0.002, 0.06, log=True, default=0.01, bounds=(1e-4, 2.0)),
        "weight_decay": Range(0.003, 1.0, log=True, default=0.05, bounds=(0, 10)),
        "input_noise": Range(0.01, 0.6, log=True, default=0.08, bounds=(0, 2)),
        "dropout": Range(0.0, 0.5, default=0.0, bounds=(0, 0.9)),
        "frequency": Range(0.0, 6.0, default=0.0, bounds=(0, 100)),  # 0 means no embedding
        "epochs": Range(120, 400, log=True, default=120, bounds=(1, 5000)),
        "optimizer": ("adam", "soap"),
    },
    DENSE_VIEWS,
    max_rows=300_000,
    holds_interpreter=True,
    tasks=BOTH_TASKS,
)
