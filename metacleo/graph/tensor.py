"""A value in a graph, which answers to numpy's operators and methods."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from metacleo.graph.builder import Builder

_END = np.iinfo(np.int64).max
_EXTRACTED_TYPES = (np.float32, np.float64, np.int32, np.int64)


def _operator(op: str, function: Callable, reflected: bool = False) -> Callable[..., Tensor]:
    def method(self: Tensor, *other: Any) -> Tensor:
        return self.tracer.apply(op, function, *((*other, self) if reflected else (self, *other)))

    return method


def _reduction(op: str, function: Callable) -> Callable[..., Tensor]:
    def method(self: Tensor, axis: int, keepdims: bool = False, dtype: Any = None) -> Tensor:
        x = self.astype(dtype or self.dtype)
        example = function(x.example, axis=axis, keepdims=keepdims)
        inputs = [x.astype(example.dtype), np.array([axis])]
        return self.tracer.node(op, inputs, example, keepdims=int(keepdims))

    return method


class Tensor:
    """Its `example` is what numpy makes of a few rows, and so gives its shape and type."""

    __array_ufunc__ = None  # an array on the left hands the operation over to us

    def __init__(self, tracer: Builder, name: str, example: np.ndarray) -> None:
        self.tracer, self.name, self.example = tracer, name, example
        self.shape, self.dtype, self.ndim = example.shape, example.dtype, example.ndim
        self.parts: list[Tensor] = []  # if it was stacked from them

    __add__, __radd__ = _operator("Add", np.add), _operator("Add", np.add, True)
    __sub__, __rsub__ = _operator("Sub", np.subtract), _operator("Sub", np.subtract, True)
    __mul__, __rmul__ = _operator("Mul", np.multiply), _operator("Mul", np.multiply, True)
    __truediv__, __rtruediv__ = _operator("Div", np.divide), _operator("Div", np.divide, True)
    __rmatmul__, __neg__ = _operator("MatMul", np.matmul, True), _operator("Neg", np.negative)
    __gt__, __ge__ = _operator("Greater", np.greater), _operator("GreaterOrEqual", np.greater_equal)
    __lt__, __le__ = _operator("Less", np.less), _operator("LessOrEqual", np.less_equal)
    __eq__ = _operator("Equal", np.equal)  # type: ignore[assignment]
    __and__, __or__ = _operator("And", np.logical_and), _operator("Or", np.logical_or)
    __invert__ = _operator("Not", np.logical_not)
    sum, mean = _reduction("ReduceSum", np.sum), _reduction("ReduceMean", np.mean)
    max, min = _reduction("ReduceMax", np.max), _reduction("ReduceMin", np.min)
    prod = _reduction("ReduceProd", np.prod)

    def __matmul__(self, other: Any) -> Tensor:
        if self.ndim == 2 and other.ndim == 1:  # ONNX Runtime is eight times slower with a vector
            return (self @ other[:, None])[:, 0]
        return self.tracer.apply("MatMul", np.matmul, self, other)

    def __ne__(self, other: Any) -> Tensor:  # type: ignore[override]
        return ~(self == other)

    def __bool__(self) -> bool:
        raise TypeError("A `forward` cannot branch on values. Use `xp.where`.")

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.parts or [self[place] for place in range(len(self))])

    def __getitem__(self, key: Any) -> Tensor:
        """Along each axis a slice, a place, an array of places, or None for a new axis."""
        x, axis, node = self, 0, self.tracer.node
        for part in key if isinstance(key, tuple) else (key,):
            example = x.example[(slice(None),) * axis + (part,)]
            if part is None:
                x = node("Unsqueeze", [x, np.array([axis])], example)
            elif not isinstance(part, slice):
                x = x._taken(np.asarray(part, np.int64), axis, example)
            elif part != slice(None):
                bounds = part.start or 0, _END if part.stop is None else part.stop
                x = node("Slice", [x, *np.array([[*bounds, axis, part.step or 1]]).T], example)
            axis += not isinstance(part, int | np.integer)
        return x

    def _taken(self, places: np.ndarray, axis: int, example: np.ndarray) -> Tensor:
        are_columns = self.ndim == 2 and axis == places.ndim == 1 and len(places)
        if are_columns and self.dtype in _EXTRACTED_TYPES:
            return self.tracer.node(
                "ArrayFeatureExtractor", [self, places % self.shape[1]], example
            )
        return self.tracer.node("Gather", [self, places], example, axis=axis)

    @property
    def T(self) -> Tensor:
        return self.tracer.node("Transpose", [self], self.example.T)

    def astype(self, dtype: Any, copy: bool = False) -> Tensor:
        return self if self.dtype == dtype else self.tracer.cast(self, np.dtype(dtype))

    def argmax(self, axis: int) -> Tensor:
        return self.tracer.node("ArgMax", [self], self.example.argmax(axis), axis=axis, keepdims=0)

    def clip(self, low: float, high: float) -> Tensor:
        # Unlike Clip, these two are specified to keep NaN.
        raised = self.tracer.apply("Max", np.maximum, self, low)
        return self.tracer.apply("Min", np.minimum, raised, high)

    def reshape(self, rows: int, *shape: int) -> Tensor:
        """Keeps the first axis."""
        example = self.example.reshape(rows, *shape)
        return self.tracer.node("Reshape", [self, np.array([0, *example.shape[1:]])], example)
