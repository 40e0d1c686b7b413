"""A model's ONNX graph, run by ONNX Runtime."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from threading import Lock
from typing import Any

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.runtime.pickled_parts import PickledPart

_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
_importing = Lock()


@cache
def _onnxruntime() -> Any:
    """Unless told otherwise as it is imported, it reports to Microsoft and writes a device id."""
    with _importing:
        is_ours = _NO_TELEMETRY not in os.environ
        os.environ.setdefault(_NO_TELEMETRY, "1")
        try:
            import onnxruntime
        finally:
            if is_ours:
                del os.environ[_NO_TELEMETRY]
    return onnxruntime


@dataclass(frozen=True)
class Stage:
    """One ONNX file."""

    content: bytes = field(repr=False)

    def run(self, outputs: Sequence[str], values: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        session, inputs = self.opened
        return session.run(outputs, {name: values[name] for name in inputs})

    @cached_property
    def opened(self) -> tuple[Any, list[str]]:
        runtime = _onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # our own threads each take other rows
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # it would keep a plan for every number of rows
        options.log_severity_level = 4
        try:
            session = runtime.InferenceSession(self.content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no other class
            raise MetaCLEOError(f"ONNX Runtime cannot open the model: {error}") from error
        return session, [one.name for one in session.get_inputs()]


@dataclass(frozen=True)
class Graph:
    main: Stage
    block_rows: int  # so many rows at a time keep its values in the processor's cache
    # Steps of other packages that have no graph, each with the stage that makes its argument.
    pickled: tuple[tuple[Stage, PickledPart], ...] = ()

    def open(self) -> frozenset[str]:
        """Also tells which inputs it reads."""
        stages = (self.main, *(stage for stage, _ in self.pickled))
        return frozenset(name for stage in stages for name in stage.opened[1])

    def run(self, outputs: Sequence[str], inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        values = dict(inputs)
        for stage, part in self.pickled:
            values[part.result] = part(*stage.run(["argument"], values))
        return self.main.run(outputs, values)
