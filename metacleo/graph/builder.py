"""An ONNX graph, written node by node. Equal nodes and constants are written only once."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from metacleo.graph.tensor import Tensor

EXAMPLE_ROWS = 2
_ML = "ai.onnx.ml"
_ML_OPS = ("ArrayFeatureExtractor", "Imputer", "LabelEncoder", "TreeEnsemble")
_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid(_ML, 5)]
_IR_VERSION = 10


class Builder:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix  # of the names that we make up
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: dict[str, Tensor] = {}
        self._constants: dict[str, np.ndarray] = {}
        self._names: dict[tuple[Any, ...], str] = {}  # of nodes and constants, by their content
        self._widths: dict[str, int] = {}

    def input(self, name: str, example: np.ndarray) -> Tensor:
        self._inputs[name] = Tensor(self, name, example)
        return self._inputs[name]

    def node(
        self, op: str, inputs: Sequence[Any], example: Any, label: str = "", **attributes: Any
    ) -> Tensor:
        """One ONNX operator. Whatever among `inputs` is no tensor becomes a constant."""
        names = [x.name if isinstance(x, Tensor) else self._constant(x) for x in inputs]
        node = helper.make_node(op, names, [], name=label, domain=_ML * (op in _ML_OPS))
        node.attribute.extend(_attribute(key, value) for key, value in attributes.items())
        name = self._name_of(sha256(node.SerializeToString()).digest())
        if name not in self._widths:
            outputs = {"TopK": [f"{name}.values", name], "StringSplit": [name, f"{name}.counts"]}
            node.output.extend(outputs.get(op, [name]))
            self._nodes.append(node)
            self._widths[name] = np.size(example) // EXAMPLE_ROWS
        return Tensor(self, name, np.asarray(example))

    def apply(self, op: str, function: Any, *operands: Any) -> Tensor:
        """An operator whose inputs all have one type, which is the one that numpy would choose."""
        examples = [example_of(x) for x in operands]
        with np.errstate(all="ignore"):
            result = function(*examples)
        dtype = np.result_type(*examples, result)
        return self.node(op, [typed(x, dtype) for x in operands], result)

    def cast(self, x: Tensor, dtype: np.dtype) -> Tensor:
        to = helper.np_dtype_to_tensor_dtype(dtype)
        return self.node("Cast", [x], np.zeros(x.shape, dtype), to=to)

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
            model.graph.output.append(_value_info(name, x.example))
        for name in filter(needed.__contains__, self._inputs):
            model.graph.input.append(_value_info(name, self._inputs[name].example))
        for name in filter(needed.__contains__, self._constants):
            model.graph.initializer.append(numpy_helper.from_array(self._constants[name], name))
        return model, max(self._widths.get(name, 1) for name in needed)

    def _constant(self, value: Any) -> str:
        value = np.asarray(value)
        content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
        name = self._name_of(value.dtype, value.shape, sha256(content).digest())
        self._constants.setdefault(name, value)
        return name

    def _name_of(self, *content: Any) -> str:
        return self._names.setdefault(content, f"{self._prefix}{len(self._names)}")


def example_of(x: Any) -> Any:
    return x.example if isinstance(x, Tensor) else x


def typed(x: Any, dtype: np.dtype) -> Any:
    return x.astype(dtype) if isinstance(x, Tensor) else np.asarray(x, dtype)


def _value_info(name: str, example: np.ndarray) -> onnx.ValueInfoProto:
    """The first axis has any length, and so has the second of three: fusions see rows there."""
    free = 1 + (example.ndim == 3)
    shape = [None] * free + list(example.shape[free:])
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(example.dtype), shape
    )


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        return helper.make_attribute(name, numpy_helper.from_array(value))
    if isinstance(value, list) and isinstance(value[0], int):  # the helper would check each entry
        return onnx.AttributeProto(name=name, ints=value, type=onnx.AttributeProto.INTS)
    return helper.make_attribute(name, value)
