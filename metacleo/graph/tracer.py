"""The `xp` that writes an ONNX graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from metacleo.graph.operations import NUMPY
from metacleo.graph.tensor import Tensor
from metacleo.graph.tree_nodes import tree_probabilities

EXAMPLE_ROWS = 2
_ML = "ai.onnx.ml"
_ML_OPS = ("LabelEncoder", "TreeEnsemble")
_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid(_ML, 5)]
_IR_VERSION = 10
_MANHATTAN_WIDTH = 512  # values per row at a time


def _function(op: str, function: Callable) -> Callable[..., Tensor]:
    return lambda self, *operands: self.apply(op, function, *operands)


class Tracer:
    """Has the operations of `NUMPY`, which say what each computes."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix  # of the names that we make up
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: dict[str, Tensor] = {}
        self._constants: dict[str, np.ndarray] = {}
        self._casts: dict[tuple[str, np.dtype], Tensor] = {}
        self._widths: dict[str, int] = {}
        # Each step without a graph: its object and method, its argument, and its result's name.
        self.external_calls: list[tuple[Any, str, Tensor, str]] = []

    def input(self, name: str, example: np.ndarray) -> Tensor:
        self._inputs[name] = Tensor(self, name, example)
        return self._inputs[name]

    def node(
        self, op: str, inputs: Sequence[Any], example: Any, label: str = "", **attributes: Any
    ) -> Tensor:
        """One ONNX operator. Whatever among `inputs` is no tensor becomes a constant."""
        name, example = f"{self._prefix}{len(self._nodes)}", np.asarray(example)
        names = [x.name if isinstance(x, Tensor) else self._constant(x) for x in inputs]
        outputs = {"TopK": [f"{name}.values", name], "StringSplit": [name, f"{name}.counts"]}
        node = helper.make_node(
            op, names, outputs.get(op, [name]), name=label, domain=_ML * (op in _ML_OPS)
        )
        for key, value in attributes.items():
            node.attribute.append(_attribute(key, value))
        self._nodes.append(node)
        self._widths[name] = example.size // EXAMPLE_ROWS
        return Tensor(self, name, example)

    def apply(self, op: str, function: Callable, *operands: Any) -> Tensor:
        """An operator whose inputs all have one type, which is the one that numpy would choose."""
        examples = [_example(x) for x in operands]
        with np.errstate(all="ignore"):
            result = function(*examples)
        dtype = np.result_type(*examples, result)
        return self.node(op, [_typed(x, dtype) for x in operands], result)

    def cast(self, x: Tensor, dtype: np.dtype) -> Tensor:
        if (x.name, dtype) not in self._casts:
            to = helper.np_dtype_to_tensor_dtype(dtype)
            self._casts[x.name, dtype] = self.node("Cast", [x], np.zeros(x.shape, dtype), to=to)
        return self._casts[x.name, dtype]

    def graph(self, outputs: Mapping[str, Tensor]) -> tuple[onnx.ModelProto, int]:
        """The graph of just what `outputs` need, and the most values per row that a node holds."""
        needed, nodes = {x.name for x in outputs.values()}, []
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=_OPSETS)
        model.producer_name = model.graph.name = "metacleo"
        model.graph.node.extend(reversed(nodes))
        for name, x in outputs.items():
            model.graph.node.append(helper.make_node("Identity", [x.name], [name]))
            model.graph.output.append(value_info(name, x.example))
        for name in filter(needed.__contains__, self._inputs):
            model.graph.input.append(value_info(name, self._inputs[name].example))
        for name in filter(needed.__contains__, self._constants):
            model.graph.initializer.append(numpy_helper.from_array(self._constants[name], name))
        return model, max(self._widths.get(name, 1) for name in needed)

    def _constant(self, value: Any) -> str:
        value = np.asarray(value)
        # Opening a graph takes time for each constant, and the small ones recur.
        is_scalar = value.size == 1 and value.dtype.kind in "bif"
        key = f"{value.dtype}{value.tolist()}" if is_scalar else f"c{len(self._constants)}"
        self._constants[self._prefix + key] = value
        return self._prefix + key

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
        result = np.where(_example(condition), _example(yes), _example(no))
        inputs = [condition, _typed(yes, result.dtype), _typed(no, result.dtype)]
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

    def take_along_axis(self, x: Tensor, places: Tensor, axis: int) -> Tensor:
        return self.node("GatherElements", [x, places], np.zeros(places.shape, x.dtype), axis=axis)

    def softmax(self, scores: Tensor) -> Tensor:
        if scores.ndim == 1:
            scores = scores[:, None] * np.array([-0.5, 0.5])
        return self.node("Softmax", [scores], scores.example, axis=-1)

    def zeros_per_row(self, x: Tensor, width: int) -> Tensor:
        rows = self.node("Shape", [x], [len(x)], end=1)
        shape = self.node("Concat", [rows, np.array([width])], [len(x), width], axis=0)
        return self.node("ConstantOfShape", [shape], np.zeros((len(x), width)), value=np.zeros(1))

    def by_blocks(self, step: Callable[[Tensor], Tensor], x: Tensor, width: int) -> Tensor:
        return step(x)  # the whole graph is run on blocks of rows

    def lookup(self, table: np.ndarray | Tensor, places: Tensor) -> Tensor:
        values = _example(table)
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
        return self._bisect(ascending[None], x)

    def interpolate(self, x: Tensor, knots: list[tuple[np.ndarray, np.ndarray]]) -> Tensor:
        if not knots:
            return x.astype(np.float32)
        inputs, outputs = np.array(knots).transpose(1, 0, 2)
        with np.errstate(all="ignore"):
            slopes = np.diff(outputs, append=0) / np.diff(inputs, append=np.inf)
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        x = self.minimum(self.maximum(x, inputs[:, 0]), inputs[:, -1])
        places = self._bisect(inputs, x)
        start, slope, level = (self.lookup(a.ravel(), places) for a in (inputs, slopes, outputs))
        return (slope * (x - start) + level).astype(np.float32)

    def _bisect(self, ascending: np.ndarray, x: Tensor) -> Tensor:
        """`last_at_most` with a row of `ascending` for each column, as places in all of it."""
        count, size = ascending.shape
        places: Any = np.arange(count) * size
        flat = Tensor(self, self._constant(ascending.ravel()), ascending.ravel())  # stored once
        while size > 1:
            half = size // 2
            middle = places + half
            is_first = not isinstance(middle, Tensor)
            entry = ascending[:, half] if is_first else self.lookup(flat, middle)
            places, size = self.where(x >= entry, middle, places), size - half
        return places if isinstance(places, Tensor) else self.where(x >= 0, places, places)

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


def value_info(name: str, example: np.ndarray) -> onnx.ValueInfoProto:
    """The first axis has any length, and so has the second of three: fusions see rows there."""
    free = 1 + (example.ndim == 3)
    shape = [None] * free + list(example.shape[free:])
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(example.dtype), shape
    )


def _example(x: Any) -> Any:
    return x.example if isinstance(x, Tensor) else x


def _typed(x: Any, dtype: np.dtype) -> Any:
    return x.astype(dtype) if isinstance(x, Tensor) else np.asarray(x, dtype)


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        return helper.make_attribute(name, numpy_helper.from_array(value))
    if isinstance(value, list) and isinstance(value[0], int):  # the helper would check each entry
        return onnx.AttributeProto(name=name, ints=value, type=onnx.AttributeProto.INTS)
    return helper.make_attribute(name, value)
