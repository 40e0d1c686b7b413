"""The `xp` that writes an ONNX graph.

ONNX Runtime's Gather and Where take about 9 ns for each value, and its GatherElements and
ArrayFeatureExtractor about 1 ns. So single values are picked by those wherever they fit.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from metacleo.graph.builder import Builder, example_of, typed
from metacleo.graph.operations import NUMPY
from metacleo.graph.tensor import Tensor
from metacleo.graph.tree_nodes import tree_probabilities

_MANHATTAN_WIDTH = 512  # values per row at a time


def _function(op: str, function: Callable) -> Callable[..., Tensor]:
    return lambda self, *operands: self.apply(op, function, *operands)


class Tracer(Builder):
    """Has the operations of `NUMPY`, which say what each computes."""

    def __init__(self, prefix: str = "") -> None:
        super().__init__(prefix)
        # Each step without a graph: its object and method, its argument, and its result's name.
        self.external_calls: list[tuple[Any, str, Tensor, str]] = []

    abs, sqrt = _function("Abs", np.abs), _function("Sqrt", np.sqrt)
    exp, log = _function("Exp", np.exp), _function("Log", np.log)
    tanh, sin = _function("Tanh", np.tanh), _function("Sin", np.sin)
    isnan = _function("IsNaN", np.isnan)
    floor, rint = _function("Floor", np.floor), _function("Round", np.rint)
    minimum, maximum = _function("Min", np.minimum), _function("Max", np.maximum)

    def square(self, x: Tensor) -> Tensor:
        return x * x

    def ascontiguousarray(self, x: Tensor, dtype: type) -> Tensor:
        return x.astype(dtype)

    def where(self, condition: Any, yes: Any, no: Any) -> Tensor:
        result = np.where(example_of(condition), example_of(yes), example_of(no))
        inputs = [condition, typed(yes, result.dtype), typed(no, result.dtype)]
        return self.node("Where", inputs, result)

    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        result = np.concatenate([part.example for part in parts], axis)
        filled = [part.astype(result.dtype) for part in parts if part.shape[axis]] or parts[:1]
        return filled[0] if len(filled) == 1 else self.node("Concat", filled, result, axis=axis)

    def hstack(self, parts: Sequence[Tensor]) -> Tensor:
        return self.concatenate(parts, axis=1)

    def column_stack(self, parts: Sequence[Tensor]) -> Tensor:
        return self.hstack([part[:, None] if part.ndim == 1 else part for part in parts])

    def stack(self, parts: Sequence[Tensor]) -> Tensor:
        stacked = self.concatenate([part[None] for part in parts], axis=0)
        stacked.parts = list(parts)
        return stacked

    def take(self, x: Tensor, places: np.ndarray, axis: int) -> Tensor:
        return x[(slice(None),) * axis + (places,)]

    def take_along_axis(self, x: Any, places: Tensor, axis: int) -> Tensor:
        return self.node("GatherElements", [x, places], np.zeros(places.shape, x.dtype), axis=axis)

    def softmax(self, scores: Tensor) -> Tensor:
        if scores.ndim == 1:
            scores = scores[:, None] @ np.array([[-0.5, 0.5]])
        return self.node("Softmax", [scores], scores.example, axis=-1)

    def zeros_per_row(self, x: Tensor, width: int) -> Tensor:
        rows = self.node("Shape", [x], [len(x)], end=1)
        shape = self.node("Concat", [rows, np.array([width])], [len(x), width], axis=0)
        return self.node("ConstantOfShape", [shape], np.zeros((len(x), width)), value=np.zeros(1))

    def by_blocks(self, step: Callable[[Tensor], Tensor], x: Tensor, width: int) -> Tensor:
        return step(x)  # the whole graph is run on blocks of rows

    def lookup(self, table: np.ndarray | Tensor, places: Tensor) -> Tensor:
        if table.ndim == places.ndim == 1:
            return self.take_along_axis(table, places, axis=0)
        values = example_of(table)
        example = np.zeros(places.shape + values.shape[1:], values.dtype)
        return self.node("Gather", [table, places], example)

    def place_among(self, keys: np.ndarray, x: Tensor, size: int) -> Tensor:
        known = [size, *keys.tolist()]  # it needs at least one
        places = list(range(len(known)))
        return self.node(
            "LabelEncoder",
            [x],
            0 * x.example,
            keys_int64s=known,
            values_int64s=places,
            default_int64=0,
        )

    def last_at_most(self, ascending: np.ndarray, x: Tensor) -> Tensor:
        return self._bisect(ascending, x, self.lookup)

    def interpolate(self, x: Tensor, knots: list[tuple[np.ndarray, np.ndarray]]) -> Tensor:
        if not knots:
            return x.astype(np.float32)
        inputs, outputs = np.array(knots).transpose(1, 0, 2)
        with np.errstate(all="ignore"):
            slopes = np.diff(outputs, append=0) / np.diff(inputs, append=np.inf)
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        x = self.minimum(self.maximum(x, inputs[:, 0]), inputs[:, -1])
        in_own_column = partial(self.take_along_axis, axis=0)
        places = self._bisect(inputs.T, x, in_own_column)
        start, slope, level = (in_own_column(a.T, places) for a in (inputs, slopes, outputs))
        return (slope * (x - start) + level).astype(np.float32)

    def _bisect(self, ascending: np.ndarray, x: Tensor, look_up: Callable[..., Tensor]) -> Tensor:
        """`last_at_most` along the first axis. Each comparison gives the next bit of the place."""
        bits = max(1, (len(ascending) - 1).bit_length())
        padded = ascending[np.arange(2**bits).clip(max=len(ascending) - 1)]
        places = (x >= padded[len(padded) // 2]).astype(np.int32)
        for half in 2 ** np.arange(bits - 2, -1, -1):
            places = places + places + (x >= look_up(padded[half :: 2 * half], places))
        return places if len(padded) == len(ascending) else self.minimum(places, len(ascending) - 1)

    def top_k(self, x: Tensor, count: int) -> Tensor:
        return self.node("TopK", [x, np.array([count])], np.zeros((len(x), count), np.int64))

    def ranks(self, x: Tensor) -> Tensor:
        own, others = x[:, :, None], x[:, None, :]
        halves = (own > others).astype(np.int32) + (own >= others)
        return (halves.sum(axis=2) - 1) / 2

    def manhattan(self, x: Tensor, points: np.ndarray) -> Tensor:
        # |a - b| = a + b - 2 min(a, b), which needs one pass less over the widest tensor.
        x, points = x.astype(np.float32), points.astype(np.float32)
        step, rows = max(1, _MANHATTAN_WIDTH // x.shape[1]), x[:, None, :]
        lows = [
            self.minimum(rows, points[start : start + step]).sum(axis=2)
            for start in range(0, len(points), step)
        ]
        return x.sum(axis=1, keepdims=True) + (points.sum(axis=1) - 2 * self.hstack(lows))

    def sum_by_owner(self, x: Tensor, owners: Tensor, zeros: Tensor) -> Tensor:
        inputs = [zeros, owners[:, None], x.astype(zeros.dtype)]
        return self.node("ScatterND", inputs, zeros.example, reduction="add")

    def sparse_product(
        self, x: Tensor, owners: Tensor, places: Tensor, table: np.ndarray, zeros: Tensor
    ) -> Tensor:
        sums = self.zeros_per_row(zeros, table.shape[1]).astype(x.dtype)
        return self.sum_by_owner(x[:, None] * self.lookup(table, places), owners, sums)

    def trees(self, model: Any, x: Tensor) -> Tensor:
        return tree_probabilities(self, model.trees(), x)

    def external(self, owner: Any, method: str, x: Tensor) -> Tensor:
        name = f"external_{len(self.external_calls)}"
        self.external_calls.append((owner, method, x, name))
        with np.errstate(all="ignore"):
            example = NUMPY.external(owner, method, np.full(x.shape, 1 / x.shape[-1], x.dtype))
        return self.input(name, np.asarray(example, np.float64))
